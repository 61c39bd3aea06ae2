/* Files for tests: a scratch directory, the corpus, and whole images read and written. */
#ifndef GF_TESTS_FILES_H
#define GF_TESTS_FILES_H

#include <glob.h>

#include "core/memory.h"
#include "io/reader.h"
#include "io/writer.h"
#include "tests/support/random.h"

/* A group's set-up and tear-down, which make an empty directory the current one and remove it. */
int enter_scratch_directory(void **state);
int leave_scratch_directory(void **state);

/* The files that match `pattern` under GPUFILTER_CORPUS. Without that, the test is skipped. */
glob_t corpus_files(const char *pattern);
gf_buffer corpus_bytes(const char *name);

gf_buffer load_bytes(const char *path);
void save_bytes(const char *path, const void *data, size_t size);
#define save_literal(path, text) save_bytes(path, text, sizeof(text) - 1)

bool same_bytes(const char *path, const char *other_path);

/* Where `text` first occurs. */
size_t find_bytes(const gf_buffer *file, const char *text);

/* How an image is divided, and by default it is not. */
typedef struct reading {
    int threads, band_rows, shrink;
    bool opencv;
    int64_t max_pixels;
    size_t png_partition_bytes;
    gf_file_info *info; /* filled in, apart from the name, unless NULL */
} reading;

/* On failure there is no image to free. */
bool read_image(const char *path, reading how, gf_view *image, gf_error *err);

/* In bands of `band_strips` strips, on `options.threads` threads. */
bool write_image(const char *path, const gf_view *image, gf_write_options options, int band_strips,
                 gf_error *err);

/* As the command line has them. */
extern const gf_write_options default_writing;

gf_view random_image(rng *r, gf_shape shape, texture kind);

/* Whether shapes and samples are equal; BGR and RGB are compared by colour. */
bool same_pixels(const gf_view *a, const gf_view *b);

/* Asserts that the file decodes to exactly this image. */
void assert_reads_as(const char *path, reading how, const gf_view *expected);

/* Asserts that the file is refused in one line that names it, and has these words. */
void assert_refused(const char *path, reading how, const char *words);

#endif
