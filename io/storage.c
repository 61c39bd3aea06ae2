#include "io/storage.h"

#include <math.h>

#include "io/bytes.h"
#include "io/samples.h"

static const struct {
    const char *name;
    int bytes;
} types[] = {
    [GF_SAMPLES_AS_HELD] = {"float32", 4}, [GF_SAMPLES_INT8] = {"int8", 1},
    [GF_SAMPLES_INT16] = {"int16", 2},     [GF_SAMPLES_INT32] = {"int32", 4},
    [GF_SAMPLES_UINT32] = {"uint32", 4},   [GF_SAMPLES_FLOAT16] = {"float16", 2},
    [GF_SAMPLES_FLOAT64] = {"float64", 8}, [GF_SAMPLES_INT64] = {"int64", 8},
    [GF_SAMPLES_UINT64] = {"uint64", 8},
};

const char *gf_stored_type_name(gf_sample_type type, gf_depth depth)
{
    return depth == GF_U8 ? "uint8" : depth == GF_U16 ? "uint16" : types[type].name;
}

int gf_stored_bytes(gf_sample_type type, gf_depth depth)
{
    return depth == GF_F32 ? types[type].bytes : gf_sample_bytes(depth);
}

#define LOAD(type, convert)                                                                        \
    for (int i = 0; i < count; i++) {                                                              \
        type value;                                                                                \
        memcpy(&value, (const uint8_t *)from + i * from_step * sizeof value, sizeof value);        \
        to[i * to_step] = convert(value);                                                          \
    }                                                                                              \
    break

void gf_load_floats(float *to, size_t to_step, const void *from, size_t from_step, int count,
                    gf_sample_type type)
{
    /* clang-format off */
    switch (type) {
    case GF_SAMPLES_AS_HELD: LOAD(float, (float));
    case GF_SAMPLES_INT8:    LOAD(int8_t, (float));
    case GF_SAMPLES_INT16:   LOAD(int16_t, (float));
    case GF_SAMPLES_INT32:   LOAD(int32_t, (float));
    case GF_SAMPLES_UINT32:  LOAD(uint32_t, (float));
    case GF_SAMPLES_INT64:   LOAD(int64_t, (float));
    case GF_SAMPLES_UINT64:  LOAD(uint64_t, (float));
    case GF_SAMPLES_FLOAT16: LOAD(uint16_t, gf_half_to_float);
    case GF_SAMPLES_FLOAT64: LOAD(double, (float));
    }
    /* clang-format on */
}

static float remainder_of(long double value, int order)
{
    for (int i = 0; i < order; i++)
        value = isfinite((float)value) ? value - (float)value : 0;
    return (float)value;
}

#define REMAINDER(value) remainder_of(value, order)

void gf_load_remainders(float *to, size_t to_step, const void *from, size_t from_step, int count,
                        gf_sample_type type, int order)
{
    /* clang-format off */
    switch (type) {
    case GF_SAMPLES_INT32:   LOAD(int32_t, REMAINDER);
    case GF_SAMPLES_UINT32:  LOAD(uint32_t, REMAINDER);
    case GF_SAMPLES_INT64:   LOAD(int64_t, REMAINDER);
    case GF_SAMPLES_UINT64:  LOAD(uint64_t, REMAINDER);
    case GF_SAMPLES_FLOAT64: LOAD(double, REMAINDER);
    default:                 for (int i = 0; i < count; i++) to[i * to_step] = 0;
    }
    /* clang-format on */
}

/* To the nearest, with ties to even. A finite value stays finite. */
static uint16_t half_of(float value)
{
    const uint32_t sign = gf_float_bits(value) >> 16 & 0x8000;
    if (!isfinite(value))
        return isnan(value) ? 0x7E00 : sign | 0x7C00;
    const float size = fminf(fabsf(value), 65504);
    if (size < 0x1p-14f)
        return sign | (uint32_t)rintf(size * 0x1p24f);
    const uint32_t bits = gf_float_bits(size * 0x1p-112f);
    return sign | (bits + 0xFFF + (bits >> 13 & 1)) >> 13;
}

static int64_t signed_of(float value, int64_t max)
{
    const double nearest = floor((double)value + 0.5), limit = (double)max + 1;
    return isnan(value) ? 0 : nearest >= limit ? max : (int64_t)fmax(nearest, -limit);
}

static uint64_t unsigned_of(float value, uint64_t max)
{
    const double nearest = floor((double)value + 0.5);
    return nearest >= (double)max ? max : (uint64_t)fmax(nearest, 0);
}

#define STORE(type, expression)                                                                    \
    for (int i = 0; i < count; i++) {                                                              \
        const type stored = (type)(expression);                                                    \
        memcpy((uint8_t *)to + i * sizeof stored, &stored, sizeof stored);                         \
    }                                                                                              \
    break

void gf_store_floats(void *to, const float *from, int count, gf_sample_type type)
{
    /* clang-format off */
    switch (type) {
    case GF_SAMPLES_AS_HELD: STORE(float, from[i]);
    case GF_SAMPLES_INT8:    STORE(int8_t, signed_of(from[i], INT8_MAX));
    case GF_SAMPLES_INT16:   STORE(int16_t, signed_of(from[i], INT16_MAX));
    case GF_SAMPLES_INT32:   STORE(int32_t, signed_of(from[i], INT32_MAX));
    case GF_SAMPLES_UINT32:  STORE(uint32_t, unsigned_of(from[i], UINT32_MAX));
    case GF_SAMPLES_INT64:   STORE(int64_t, signed_of(from[i], INT64_MAX));
    case GF_SAMPLES_UINT64:  STORE(uint64_t, unsigned_of(from[i], UINT64_MAX));
    case GF_SAMPLES_FLOAT16: STORE(uint16_t, half_of(from[i]));
    case GF_SAMPLES_FLOAT64: STORE(double, from[i]);
    }
    /* clang-format on */
}

gf_sample_type gf_written_type(gf_sample_type wanted, gf_depth depth)
{
    return depth != GF_F32 || wanted == GF_SAMPLES_FLOAT64 ? GF_SAMPLES_AS_HELD : wanted;
}

static void store_premultiplied(uint8_t *to, const float *from, gf_shape shape, gf_sample_form form)
{
    enum { RUN = 256 };
    const int channels = gf_channels(shape.layout), count = gf_row_samples(shape);
    for (int first = 0; first < count; first += RUN) {
        float run[RUN];
        const int size = GF_MIN(count - first, RUN);
        memcpy(run, from + first, size * sizeof(float));
        for (float *pixel = run; pixel < run + size; pixel += channels) {
            const float alpha = pixel[channels - 1];
            if (form.rows_alpha == GF_ALPHA_STRAIGHT || gf_alpha_divides(alpha))
                for (int c = 0; c < channels - 1; c++)
                    pixel[c] = alpha == 0 ? 0 : pixel[c] * alpha;
        }
        gf_store_floats(to + (size_t)first * types[form.type].bytes, run, size, form.type);
    }
}

bool gf_append_samples(gf_buffer *out, const gf_view *view, gf_sample_form form, gf_error *err)
{
    const gf_shape shape = view->shape;
    const int count = gf_row_samples(shape), bytes = gf_stored_bytes(form.type, shape.depth);
    const bool multiply = form.premultiplied && form.rows_alpha != GF_ALPHA_PREMULTIPLIED &&
                          gf_has_alpha(shape.layout) && shape.depth == GF_F32;
    const size_t size = (size_t)count * bytes;
    for (int y = view->top; y < view->bottom; y++, out->size += size) {
        if (!gf_buffer_reserve(out, size, err))
            return false;
        uint8_t *to = out->data + out->size;
        const void *row = gf_row(view, y);
        if (multiply)
            store_premultiplied(to, row, shape, form);
        else if (form.type == GF_SAMPLES_AS_HELD)
            memcpy(to, row, size);
        else
            gf_store_floats(to, row, count, form.type);
        gf_reorder_samples(to, size, bytes, form.big_endian);
    }
    return true;
}
