/*
 * What clang calls in place of setjmp() and longjmp(). A jump is an exception, and each function
 * that called setjmp() catches it and asks whether it is meant.
 */
#include <setjmp.h>

enum { C_LONGJMP = 1 }; /* the exception's tag */

typedef struct target {
    struct target *self; /* older compilers pass on the first word, in place of the address */
    void *frame;         /* identifies a call of the function */
    uint32_t label;
    struct {
        void *env;
        int value;
    } thrown;
} target;

_Static_assert(sizeof(target) <= sizeof(jmp_buf), "jmp_buf is too small");

void __wasm_longjmp(target *env, int value)
{
    env->thrown.env = env;
    env->thrown.value = value ? value : 1;
    __builtin_wasm_throw(C_LONGJMP, &env->thrown);
}

void __wasm_setjmp(target *env, uint32_t label, void *frame)
{
    *env = (target){env, frame, .label = label};
}

uint32_t __wasm_setjmp_test(const target *env, void *frame)
{
    return env->frame == frame ? env->label : 0;
}

/* Before clang 19, each call allocates a table. Only its address is used, and its size never. */

void *saveSetjmp(target *env, uint32_t label, void *table, uint32_t size)
{
    (void)size;
    __wasm_setjmp(env, label, table);
    return table;
}

uint32_t testSetjmp(const target *env, void *table, uint32_t size)
{
    (void)size;
    return __wasm_setjmp_test(env, table);
}

uint32_t getTempRet0(void)
{
    return 0;
}
