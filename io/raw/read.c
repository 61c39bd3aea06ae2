/* Frames with no header: packed rows from the top down, and samples with the low byte first. */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "core/scan.h"
#include "io/decoder.h"
#include "io/fs/span.h"

/* The index of the name that follows a colon, or -1. */
static int scan_name(const char **text, const char *const *names)
{
    if (!gf_scan_char(text, ':'))
        return -1;
    const size_t length = strcspn(*text, ":");
    for (int i = 0; names[i]; i++) {
        if (strlen(names[i]) == length && strncasecmp(*text, names[i], length) == 0) {
            *text += length;
            return i;
        }
    }
    return -1;
}

static bool parse_shape(gf_reader *reader, gf_error *err)
{
    const char *text = reader->options.raw;
    int64_t width, height;
    const bool sized = gf_scan_size(&text, &width, &height);
    const int layout = sized ? scan_name(&text, gf_layout_names) : -1;
    const int depth = *text ? scan_name(&text, gf_depth_names) : GF_U8;
    if (layout < 0 || depth < 0 || *text)
        return gf_fail(err,
                       "--raw must be WxH:LAYOUT[:DEPTH], with gray, graya, rgb, rgba, bgr or bgra "
                       "and 8, 16 or 32, not '%.100s'",
                       reader->options.raw);
    return gf_reader_set_shape(reader, width, height, layout, depth, err);
}

/* Bytes left over usually mean a wrong --raw. Only a stream gets as far as the last whole frame. */
static bool count_frames(gf_reader *reader, const gf_span *file, uint64_t size, gf_error *err)
{
    if (file->size < size || (file->size % size && !reader->options.stream))
        return gf_fail(err, "the file is cut off, or its frames are not %s", reader->options.raw);
    if (!reader->options.stream)
        reader->info.frames = (int)GF_MIN(file->size / size, INT_MAX);
    return true;
}

static bool raw_next(gf_reader *reader, bool *found, gf_error *err)
{
    const bool ok = gf_input_fill(&reader->input, 1, err);
    *found = reader->input.available > 0;
    return ok;
}

static bool raw_open(gf_reader *reader, gf_error *err)
{
    reader->info.codec = "gpufilter";
    if (!parse_shape(reader, err))
        return false;
    const uint64_t size = gf_row_bytes(reader->info.shape) * reader->info.shape.height;
    gf_input *in = &reader->input;
    gf_span file;
    const bool piped = !gf_span_of_file(in, &file);
    if (!piped && !count_frames(reader, &file, size, err))
        return false;
    bool found = true;
    for (int skipped = 0; found && skipped < reader->options.frame; skipped++) {
        if (!gf_input_read(in, NULL, size, err) || !raw_next(reader, &found, err))
            return false;
        reader->info.frames += piped && found;
    }
    reader->continues = piped || reader->options.stream;
    /* So that nothing is written of a first frame that is not whole. */
    return !found || !piped || size > GF_HELD_FRAME_BYTES || gf_input_need(in, size, err);
}

static bool raw_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    return gf_input_read_rows(&reader->input, band, false, err);
}

const gf_decoder gf_raw_decoder = {
    .open = raw_open,
    .read = raw_read,
    .next = raw_next,
    .list_contents = gf_no_more_contents,
};
