#include "tools/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "tools/text.h"

void write_regions(json *out, const gf_comparison *r)
{
    json_array(out, "regions");
    for (int i = 0; i < r->region_count; i++) {
        const gf_area *area = &r->regions[i].area;
        json_object(out, NULL);
        json_integer(out, "x", area->x);
        json_integer(out, "y", area->y);
        json_integer(out, "width", area->width);
        json_integer(out, "height", area->height);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_moves(json *out, const gf_comparison *r)
{
    json_array(out, "moves");
    for (const gf_move *move = r->moves; move < r->moves + r->move_count; move++) {
        json_object(out, NULL);
        json_string(out, "lines", move->columns ? "columns" : "rows");
        json_integer(out, "from", move->from);
        json_integer(out, "count", move->count);
        json_integer(out, "by", move->by);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_frames(json *out, const gf_frame_results *frames)
{
    json_object(out, "frames");
    json_integer(out, "a", frames->counts[0]);
    json_integer(out, "b", frames->counts[1]);
    json_integer(out, "shown", frames->shown);
    json_integer(out, "differing", frames->failed);
    json_array(out, "list");
    for (int i = 0; i < frames->range_count; i++) {
        json_object(out, NULL);
        json_integer(out, "from", frames->ranges[i].from);
        json_integer(out, "count", frames->ranges[i].count);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_bands(json *out, const gf_comparison *r)
{
    json_object(out, "bands");
    json_integer(out, "differing", r->band_count);
    json_array(out, "list");
    for (int i = 0; i < GF_MIN(r->band_count, GF_MAX_LISTED_BANDS); i++) {
        const bool *present = r->bands[i].present;
        json_object(out, NULL);
        json_string(out, "name", r->bands[i].name);
        json_string(out, "in", !present[1] ? "a" : !present[0] ? "b" : "both");
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_size(json *out, const char *key, gf_shape shape)
{
    json_object(out, key);
    json_integer(out, "width", shape.width);
    json_integer(out, "height", shape.height);
    json_end_object(out);
}

void write_comparison(json *out, const gf_comparison *r)
{
    enum { DIGITS = 9 };
    json_bool(out, "same", r->same);
    json_string(out, "metric", r->metric);
    write_size(out, "a", r->a);
    write_size(out, "b", r->b);
    if (r->overlap_only)
        json_bool(out, "overlap_only", true);
    json_integer(out, "compared_pixels", r->compared_pixels);
    json_integer(out, "diff_pixels", r->diff_pixels);
    json_integer(out, "excused_pixels", r->excused_pixels);
    json_number(out, "max_delta", r->max_delta, DIGITS);
    json_number(out, "psnr", r->psnr, DIGITS);
    if (!isnan(r->ssim))
        json_number(out, "ssim", r->ssim, DIGITS);
    write_regions(out, r);
    write_moves(out, r);
    if (gf_has_frames(r))
        write_frames(out, &r->frames);
    if (r->band_count > 0)
        write_bands(out, r);
}

void add_words(sentence *s, const char *format, ...)
{
    const size_t used = strlen(s->text);
    va_list args;
    va_start(args, format);
    vsnprintf(s->text + used, sizeof s->text - used, format, args);
    va_end(args);
}

sentence describe_frames(const gf_comparison *r)
{
    enum { SHOWN = 12 };
    const gf_frame_results *frames = &r->frames;
    sentence s = {""};
    add_words(&s, "%" PRId64 " of %" PRId64 " frames differ%s", frames->failed,
              GF_MAX(frames->counts[0], frames->counts[1]), frames->failed == 1 ? "s" : "");
    for (int i = 0; i < GF_MIN(frames->range_count, SHOWN); i++) {
        const gf_frame_range range = frames->ranges[i];
        add_words(&s, "%s %" PRId64, i ? "," : ":", range.from);
        if (range.count > 1)
            add_words(&s, "-%" PRId64, range.from + range.count - 1);
    }
    add_words(&s, "%s; frame %" PRId64 " is shown", frames->range_count > SHOWN ? ", ..." : "",
              frames->shown);
    return s;
}

sentence describe_bands(const gf_comparison *r, const char *const sides[2])
{
    enum { SHOWN = 6 };
    sentence s = {""};
    add_words(&s, "%d %s", r->band_count, r->band_count == 1 ? "band differs" : "bands differ");
    for (int i = 0; i < GF_MIN(r->band_count, SHOWN); i++) {
        const gf_band_change *band = &r->bands[i];
        add_words(&s, "%s %s", i ? "," : ":", band->name);
        if (band->present[0] != band->present[1])
            add_words(&s, " (only in %s)", sides[band->present[1]]);
    }
    add_words(&s, "%s", r->band_count > SHOWN ? ", ..." : "");
    return s;
}
