/* What lets one header serve C, C++ and CUDA device code. */
#ifndef GF_CORE_COMPILER_H
#define GF_CORE_COMPILER_H

/* Always inlined, so that a constant argument (a depth, a channel count) specialises the body. */
#ifdef __CUDACC__
#define GF_INLINE static __host__ __device__ __forceinline__
#else
#define GF_INLINE static inline __attribute__((always_inline))
#endif

#ifdef __cplusplus
#define GF_BEGIN_C extern "C" {
#define GF_END_C }
#else
#define GF_BEGIN_C
#define GF_END_C
#endif

/* Before a loop whose turns do not depend on each other, where a compiler cannot prove it. */
#ifdef __clang__
#define GF_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GF_INDEPENDENT _Pragma("GCC ivdep")
#endif

#define GF_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))

#define GF_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define GF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GF_CLAMP(v, low, high) GF_MIN(GF_MAX(v, low), high)
#define GF_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define GF_ROUND_UP(a, b) (GF_DIV_UP(a, b) * (b))

#endif
