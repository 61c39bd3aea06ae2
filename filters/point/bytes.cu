// Programs that stay at 8 bits. With a pixel in one register, red lowest, most instructions are a
// permutation or two, and a thread holds enough pixels to make its branches cheap.
#include "filters/point/point.cuh"

namespace
{

using namespace gf;

constexpr int GROUPS = 4, PIXELS = GROUPS * GROUP;

using Pixels = Words<PIXELS>;

template <class Body>
__device__ void map(Pixels &pixels, Body body)
{
    pixels = make_words<PIXELS>([&](int k) { return body(Words<1>{pixels.word[k]}); });
}

// Each digit of `order` picks a channel; GF_OPAQUE picks 255.
__device__ void permute(Pixels &pixels, uint32_t order)
{
    map(pixels, [&](Words<1> p) { return __byte_perm(p.word[0], 0xFF, order); });
}

constexpr uint32_t SWAP_RED_AND_BLUE = 0x3012;

template <gf_layout LAYOUT>
__device__ Pixels load_pixels(const uint8_t *row, int width)
{
    constexpr int CHANNELS = LAYOUT + 1;
    Words<GROUPS * CHANNELS> words;
#pragma unroll
    for (int g = 0; g < GROUPS; g++) {
        const int x = group_start<GROUPS>(g);
        const auto group = load<CHANNELS>(row + unsigned(x < width ? x : 0) * CHANNELS);
        memcpy(words.word + g * CHANNELS, &group, sizeof group);
    }
    return make_words<PIXELS>([&](int k) {
        const int first = k * CHANNELS, at = first % 4;
        const uint32_t word = words.word[first / 4];
        if (LAYOUT == GF_RGBA)
            return word;
        if (LAYOUT == GF_RGB && at > 1)
            return __byte_perm(word, words.word[first / 4 + 1], 0x210 + 0x111 * at) | 0xFF000000;
        const int order = LAYOUT == GF_RGB ? 0x4210 : LAYOUT == GF_GRAY ? 0x4000 : 0x1000;
        return __byte_perm(word, 0xFF, order + (LAYOUT == GF_GRAYA ? 0x1111 : 0x111) * at);
    });
}

template <gf_layout LAYOUT>
__device__ void store_pixels(const Pixels &pixels, uint8_t *row, int width, Stage<3> &stage)
{
    constexpr int CHANNELS = LAYOUT + 1;
#pragma unroll
    for (int g = 0; g < GROUPS; g++) {
        const auto words = shuffle<CHANNELS>(pixels, [&](int i) {
            return 4 * (g * GROUP + i / CHANNELS) + gf_stored_channel(LAYOUT, i % CHANNELS);
        });
        store_together(row, group_start<GROUPS>(g) * CHANNELS, width * CHANNELS, words, stage);
    }
}

// Byte 0 of each colour, under the pixel's alpha.
__device__ uint32_t recolor(Words<1> p, uint32_t red, uint32_t green, uint32_t blue)
{
    return __byte_perm(__byte_perm(red, green, 0x40), __byte_perm(blue, p.word[0], 0x70), 0x5410);
}

// gf_matrix_level(), two weights to an instruction.
__device__ int short_matrix_level(const uint32_t *row, uint32_t pixel)
{
    int sum = row[3];
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;"
        : "+r"(sum)
        : "r"(__byte_perm(row[0], row[1], 0x5410)), "r"(pixel));
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(row[2] & 0xFFFF), "r"(pixel));
    return sum >> GF_MATRIX_SHIFT;
}

template <class Level>
__device__ void map_colors(Pixels &pixels, Level level)
{
    map(pixels, [&](Words<1> p) {
        return pack_saturated<1, GF_U8>(
                   [&](int c) -> int { return c == GF_ALPHA ? p.byte(c) : level(p, c); })
            .word[0];
    });
}

__device__ void execute(Pixels &pixels, const gf_instruction &op, const uint8_t *table)
{
    const uint32_t *arg = op.arg;
    if (op.opcode == GF_OP_LOOKUP) {
        const uint8_t *red = table + arg[0], *green = table + arg[1], *blue = table + arg[2];
        map(pixels, [&](Words<1> p) {
            return recolor(p, red[p.byte(0)], green[p.byte(1)], blue[p.byte(2)]);
        });
    } else if (op.opcode == GF_OP_MATRIX && arg[GF_MATRIX_IS_SHORT]) {
        map_colors(pixels,
                   [&](Words<1> p, int c) { return short_matrix_level(arg + 4 * c, p.word[0]); });
    } else if (op.opcode == GF_OP_MATRIX) {
        map_colors(pixels, [&](Words<1> p, int c) {
            return gf_matrix_level(arg + 4 * c, p.byte(0), p.byte(1), p.byte(2));
        });
    } else if (op.opcode == GF_OP_INVERT) {
        map(pixels, [](Words<1> p) { return p.word[0] ^ 0xFFFFFF; });
    } else if (op.opcode == GF_OP_GRAY) {
        map(pixels, [](Words<1> p) {
            const uint32_t sum =
                __dp2a_lo(uint32_t(GF_GREEN_WEIGHT) << 16 | GF_RED_WEIGHT, p.word[0],
                          __dp2a_hi(uint32_t(GF_BLUE_WEIGHT), p.word[0], 32768u));
            return __byte_perm(sum, p.word[0], 0x7222);
        });
    } else if (op.opcode == GF_OP_PICK) {
        permute(pixels, arg[0] | arg[1] << 4 | arg[2] << 8 | arg[3] << 12);
    } else {
        map(pixels, [&](Words<1> p) {
            const auto flat = [&](int c) {
                return gf_flatten(p.byte(c), p.byte(GF_ALPHA), arg[c], GF_U8);
            };
            return recolor({0xFF000000}, flat(0), flat(1), flat(2));
        });
    }
}

struct ByteProgram : Groupable<POINT_THREADS> {
    gf_view in, out;
    const uint32_t *table;
    int table_words;
    gf_program program;

    __device__ void operator()() const
    {
        __shared__ Stage<3> stages[POINT_THREADS / WARP];
        __shared__ uint32_t near_table[GF_MAX_INSTRUCTIONS * 3 * 256 / 4];
        const int y = out.top + blockIdx.y, width = out.shape.width;

        // Asked for before the pixels, and stored after, so that the two loads travel together.
        const uint32_t own = threadIdx.x < table_words ? __ldg(table + threadIdx.x) : 0;
        Pixels pixels;
        on_layout(in.shape.layout,
                  [&](auto layout) { pixels = load_pixels<layout.value>(gf_row(&in, y), width); });
        if (table_words > 0) {
            near_table[threadIdx.x] = own;
#pragma unroll 1
            for (int i = threadIdx.x + POINT_THREADS; i < table_words; i += POINT_THREADS)
                near_table[i] = __ldg(table + i);
            __syncthreads();
        }

        if (gf_is_bgr(in.shape.layout))
            permute(pixels, SWAP_RED_AND_BLUE);
        for (int i = 0; i < program.length; i++)
            execute(pixels, program.code[i], reinterpret_cast<uint8_t *>(near_table));
        if (gf_is_bgr(out.shape.layout))
            permute(pixels, SWAP_RED_AND_BLUE);
        on_layout(out.shape.layout, [&](auto layout) {
            store_pixels<layout.value>(pixels, gf_row(&out, y), width, stages[threadIdx.x / WARP]);
        });
    }
};

// A lone lookup need not take pixels apart. A thread takes 16 bytes from each of several rows, and
// each stored channel has a table: alpha's changes nothing.
constexpr int LOOKUP_THREADS = 256, LOOKUP_ROWS = 4;

template <int CHANNELS>
struct ByteLookup : Groupable<LOOKUP_THREADS> {
    gf_view in, out;
    const uint8_t *table;
    gf_instruction op;

    __device__ void operator()() const
    {
        __shared__ uint32_t tables[CHANNELS][64];
        const int chunk = blockIdx.x * LOOKUP_THREADS + threadIdx.x,
                  top = out.top + blockIdx.y * LOOKUP_ROWS;
        const int rows = 16 * chunk < out.shape.width * CHANNELS ? out.bottom - top : 0;
        Words<4> words[LOOKUP_ROWS] = {};
#pragma unroll
        for (int k = 0; k < LOOKUP_ROWS; k++)
            if (k < rows)
                words[k] = load<4>(gf_row(&in, top + k) + 16 * chunk);

        if (const int position = threadIdx.x / 64, i = threadIdx.x % 64; position < CHANNELS) {
            const int c = gf_stored_channel(in.shape.layout, position);
            tables[position][i] = c == GF_ALPHA ? 0x03020100 + 0x04040404u * i
                                                : load<1>(table + op.arg[c] + 4 * i).word[0];
        }
        __syncthreads();

        const uint8_t *of_byte[CHANNELS];
#pragma unroll
        for (int i = 0; i < CHANNELS; i++)
            of_byte[i] = reinterpret_cast<uint8_t *>(tables[(16u * chunk + i) % CHANNELS]);
#pragma unroll
        for (int k = 0; k < LOOKUP_ROWS; k++) {
            const auto result =
                pack<4, GF_U8>([&](int i) { return of_byte[i % CHANNELS][words[k].byte(i)]; });
            if (k < rows)
                store(gf_row(&out, top + k) + 16 * chunk, 0, 16, result);
        }
    }
};

} // namespace

void gf::launch_byte_program(const gf_call *call)
{
    const auto &program = args_of<gf_program>(call);
    const gf_shape shape = call->out.shape;
    if (program.length == 1 && program.code[0].opcode == GF_OP_LOOKUP &&
        shape.layout == call->in.shape.layout)
        return with_channels(shape, [&](auto channels) {
            launch_groupable(call,
                             grid_over(call, gf_row_bytes(shape), 16 * LOOKUP_THREADS, LOOKUP_ROWS),
                             ByteLookup<channels>{{},
                                                  call->in,
                                                  call->out,
                                                  static_cast<const uint8_t *>(call->table),
                                                  program.code[0]});
        });
    launch_groupable(call, grid_over(call, call->out.shape.width, POINT_THREADS * PIXELS),
                     ByteProgram{{},
                                 call->in,
                                 call->out,
                                 static_cast<const uint32_t *>(call->table),
                                 int(call->step->table_size / 4),
                                 program});
}
