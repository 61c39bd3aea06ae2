#include "tests/support/mixed_batch.h"

#include <stdio.h>

#include "core/hash.h"
#include "tests/support/files.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/png_maker.h"
#include "tests/support/test.h"
#include "workflows/batch/batch.h"

enum { SIDE = 72, KINDS = 8, PNG_KINDS = 3, PGM_KIND = 3 };

typedef struct path {
    char text[32];
} path;

static path path_of(const char *directory, int index)
{
    const int kind = index % KINDS;
    path p;
    snprintf(p.text, sizeof p.text, "%s/%d.%s", directory, index,
             kind < PNG_KINDS   ? "png"
             : kind == PGM_KIND ? "pgm"
                                : "jpg");
    return p;
}

static gf_buffer sound_file(rng *r, int kind)
{
    gf_error err;
    gf_buffer file = {0};
    if (kind > PGM_KIND)
        return random_file(r, SIDE);
    if (kind == PGM_KIND) {
        assert_ok(gf_buffer_append(&file, "P5 3 2 255\nabcdef", 17, &err));
        return file;
    }
    const int width = random_int(r, 1, SIDE), height = random_int(r, 1, SIDE);
    png_parts parts = random_png_parts(r, random_int(r, 0, PNG_FORMATS - 1), width, height);
    deflate_png_parts(&parts, (deflating){.level = random_int(r, 0, 9)});
    if (random_int(r, 0, 5) == 0) /* under a right CRC */
        parts.stream.data[random_int(r, 0, (int)parts.stream.size - 1)] ^= 1 << random_int(r, 0, 7);
    file = assemble_png(r, &parts, 1000);
    free_png_parts(&parts);
    return file;
}

static void make_files(int count)
{
    rng r = {test_seed()};
    assert_int_equal(mkdir("mixed", 0777), 0);
    for (int i = 0; i < count; i++) {
        gf_buffer file = sound_file(&r, i % KINDS);
        const int harm = random_int(&r, 0, 7), at = random_int(&r, 8, (int)file.size - 1);
        if (harm < 2)
            file.data[at] ^= 1 << random_int(&r, 0, 7);
        save_bytes(path_of("mixed", i).text, file.data, harm == 2 ? (size_t)at : file.size);
        gf_buffer_free(&file);
    }
}

static void note(void *messages, const gf_outcome *outcome, const gf_batch_totals *totals)
{
    (void)totals;
    ((uint64_t *)messages)[atoi(strchr(outcome->input, '/') + 1)] =
        outcome->error ? gf_hash_text(outcome->error) : 0;
}

static void compare_outputs(int index)
{
    gf_error err;
    gf_view expected;
    assert_ok(read_image(path_of("on-cpu", index).text, (reading){0}, &expected, &err));
    assert_reads_as(path_of("on-gpu", index).text, (reading){0}, &expected);
    gf_image_free(&expected);
}

void check_mixed_batch(gf_device *(*open_gpu)(int index, gf_error *err), int count)
{
    gf_error err;
    gf_context context;
    gf_chain chain;
    gf_batch_totals totals;
    make_files(count);
    assert_ok(gf_context_open(&context, 3, &err) &&
              gf_chain_parse(&chain, "resize --size 40x30 --filter linear | sobel", &err));
    context.least_offload_bytes = 0;
    context.open_gpu = open_gpu;
    uint64_t *messages = calloc(2 * (size_t)count, sizeof *messages);
    for (int gpu = 0; gpu < 2; gpu++) {
        const gf_batch batch = {
            .job = {&chain, .device.kind = gpu ? GF_CUDA : GF_CPU,
                    .reading.read.max_pixels = 1 << 22, .writing = default_writing},
            .source = "mixed",
            .destination = gpu ? "on-gpu" : "on-cpu",
            .report = note,
            .report_arg = messages + (size_t)gpu * count,
        };
        assert_ok(gf_run_batch(&context, &batch, &totals, &err));
    }
    for (int i = 0; i < count; i++) {
        if (messages[i] != messages[count + i])
            fail_test("%s gets another verdict (seed %ju)", path_of("mixed", i).text,
                      (uintmax_t)test_seed());
        if (!messages[i])
            compare_outputs(i);
    }
    assert_in_range(totals.files[GF_FAILED], count / 8, count / 2);
    assert_in_range(totals.gpu_decoded, count / 8, count);
    assert_in_range(totals.gpu_encoded, count / 3, count);
    free(messages);
    gf_chain_free(&chain);
    gf_context_close(&context);
}
