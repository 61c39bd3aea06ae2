/* GF_UNROLL(N) goes before a loop whose vectors must stay in registers. */
#ifndef GF_CORE_UNROLL_H
#define GF_CORE_UNROLL_H

#ifdef GF_SANITIZED /* every copy of the body would get checks of its own, which take long to      \
                       build */
#define GF_UNROLL(count)
#else
#define GF_PRAGMA(text) _Pragma(#text)
#define GF_UNROLL(count) GF_PRAGMA(GCC unroll count)
#endif

#endif
