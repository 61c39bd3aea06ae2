#include "tests/support/files.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/pool.h"
#include "io/fs/input.h"
#include "tests/support/test.h"

const gf_write_options default_writing = {.quality = 90, .compression = 1, .threads = 1};

static char scratch[PATH_MAX], corpus[PATH_MAX];

int enter_scratch_directory(void **state)
{
    (void)state;
    const char *root = getenv("GPUFILTER_CORPUS"), *parent = getenv("TMPDIR");
    if (!root || !realpath(root, corpus))
        corpus[0] = '\0';
    snprintf(scratch, sizeof scratch, "%s/gpufilter-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int leave_scratch_directory(void **state)
{
    (void)state;
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

glob_t corpus_files(const char *pattern)
{
    if (!corpus[0]) {
        print_message("GPUFILTER_CORPUS does not name a directory of real files\n");
        skip();
    }
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", corpus, pattern);
    glob_t found;
    if (glob(path, GLOB_BRACE, NULL, &found) != 0)
        fail_test("nothing matches %s", path);
    return found;
}

gf_buffer corpus_bytes(const char *name)
{
    glob_t found = corpus_files(name);
    const gf_buffer bytes = load_bytes(found.gl_pathv[0]);
    globfree(&found);
    return bytes;
}

gf_buffer load_bytes(const char *path)
{
    gf_error err;
    gf_input in;
    gf_buffer bytes = {0};
    assert_ok(gf_input_open(&in, path, &err) && gf_input_fill(&in, SIZE_MAX, &err));
    assert_ok(gf_buffer_append(&bytes, in.next, in.available, &err));
    gf_input_close(&in);
    return bytes;
}

void save_bytes(const char *path, const void *data, size_t size)
{
    unlink(path); /* truncating makes some file systems wait for the disk */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

bool same_bytes(const char *path, const char *other_path)
{
    gf_buffer first = load_bytes(path), second = load_bytes(other_path);
    const bool same = first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
    gf_buffer_free(&first);
    gf_buffer_free(&second);
    return same;
}

size_t find_bytes(const gf_buffer *file, const char *text)
{
    const uint8_t *at = memmem(file->data, file->size, text, strlen(text));
    assert_non_null(at);
    return at - file->data;
}

typedef struct job {
    gf_reader *reader;
    gf_writer *writer;
    const gf_view *image;
    int band_rows;
} job;

static bool move_band(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const job *j = arg;
    const int top = item * j->band_rows;
    const gf_view band = gf_band(j->image, top, GF_MIN(top + j->band_rows, j->image->bottom));
    return j->reader ? gf_reader_read(j->reader, &band, err)
                     : gf_writer_write(j->writer, &band, err);
}

static bool move_bands(job j, int threads, gf_error *err)
{
    if (j.band_rows == 0)
        j.band_rows = j.image->bottom;
    gf_pool *pool = gf_pool_create(threads, err);
    const bool ok = pool && gf_pool_run(pool, GF_DIV_UP(j.image->bottom, j.band_rows), threads,
                                        move_band, &j, err);
    gf_pool_destroy(pool);
    return ok;
}

bool read_image(const char *path, reading how, gf_view *image, gf_error *err)
{
    const gf_read_options options = {
        .opencv = how.opencv,
        .max_pixels = how.max_pixels ? how.max_pixels : 1 << 25,
        .threads = GF_MAX(how.threads, 1),
        .png_partition_bytes = how.png_partition_bytes,
    };
    *image = (gf_view){0};
    gf_reader *reader = gf_reader_open(path, &options, err);
    if (!reader)
        return false;
    if (how.shrink > 1)
        assert_true(gf_reader_shrink(reader, how.shrink));
    if (how.info)
        *how.info = *gf_reader_info(reader);
    const bool ok = gf_image_alloc(image, gf_reader_info(reader)->shape, err) &&
                    move_bands((job){reader, NULL, image, how.band_rows}, options.threads, err);
    gf_reader_close(reader);
    if (!ok)
        gf_image_free(image);
    return ok;
}

bool write_image(const char *path, const gf_view *image, gf_write_options options, int band_strips,
                 gf_error *err)
{
    const gf_format *format = gf_output_format(path, NULL, err);
    gf_writer *writer = format ? gf_writer_open(path, format, &options, image->shape, err) : NULL;
    if (!writer)
        return false;
    const job j = {NULL, writer, image, band_strips * gf_writer_strip_rows(writer)};
    const bool ok = move_bands(j, options.threads, err) && gf_writer_commit(writer, err);
    gf_writer_close(writer);
    return ok;
}

gf_view random_image(rng *r, gf_shape shape, texture kind)
{
    gf_error err;
    gf_view image;
    assert_ok(gf_image_alloc(&image, shape, &err));
    fill_random(r, &image, kind);
    return image;
}

static bool same_when_swapped(const uint8_t *a, const uint8_t *b, gf_shape shape)
{
    const int channels = gf_channels(shape.layout), size = gf_sample_bytes(shape.depth);
    for (int i = 0; i < gf_row_samples(shape); i++) {
        const int c = i % channels, other = c < 3 ? i - c + (2 - c) : i;
        if (memcmp(a + i * size, b + other * size, size) != 0)
            return false;
    }
    return true;
}

bool same_pixels(const gf_view *a, const gf_view *b)
{
    gf_shape shape = a->shape;
    shape.layout = gf_layout_of(gf_colors(shape.layout), gf_has_alpha(shape.layout),
                                gf_is_bgr(b->shape.layout));
    if (!gf_same_shape(shape, b->shape))
        return false;
    const bool swapped = shape.layout != a->shape.layout;
    for (int y = 0; y < shape.height; y++)
        if (swapped ? !same_when_swapped(gf_row(a, y), gf_row(b, y), shape)
                    : memcmp(gf_row(a, y), gf_row(b, y), gf_row_bytes(shape)) != 0)
            return false;
    return true;
}

void assert_reads_as(const char *path, reading how, const gf_view *expected)
{
    gf_error err;
    gf_view image;
    assert_ok(read_image(path, how, &image, &err));
    const gf_shape shape = image.shape;
    if (!same_pixels(&image, expected))
        fail_test("%s, read as %dx%d %s-bit %s in bands of %d on %d threads, is wrong (seed %llu)",
                  path, shape.width, shape.height, gf_depth_names[shape.depth],
                  gf_layout_names[shape.layout], how.band_rows, how.threads,
                  (unsigned long long)test_seed());
    gf_image_free(&image);
}

void assert_refused(const char *path, reading how, const char *words)
{
    gf_error err;
    gf_view image;
    assert_fails_with(read_image(path, how, &image, &err), words);
    assert_memory_equal(err.text, path, strlen(path));
    assert_null(strchr(err.text, '\n'));
}
