#include "workflows/compare/check.h"

#include <stdio.h>
#include <string.h>

#include "io/check.h"
#include "io/fs/input.h"
#include "io/planes.h"
#include "io/png/check.h"
#include "workflows/compare/cursor.h"
#include "workflows/compare/ignore.h"
#include "workflows/compare/regions.h"

static bool same_to_the_end(gf_input *a, gf_input *b, gf_error *err)
{
    while (gf_input_fill(a, 1, err) && gf_input_fill(b, 1, err)) {
        const size_t size = GF_MIN(a->available, b->available);
        if (size == 0)
            return a->available == b->available;
        if (memcmp(a->next, b->next, size) != 0)
            return false;
        gf_input_skip(a, size);
        gf_input_skip(b, size);
    }
    return false;
}

bool gf_same_bytes(const char *a, const char *b)
{
    gf_error ignored;
    gf_input first, second = gf_input_borrow(NULL, 0);
    const bool same = gf_input_open(&first, a, &ignored) && gf_input_open(&second, b, &ignored) &&
                      same_to_the_end(&first, &second, &ignored);
    gf_input_close(&first);
    gf_input_close(&second);
    return same;
}

static bool read_other_bands(const gf_cursor *file, gf_error *err)
{
    const int total = gf_cursor_bands(file);
    if (total == 0)
        return true;
    const int most = gf_reader_bands_per_pass(file->reader);
    int *bands = gf_alloc(most * sizeof *bands, err);
    bool ok = bands != NULL;
    for (int band = 0; ok && band < total;) {
        int count = 0;
        for (; band < total && count < most; band++)
            if (!gf_reader_delivers_band(file->reader, band))
                bands[count++] = band;
        gf_planes planes = {0};
        ok = count == 0 || gf_cursor_read_bands(file, bands, count, 0, &planes, err);
        gf_planes_free(&planes);
    }
    free(bands);
    return ok;
}

static bool read_mask(const gf_cursor *file, gf_error *err)
{
    gf_view mask = {0};
    const bool ok = !gf_cursor_has_mask(file) || gf_cursor_read_mask(file, &mask, err);
    gf_image_free(&mask);
    return ok;
}

static bool check_frame(gf_cursor *file, const gf_input_options *options, gf_shape *shape,
                        gf_error *err)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    gf_plan plan = gf_plan_start(info->shape);
    const bool png = strcmp(info->format, "png") == 0 && !file->options.opencv && info->frames == 1;
    const bool ok = gf_plan_file(&plan, file->reader, &(gf_chain){0}, options, err) &&
                    ((png && gf_png_rows_are_sound(file->path, info->shape)) ||
                     gf_reader_check(file->reader, err)) &&
                    read_other_bands(file, err) && read_mask(file, err);
    *shape = plan.shape;
    gf_plan_free(&plan);
    return ok;
}

/* An animation's frames have one size, and all are decoded on the way to the last. */
static int frames_to_pass(const gf_cursor *file)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    const bool animation = strcmp(info->format, "gif") == 0 || strcmp(info->format, "png") == 0 ||
                           strcmp(info->format, "webp") == 0;
    const bool may_skip =
        animation && !file->chosen && !file->options.indices && !file->options.opencv;
    return may_skip ? GF_MAX(info->frames - 1 - file->options.frame, 1) : 1;
}

/* Told of `count` frames in a row that have this upright shape. */
typedef bool frames_fn(void *arg, gf_shape shape, int count, gf_error *err);

static bool check_frames(const char *path, const gf_input_options *options, frames_fn *checked,
                         void *arg, gf_error *err)
{
    gf_read_options alone = options->read;
    alone.threads = 1;
    alone.check_earlier = true;
    gf_cursor file;
    bool ok = gf_cursor_open(&file, path, &alone, err);
    while (ok && file.reader) {
        const int count = frames_to_pass(&file);
        gf_shape shape;
        ok = check_frame(&file, options, &shape, err) && checked(arg, shape, count, err) &&
             (count > 1 ? gf_cursor_seek(&file, file.options.frame + count, err)
                        : gf_cursor_next(&file, err));
    }
    gf_cursor_close(&file);
    return ok;
}

static bool keep_first_shape(void *first, gf_shape shape, int count, gf_error *err)
{
    (void)count, (void)err;
    if (((gf_shape *)first)->width == 0)
        *(gf_shape *)first = shape;
    return true;
}

bool gf_check_image(const char *path, const gf_input_options *options, gf_shape *shape,
                    gf_error *err)
{
    *shape = (gf_shape){0};
    return check_frames(path, options, keep_first_shape, shape, err);
}

typedef struct copies {
    gf_context *context;
    const gf_compare_job *job;
    gf_comparison *result;
    gf_view ignored;
} copies;

/* A mask may be at fault even where it can change nothing. */
static bool count_pixels(void *arg, gf_shape shape, int count, gf_error *err)
{
    copies *c = arg;
    gf_comparison *r = c->result;
    const gf_pair shapes = {.a = {.shape = shape}, .b = {.shape = shape}};
    const gf_shape marks = {shape.width, shape.height, GF_GRAY, GF_U8};
    if (!gf_map_ignored(c->context, c->job, &shapes, marks, &c->ignored, err))
        return false;
    if (r->frames.counts[0] == 0)
        r->a = r->b = shape;
    r->frames.counts[0] = r->frames.counts[1] += count;
    r->compared_pixels += count * (c->ignored.data ? gf_count_compared(&c->ignored)
                                                   : (int64_t)shape.width * shape.height);
    return true;
}

bool gf_compare_copies(gf_context *context, const gf_compare_job *job, gf_comparison *result,
                       gf_error *err)
{
    *result = (gf_comparison){.same = true,
                              .metric = job->options->metric->name,
                              .psnr = INFINITY,
                              .ssim = job->options->ssim ? 1 : NAN,
                              .usage.reason = "the files have the same bytes"};
    snprintf(result->usage.device, sizeof result->usage.device, "%s (%s)", context->cpu->name,
             context->cpu->model);
    copies c = {.context = context, .job = job, .result = result};
    const bool ok = check_frames(job->b, &job->reading, count_pixels, &c, err);
    gf_image_free(&c.ignored);
    return ok;
}
