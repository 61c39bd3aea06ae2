/*
 * gpufilter with a malloc that fails on request, for tests/cli/test_memory.py. It takes the usual
 * arguments, and runs them once for each request on its standard input, a socket. One process
 * serves them all, because starting under AddressSanitizer takes longer than a small job does, and
 * that sanitizer then finds any run's leaks at the end.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A request is an int32_t: which allocation fails, from 1, or 0 for none. */
typedef struct reply {
    int32_t status, allocations;
} reply;

typedef void *thread_main(void *);

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker, glibc and the sanitizers chose these. */
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *how, thread_main *run,
                          void *arg);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *how, thread_main *run,
                          void *arg);

#define ALLOCATOR(name, ...)                                                                       \
    void *__libc_##name(__VA_ARGS__);                                                              \
    __attribute__((weak)) void *__interceptor_##name(__VA_ARGS__)
ALLOCATOR(malloc, size_t);
ALLOCATOR(calloc, size_t, size_t);
ALLOCATOR(realloc, void *, size_t);
ALLOCATOR(memalign, size_t, size_t);
#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

/* Libraries call these too, and before the sanitizers have started. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))
#define EARLY __attribute__((visibility("default"))) UNCHECKED

static atomic_int victim, allocations;

/* Only gpufilter's own threads starve. OpenCV's and the sanitizers' would abort. */
static _Thread_local bool starving;

/* Little CMS 2.14 and libtiff 4.5 use some of their small blocks unchecked, and libaom 3.6 any. */
static bool is_spared(size_t size, void *caller)
{
    Dl_info place;
    const char *file = dladdr(caller, &place) ? place.dli_fname : "";
    return strstr(file, "libaom") ||
           (size < 4096 && (strstr(file, "liblcms2") || strstr(file, "libtiff")));
}

#define refused(size) refuse(size, __builtin_return_address(0))

UNCHECKED static bool refuse(size_t size, void *caller)
{
    if (!starving || is_spared(size, caller) || ++allocations != victim)
        return false;
    errno = ENOMEM;
    return true;
}

EARLY void *malloc(size_t size)
{
    return refused(size) ? NULL : NEXT(malloc)(size);
}

EARLY void *calloc(size_t nmemb, size_t size)
{
    return refused(nmemb * size) ? NULL : NEXT(calloc)(nmemb, size);
}

EARLY void *realloc(void *ptr, size_t size)
{
    return refused(size) ? NULL : NEXT(realloc)(ptr, size);
}

EARLY int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return refused(size) || !(*memptr = NEXT(memalign)(alignment, size)) ? ENOMEM : 0;
}

/* AddressSanitizer's own would not come through malloc. */
EARLY char *strdup(const char *s)
{
    char *copy = malloc(strlen(s) + 1);
    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}

typedef struct thread_start {
    thread_main *run;
    void *arg;
} thread_start;

static void *run_starving(void *arg)
{
    const thread_start start = *(thread_start *)arg;
    free(arg);
    starving = true;
    void *result = start.run(start.arg);
    starving = false;
    return result;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *how, thread_main *run, void *arg)
{
    thread_start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (thread_start){run, arg};
    starving = false;
    const int error = __real_pthread_create(thread, how, run_starving, start);
    starving = true;
    if (error)
        free(start);
    return error;
}

int __wrap_main(int argc, char **argv)
{
    enum { MAX_WORDS = 64 };
    for (int32_t wish; argc < MAX_WORDS && read(STDIN_FILENO, &wish, sizeof wish) == sizeof wish;) {
        char *words[MAX_WORDS]; /* parsing reorders them */
        memcpy(words, argv, (argc + 1) * sizeof *argv);
        victim = wish;
        allocations = 0;
        starving = true;
        const int status = __real_main(argc, words);
        starving = false;
        if (write(STDIN_FILENO, &(reply){status, allocations}, sizeof(reply)) != sizeof(reply))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
/* NOLINTEND(bugprone-reserved-identifier) */
