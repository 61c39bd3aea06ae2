/* There is one thread. The pool does without helpers that will not start, so nothing ever waits. */
#ifndef GF_WASM_PTHREAD_H
#define GF_WASM_PTHREAD_H

#include <errno.h>
#include <stdlib.h>
#include <sys/types.h>

#define PTHREAD_ONCE_INIT 0
#define pthread_once(done, function) (*(done) ? (void)0 : (*(done) = 1, (function)()))

#define pthread_create(thread, attributes, start, arg) ((void)(start), EAGAIN)
#define pthread_join(thread, result) abort()

#define pthread_mutex_init(mutex, attributes) ((void)(mutex))
#define pthread_mutex_destroy(mutex) ((void)(mutex))
#define pthread_mutex_lock(mutex) ((void)(mutex))
#define pthread_mutex_unlock(mutex) ((void)(mutex))

#define pthread_cond_init(condition, attributes) ((void)(condition))
#define pthread_cond_destroy(condition) ((void)(condition))
#define pthread_cond_broadcast(condition) ((void)(condition))
#define pthread_cond_wait(condition, mutex) abort()

#endif
