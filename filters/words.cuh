// Moving pixels as whole words. Bytes one at a time reach a fraction of a GPU's bandwidth.
#ifndef GF_FILTERS_WORDS_CUH
#define GF_FILTERS_WORDS_CUH

#include <type_traits>

#include "core/step.h"

namespace gf
{

constexpr int WARP = 32;

// Four pixels of N bytes each are N words, whatever N is.
constexpr int GROUP = 4;

// Words in registers. Indices must be constants once loops are unrolled.
template <int N>
struct Words {
    uint32_t word[N];

    __device__ uint32_t byte(int i) const
    {
        return __byte_perm(word[i / 4], 0, 0x4440 + i % 4);
    }

    template <gf_depth DEPTH>
    __device__ uint32_t sample(int i) const
    {
        if constexpr (DEPTH == GF_U8)
            return byte(i);
        else if constexpr (DEPTH == GF_U16)
            return __byte_perm(word[i / 2], 0, i % 2 ? 0x4432 : 0x4410);
        else
            return word[i];
    }

    // gf_value_of(sample(i)), with the exponent of 2^23 supplied by the same permutation.
    template <gf_depth DEPTH>
    __device__ float value(int i) const
    {
        if constexpr (DEPTH == GF_F32)
            return __uint_as_float(word[i]);
        const uint32_t biased = DEPTH == GF_U8
                                    ? __byte_perm(word[i / 4], 0x4B000000, 0x7440 + i % 4)
                                    : __byte_perm(word[i / 2], 0x4B000000, i % 2 ? 0x7432 : 0x7410);
        return __uint_as_float(biased) - 8388608.0f;
    }
};

// Byte `i` of each argument, side by side.
__device__ inline uint32_t pack_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d, int i = 0)
{
    return __byte_perm(__byte_perm(a, b, 0x40 + 0x11 * i), __byte_perm(c, d, 0x40 + 0x11 * i),
                       0x5410);
}

template <int N, class At>
__device__ Words<N> make_words(At at)
{
    Words<N> words;
#pragma unroll
    for (int i = 0; i < N; i++)
        words.word[i] = at(i);
    return words;
}

// The words that hold samples `at(0)`, `at(1)` and so on. Bits above a sample are ignored.
template <int N, gf_depth DEPTH, class At>
__device__ Words<N> pack(At at)
{
    return make_words<N>([&](int i) -> uint32_t {
        if constexpr (DEPTH == GF_U8)
            return pack_bytes(at(4 * i), at(4 * i + 1), at(4 * i + 2), at(4 * i + 3));
        else if constexpr (DEPTH == GF_U16)
            return __byte_perm(at(2 * i), at(2 * i + 1), 0x5410);
        else
            return at(i);
    });
}

// The same for signed integers, which saturate as they are packed.
template <int N, gf_depth DEPTH, class At>
__device__ Words<N> pack_saturated(At at)
{
    return make_words<N>([&](int i) {
        uint32_t word;
        if constexpr (DEPTH == GF_U8) {
            asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;"
                : "=r"(word)
                : "r"(at(4 * i + 3)), "r"(at(4 * i + 2)));
            asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
                : "+r"(word)
                : "r"(at(4 * i + 1)), "r"(at(4 * i)));
        } else {
            asm("cvt.pack.sat.u16.s32 %0, %1, %2;"
                : "=r"(word)
                : "r"(at(2 * i + 1)), "r"(at(2 * i)));
        }
        return word;
    });
}

// The words that hold gf_sample_of(at(i)). For integer depths no value may be NaN. The bits of a
// multiple of the least float are that multiple, which makes a conversion out of a multiplication.
template <int N, gf_depth DEPTH, class At>
__device__ Words<N> pack_values(At at)
{
    if constexpr (DEPTH == GF_F32)
        return make_words<N>([&](int i) { return gf_canonical_bits(at(i)); });
    else
        return pack_saturated<N, DEPTH>(
            [&](int i) { return __float_as_int(__fmul_rz(at(i) + 0.5f, __int_as_float(1))); });
}

// The words whose byte `i` is byte `index(i)` of `from`.
template <int N, int M, class Index>
__device__ Words<N> shuffle(const Words<M> &from, Index index)
{
    return make_words<N>([&](int i) {
        const int a = index(4 * i), b = index(4 * i + 1), c = index(4 * i + 2),
                  d = index(4 * i + 3);
        const auto join = [&](int first, int last, int order) {
            return __byte_perm(from.word[first / 4], from.word[last / 4], order);
        };
        if (a % 4 == 0 && b == a + 1 && c == a + 2 && d == a + 3)
            return from.word[a / 4];

        // One permutation reaches two words.
        const auto near = [&](int k) { return k / 4 == a / 4 || k / 4 == d / 4; };
        const auto digit = [&](int k) { return k % 4 + (k / 4 == a / 4 ? 0 : 4); };
        if (near(b) && near(c))
            return join(a, d, digit(a) | digit(b) << 4 | digit(c) << 8 | digit(d) << 12);
        return __byte_perm(join(a, b, a % 4 | (4 + b % 4) << 4),
                           join(c, d, c % 4 | (4 + d % 4) << 4), 0x5410);
    });
}

// `from + rows * stride` in one instruction. Left to itself, the compiler takes five or more.
template <class Byte>
__device__ Byte *rows_below(Byte *from, int rows, int stride)
{
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(from) : "r"(rows), "r"(stride));
    __builtin_assume(__isGlobal(from));
    return from;
}

// The widest access that N words allow, when they lie at a multiple of their own size.
template <int N>
using Vector =
    std::conditional_t<N % 4 == 0, uint4, std::conditional_t<N % 2 == 0, uint2, uint32_t>>;

template <int N>
__device__ Words<N> load(const uint8_t *from)
{
    Vector<N> vectors[sizeof(Words<N>) / sizeof(Vector<N>)];
#pragma unroll
    for (int i = 0; i < GF_COUNT(vectors); i++)
        vectors[i] = __ldg(reinterpret_cast<const Vector<N> *>(from) + i);
    Words<N> words;
    memcpy(&words, vectors, sizeof words);
    return words;
}

template <int N>
__device__ Words<N> load_unaligned(const uint8_t *from)
{
    const unsigned skew = reinterpret_cast<uintptr_t>(from) % 4;
    const uint32_t *aligned = reinterpret_cast<const uint32_t *>(from - skew);
    Words<N> words;
#pragma unroll
    for (int i = 0; i < N; i++)
        words.word[i] = __funnelshift_r(__ldg(aligned + i), __ldg(aligned + i + 1), 8 * skew);
    return words;
}

// Stores at `offset` in a row of `row_bytes`, dropping what lies beyond the row's padding.
template <int N>
__device__ void store(uint8_t *row, int offset, int row_bytes, const Words<N> &words)
{
    Vector<N> vectors[sizeof(Words<N>) / sizeof(Vector<N>)];
    memcpy(vectors, &words, sizeof words);
#pragma unroll
    for (int i = 0; i < GF_COUNT(vectors); i++)
        if (offset + i * int(sizeof(Vector<N>)) < row_bytes)
            reinterpret_cast<Vector<N> *>(row + offset)[i] = vectors[i];
}

// Shared memory through which one warp stores up to N words a lane.
template <int N>
struct alignas(16) Stage {
    uint32_t word[WARP * N];
};

// The same for a whole warp whose lanes hold neighbouring words. Where one access cannot take a
// lane's words, they change lanes first: strided stores would send each sector to L2 in pieces.
template <int N, int CAPACITY>
__device__ void store_together(uint8_t *row, int offset, int row_bytes, const Words<N> &words,
                               Stage<CAPACITY> &stage)
{
    if constexpr (sizeof(Vector<N>) == sizeof words) {
        store(row, offset, row_bytes, words);
    } else {
        const int lane = threadIdx.x % WARP, first = offset - lane * 4 * N;
        __syncwarp();
        store(reinterpret_cast<uint8_t *>(stage.word + lane * N), 0, 4 * N, words);
        __syncwarp();
#pragma unroll
        for (int base = 0; base < WARP * N / 4; base += WARP) {
            const int i = base + lane;
            if (i < WARP * N / 4 && first + 16 * i < row_bytes)
                reinterpret_cast<uint4 *>(row + first)[i] =
                    reinterpret_cast<uint4 *>(stage.word)[i];
        }
    }
}

} // namespace gf

#endif
