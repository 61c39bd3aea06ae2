/* GF_UNROLL(N) goes before a loop whose vectors must stay in registers. */
#ifndef GF_CORE_UNROLL_H
#define GF_CORE_UNROLL_H

/* Under sanitizers each copy of the body gets checks of its own, which take long to build. */
#ifdef GF_SANITIZED
#define GF_UNROLL(count)
#else
#define GF_PRAGMA(text) _Pragma(#text)
#define GF_UNROLL(count) GF_PRAGMA(GCC unroll count)
#endif

#endif
