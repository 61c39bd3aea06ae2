/* Runs a program on a batch of pixels at a time, in a plane a channel, so that it vectorises. */
#include "core/unroll.h"
#include "filters/planes.h"
#include "filters/rows.h"
#include "filters/triples.h"

GF_INLINE void fill_opaque(uint32_t *plane, int count, gf_depth depth)
{
    for (int x = 0; x < count; x++)
        plane[x] = gf_full_sample(depth);
}

static void pick(gf_planes *p, const gf_instruction *op, int count)
{
    const gf_planes old = *p;
    for (int c = 0; c < 4; c++) {
        if (op->arg[c] == GF_OPAQUE)
            fill_opaque(p->v[c], count, op->depth);
        else
            memcpy(p->v[c], old.v[op->arg[c]], sizeof p->v[c]);
    }
}

GF_INLINE void change_depth(gf_planes *p, int count, gf_depth from, gf_depth to)
{
    for (int c = 0; c < 4; c++)
        for (int x = 0; x < count; x++)
            p->v[c][x] = gf_change_depth(p->v[c][x], to, from);
}

GF_INLINE void curve_plane(uint32_t *restrict plane, const uint32_t *arg, int count, gf_curve curve)
{
    for (int x = 0; x < count; x++)
        plane[x] = gf_curve_sample(plane[x], arg, curve);
}

static void apply_curve(uint32_t *plane, const uint32_t *arg, int count)
{
    if (arg[0] == GF_THRESHOLD)
        curve_plane(plane, arg, count, GF_THRESHOLD);
    else if (arg[0] == GF_LEVELS)
        curve_plane(plane, arg, count, GF_LEVELS);
    else if (arg[0] == GF_STRETCH)
        curve_plane(plane, arg, count, GF_STRETCH);
    else
        curve_plane(plane, arg, count, GF_SIGMOID);
}

GF_INLINE void multiply(gf_planes *restrict p, const uint32_t *rows, int count, gf_depth depth)
{
    for (int x = 0; x < count; x++) {
        const uint32_t red = p->v[GF_RED][x], green = p->v[GF_GREEN][x], blue = p->v[GF_BLUE][x];
        for (int c = 0; c < 3; c++)
            p->v[c][x] = gf_matrix_sample(rows + 4 * c, red, green, blue, depth);
    }
}

GF_INLINE void execute(gf_planes *restrict p, const gf_instruction *op, const uint8_t *table,
                       int count, int colors, gf_depth depth)
{
    uint32_t(*v)[GF_BATCH] = p->v;
    switch (op->opcode) {
    case GF_OP_PICK:
        pick(p, op, count);
        break;
    case GF_OP_GRAY:
        for (int x = 0; x < count; x++)
            v[0][x] = v[1][x] = v[2][x] = gf_gray_of(v[0][x], v[1][x], v[2][x], depth);
        break;
    case GF_OP_DEPTH:
        GF_WITH_DEPTH(op->arg[0], change_depth, p, count, depth);
        break;
    case GF_OP_FLATTEN:
        for (int c = 0; c < colors; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_flatten(v[c][x], v[GF_ALPHA][x], op->arg[c], depth);
        fill_opaque(v[GF_ALPHA], count, depth);
        break;
    case GF_OP_INVERT:
        for (int c = 0; c < colors; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_invert(v[c][x], depth);
        break;
    case GF_OP_LOOKUP:
        for (int c = 0; c < colors; c++)
            for (int x = 0; x < count; x++)
                v[c][x] = gf_look_up(v[c][x], table + op->arg[c], depth);
        break;
    case GF_OP_CURVE:
        for (int c = 0; c < colors; c++)
            apply_curve(v[c], op->arg, count);
        break;
    case GF_OP_MATRIX:
        multiply(p, op->arg, count, depth);
        break;
    }
}

/* Grey is stored from red, so green and blue matter only if something mixes the channels. */
static int colors_needed(const gf_program *program, gf_shape out)
{
    for (const gf_instruction *op = program->code; op < program->code + program->length; op++)
        if (op->opcode == GF_OP_PICK || op->opcode == GF_OP_GRAY || op->opcode == GF_OP_MATRIX)
            return 3;
    return gf_colors(out.layout);
}

/* The commonest program, one table for every byte, needs no planes. */
static bool is_byte_lookup(const gf_program *program, gf_shape in, gf_shape out)
{
    const gf_instruction *op = program->code;
    return program->length == 1 && gf_has_one_table(op) && op->depth == GF_U8 &&
           in.layout == out.layout;
}

#ifdef __AVX2__
/* A shuffle looks up 16 entries, and gives 0 for a negative index. So each 16 are stored as their
 * difference from the 16 before, in each half of the table. Returns the bytes done. */
static int shuffle_bytes(uint8_t *to, const uint8_t *from, int count, const uint8_t *table)
{
    __m256i parts[16];
    for (int k = 0; k < 16; k++)
        parts[k] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table + k));
    for (int k = 15; k > 0; k--)
        parts[k] = k == 8 ? parts[k] : _mm256_xor_si256(parts[k], parts[k - 1]);
    int i = 0;
    for (; i + 32 <= count; i += 32) {
        const __m256i bytes = _mm256_loadu_si256((const __m256i *)(from + i));
        __m256i index = bytes, result = _mm256_setzero_si256();
        GF_UNROLL(16)
        for (int k = 0; k < 16; k++) {
            index = k == 8 ? _mm256_xor_si256(bytes, _mm256_set1_epi8(-128)) : index;
            result = _mm256_xor_si256(result, _mm256_shuffle_epi8(parts[k], index));
            index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
        }
        _mm256_storeu_si256((__m256i *)(to + i), result);
    }
    return i;
}
#else
#define shuffle_bytes(...) 0
#endif

static void look_up_bytes(const gf_call *call, const uint8_t *table)
{
    const int samples = gf_row_samples(call->in.shape);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *from = gf_row(&call->in, y);
        uint8_t *restrict to = gf_row(&call->out, y);
        GF_UNROLL(8)
        for (int i = shuffle_bytes(to, from, samples, table); i < samples; i++)
            to[i] = table[from[i]];
        gf_copy_alpha(to, from, call->in.shape);
    }
}

#ifdef __AVX2__
/* A lone matrix on 8-bit RGB takes two weights to an instruction. Returns the pixels done. */
static int multiply_triples(const gf_call *call, int y)
{
    const gf_program *program = call->step->args;
    const gf_instruction *op = program->code;
    const gf_shape shape = call->in.shape;
    if (program->length != 1 || op->opcode != GF_OP_MATRIX || !op->arg[GF_MATRIX_IS_SHORT] ||
        gf_pixel_bytes(shape) != 3 || call->out.shape.layout != shape.layout)
        return 0;
    __m256i first_two[3], last[3], offsets[3];
    for (int i = 0; i < 3; i++) {
        const uint32_t *row = op->arg + 4 * gf_stored_channel(shape.layout, i);
        const int first = gf_stored_channel(shape.layout, 0);
        first_two[i] = _mm256_set1_epi32((int)((row[first] & 0xFFFF) | row[GF_GREEN] << 16));
        last[i] = _mm256_set1_epi32((int)row[2 - first]);
        offsets[i] = _mm256_set1_epi32((int)row[3]);
    }
    const __m128i order = _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, -1, -1, -1, -1);
    const uint8_t *in = gf_row(&call->in, y);
    uint8_t *out = gf_row(&call->out, y);
    int x = 0;
    for (; x + 8 <= shape.width; x += 8) {
        const __m256i triples = gf_load_triples(in + 3 * x);
        const __m256i pairs = gf_pick_from_triples(triples, 0x80018000);
        const __m256i singles = gf_pick_from_triples(triples, 0x80808002);
        __m256i v[3];
        for (int i = 0; i < 3; i++) {
            const __m256i sum = _mm256_add_epi32(_mm256_madd_epi16(pairs, first_two[i]),
                                                 _mm256_madd_epi16(singles, last[i]));
            v[i] = _mm256_srai_epi32(_mm256_add_epi32(sum, offsets[i]), GF_MATRIX_SHIFT);
        }
        gf_store_triples(
            out + 3 * x,
            _mm256_packus_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[2])),
            order);
    }
    return x;
}
#else
#define multiply_triples(...) 0
#endif

void GF_ISA_NAME(gf_point_cpu)(const gf_call *call)
{
    const gf_program *program = call->step->args;
    const gf_shape in = call->in.shape, out = call->out.shape;
    if (is_byte_lookup(program, in, out)) {
        look_up_bytes(call, (const uint8_t *)call->table + program->code[0].arg[0]);
        return;
    }
    const int colors = colors_needed(program, out);
    gf_planes p;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = multiply_triples(call, y); x < out.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, out.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            gf_complete_planes(&p, in, count);
            for (const gf_instruction *op = program->code; op < program->code + program->length;
                 op++)
                GF_WITH_DEPTH(op->depth, execute, &p, op, call->table, count, colors);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
