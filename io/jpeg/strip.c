#include "io/jpeg/strip.h"

#include "io/jpeg/zigzag.h"

/* Exact for coefficients under 2^15. */
static void set_divisors(gf_jpeg_divisors *d, const uint16_t *divisors)
{
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 16; x++) {
            const unsigned divisor = divisors[y * 8 + x % 8], shift = gf_bit_width(divisor - 1) - 1;
            d->half[y][x] = divisor / 2;
            d->reciprocal[y][x] = GF_DIV_UP(1u << (16 + shift), divisor);
            d->scale[y][x] = 1u << (16 - shift);
        }
    }
}

/* Values of one size and sign have consecutive codes. */
static void set_small_codes(gf_jpeg_code *row, const gf_jpeg_code *codes, int zeros)
{
    for (int least = 1; least < 128; least *= 2) {
        const gf_jpeg_code up = gf_jpeg_code_of(codes, zeros, least),
                           down = gf_jpeg_code_of(codes, zeros, 1 - 2 * least);
        for (int i = 0; i < least; i++)
            row[least + i] = up + (i << 5);
        for (int i = 0; i < least; i++)
            row[257 - 2 * least + i] = down + (i << 5);
    }
    row[0] = gf_jpeg_code_of(codes, zeros, 0);
    row[INT8_MAX] = row[(uint8_t)INT8_MIN] = 0;
}

void gf_jpeg_strip_encoder_init(gf_jpeg_strip_encoder *e, const gf_jpeg_gpu_state *coding)
{
    static gf_jpeg_units_kernel *const kernels[] = GF_ISA_TABLE(gf_jpeg_encode_units);
    e->coding = coding;
    e->encode_units = coding->args.across == 2 ? *kernels[gf_cpu_isa()] : NULL;
    if (!e->encode_units)
        return;
    for (int table = 0; table < 2; table++) {
        set_divisors(&e->divisors[table], coding->args.divisor[table]);
        for (int zeros = 0; zeros < 16; zeros++)
            set_small_codes(e->small[table].ac[zeros], coding->codes[table].ac, zeros);
        set_small_codes(e->small[table].dc, coding->codes[table].dc, 0);
    }
    memset(e->zigzag, 0x80, sizeof e->zigzag);
    for (int k = 0; k < GF_JPEG_BLOCK; k++)
        e->zigzag[k / 16][gf_jpeg_zigzag(k) / 16][k % 16] = gf_jpeg_zigzag(k) % 16;
}

/* Moves the writer's whole bytes to `out`, with a zero after each 0xFF. */
static bool stuff(gf_jpeg_bit_writer *w, uint8_t *bytes, gf_buffer *out, gf_error *err)
{
    if (!gf_buffer_reserve(out, 2 * (size_t)(w->next - bytes), err))
        return false;
    for (const uint8_t *from = bytes, *escape; from < w->next; from = escape + 1) {
        escape = memchr(from, 0xFF, w->next - from);
        const size_t size = (escape ? escape + 1 : w->next) - from;
        memcpy(out->data + out->size, from, size);
        out->size += size;
        if (!escape)
            break;
        out->data[out->size++] = 0;
    }
    w->next = bytes;
    return true;
}

bool gf_jpeg_encode_strip(const gf_jpeg_strip_encoder *e, const gf_view *strip, gf_buffer *out,
                          gf_error *err)
{
    enum { RUN = 16 }; /* of units */
    const gf_jpeg_strips *s = &e->coding->args;
    uint8_t bytes[RUN * GF_JPEG_MOST_UNIT_BYTES + 16];
    gf_jpeg_bit_writer w = {.next = bytes};
    for (int y = strip->top; y < strip->bottom; y += GF_JPEG_SIDE * s->down) {
        for (int unit = 0; unit < s->units_across; unit += RUN) {
            e->encode_units(e, &w, strip, unit * GF_JPEG_UNIT_WIDTH, y,
                            GF_MIN(RUN, s->units_across - unit));
            if (!stuff(&w, bytes, out, err))
                return false;
        }
    }
    if (w.count > 0) /* the last byte is filled with ones */
        *w.next++ = (uint8_t)(w.bits << (8 - w.count) | 0xFF >> w.count);
    return stuff(&w, bytes, out, err) &&
           gf_buffer_append(out, (uint8_t[]){0xFF, gf_jpeg_marker_after(s, strip)}, 2, err);
}
