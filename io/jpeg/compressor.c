#include "io/jpeg/compressor.h"

enum { MIN_ROOM = 64 << 10 };

static void offer_room(j_compress_ptr jpeg)
{
    gf_jpeg_compressor *c = (gf_jpeg_compressor *)jpeg;
    if (!gf_buffer_reserve(c->out, MIN_ROOM, c->errors.err))
        longjmp(c->errors.escape, 1);
    c->destination.next_output_byte = c->out->data + c->out->size;
    c->destination.free_in_buffer = c->out->capacity - c->out->size;
}

static boolean on_full(j_compress_ptr jpeg)
{
    gf_buffer *out = ((gf_jpeg_compressor *)jpeg)->out;
    out->size = out->capacity;
    offer_room(jpeg);
    return TRUE;
}

static void on_finish(j_compress_ptr jpeg)
{
    gf_buffer *out = ((gf_jpeg_compressor *)jpeg)->out;
    out->size = jpeg->dest->next_output_byte - out->data;
}

void gf_jpeg_compressor_init(gf_jpeg_compressor *c, gf_buffer *out, gf_error *err)
{
    *c = (gf_jpeg_compressor){.destination = {NULL, 0, offer_room, on_full, on_finish}, .out = out};
    c->jpeg.err = gf_jpeg_errors_init(&c->errors, err);
}

void gf_jpeg_optimize(j_compress_ptr jpeg, bool progressive)
{
    jpeg->optimize_coding = TRUE;
    if (progressive)
        jpeg_simple_progression(jpeg);
}

/* The caller has vouched for the coded data, so only padding is left to warn of. */
static void ignore_warning(j_common_ptr jpeg, int level)
{
    (void)jpeg, (void)level;
}

static bool recode(gf_jpeg_compressor *c, j_decompress_ptr from, const gf_buffer *file,
                   bool progressive)
{
    j_compress_ptr to = &c->jpeg;
    if (setjmp(c->errors.escape))
        return false;
    jpeg_create_decompress(from);
    jpeg_create_compress(to);
    to->dest = &c->destination;
    jpeg_mem_src(from, file->data, file->size);
    jpeg_read_header(from, TRUE);
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(from);
    jpeg_copy_critical_parameters(from, to);
    gf_jpeg_optimize(to, progressive);
    jpeg_write_coefficients(to, coefficients);
    jpeg_finish_compress(to);
    return true;
}

bool gf_jpeg_recode(gf_buffer *file, bool progressive, gf_error *err)
{
    gf_buffer result = {0};
    gf_jpeg_compressor c;
    gf_jpeg_compressor_init(&c, &result, err);
    c.jpeg.err->emit_message = ignore_warning;
    struct jpeg_decompress_struct from = {.err = c.jpeg.err};
    const bool ok = recode(&c, &from, file, progressive);
    jpeg_destroy_compress(&c.jpeg);
    jpeg_destroy_decompress(&from);
    gf_buffer_free(file);
    *file = result;
    return ok;
}
