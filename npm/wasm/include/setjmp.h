/* clang rewrites these calls as WebAssembly exceptions, with the help of setjmp.c. */
#ifndef GF_WASM_SETJMP_H
#define GF_WASM_SETJMP_H

#include <stdint.h>

typedef uintptr_t jmp_buf[5];

__attribute__((returns_twice)) int setjmp(jmp_buf env);
_Noreturn void longjmp(jmp_buf env, int value);

#endif
