#include "workflows/compare/cursor.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "io/planes.h"

static off_t start_of(const char *path)
{
    struct stat file;
    const bool standard = gf_is_standard(path);
    if ((standard ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0 || !S_ISREG(file.st_mode))
        return -1;
    return standard ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
}

bool gf_cursor_open(gf_cursor *cursor, const char *path, const gf_read_options *options,
                    gf_error *err)
{
    *cursor = (gf_cursor){path, *options, .chosen = options->frame_given, .start = start_of(path)};
    cursor->options.warn = NULL;
    cursor->options.stream = !cursor->chosen;
    return (cursor->reader = gf_reader_open(path, &cursor->options, err)) != NULL;
}

void gf_cursor_close(gf_cursor *cursor)
{
    gf_reader_close(cursor->reader);
    cursor->reader = NULL;
}

static bool refuse_pipe(const gf_cursor *cursor, int count, const char *parts, const char *option,
                        gf_error *err)
{
    return gf_fail(err,
                   "%s: its %d %s cannot all be read from a pipe; save it to a file, or choose "
                   "with %s",
                   gf_reader_info(cursor->reader)->name, count, parts, option);
}

static gf_reader *reopen(const gf_cursor *cursor, const gf_read_options *options, gf_error *err)
{
    if (gf_is_standard(cursor->path) && lseek(STDIN_FILENO, cursor->start, SEEK_SET) < 0) {
        gf_error_errno(err, "standard input");
        return NULL;
    }
    return gf_reader_open(cursor->path, options, err);
}

bool gf_cursor_seek(gf_cursor *cursor, int frame, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(cursor->reader);
    if (cursor->start < 0)
        return refuse_pipe(cursor, info->frames, "frames", "--frame", err);
    cursor->options.bookmark = (gf_bookmark){0};
    gf_cursor_close(cursor);
    cursor->options.frame = frame;
    return (cursor->reader = reopen(cursor, &cursor->options, err)) != NULL;
}

bool gf_cursor_next(gf_cursor *cursor, gf_error *err)
{
    bool found = false;
    if (cursor->reader && !cursor->chosen && !gf_reader_advance(&cursor->reader, &found, err))
        return false;
    if (found) {
        cursor->options.frame = gf_reader_options(cursor->reader)->frame;
        cursor->options.bookmark = gf_reader_options(cursor->reader)->bookmark;
    } else {
        gf_cursor_close(cursor);
    }
    return true;
}

gf_reader *gf_cursor_reopen(const gf_cursor *cursor, const gf_read_options *options, gf_error *err)
{
    if (cursor->start >= 0)
        return reopen(cursor, options, err);
    refuse_pipe(cursor, gf_reader_band_count(cursor->reader), "bands", "--channels", err);
    return NULL;
}

bool gf_cursor_read_bands(const gf_cursor *cursor, const int *bands, int count, int remainder,
                          gf_planes *planes, gf_error *err)
{
    gf_read_options options = cursor->options;
    options.srgb = options.indices = false;
    options.every_band = true;
    options.remainder = remainder;
    gf_reader *reader = gf_cursor_reopen(cursor, &options, err);
    const int total = gf_reader_band_count(cursor->reader);
    const bool ok = reader &&
                    (gf_reader_band_count(reader) == total ||
                     gf_fail(err, "%s: it changed while it was read", cursor->path)) &&
                    (planes->images = gf_alloc_zero(total * sizeof *planes->images, err)) &&
                    gf_reader_read_bands(reader, bands, count, planes->images, err);
    planes->count = planes->images ? total : 0;
    gf_reader_close(reader);
    return ok;
}

bool gf_cursor_read_mask(const gf_cursor *cursor, gf_view *mask, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(cursor->reader);
    if (!info->masked) {
        const gf_shape shape = {info->shape.width, info->shape.height, GF_GRAY, GF_U8};
        return gf_image_alloc(mask, shape, err) &&
               memset(mask->data, UINT8_MAX, mask->stride * shape.height);
    }
    gf_read_options options = cursor->options;
    options.srgb = options.indices = false;
    options.mask = true;
    options.threads = 1;
    gf_reader *reader = gf_reader_reopen(cursor->reader, &options, err);
    const bool ok = reader && gf_image_alloc(mask, gf_reader_info(reader)->shape, err) &&
                    gf_reader_read(reader, mask, err);
    gf_reader_close(reader);
    return ok;
}

void gf_planes_free(gf_planes *planes)
{
    for (int band = 0; band < planes->count; band++)
        gf_image_free(&planes->images[band]);
    free(planes->images);
}
