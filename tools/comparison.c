#include "tools/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "tools/text.h"

static void print_number(const char *key, double value)
{
    printf(", \"%s\": ", key);
    isfinite(value) ? printf("%.9g", value) : printf("null");
}

void write_regions(FILE *file, const gf_comparison *r)
{
    fputs(", \"regions\": [", file);
    for (int i = 0; i < r->region_count; i++) {
        const gf_area *area = &r->regions[i].area;
        fprintf(file, "%s{\"x\": %d, \"y\": %d, \"width\": %d, \"height\": %d}", i ? ", " : "",
                area->x, area->y, area->width, area->height);
    }
    fputc(']', file);
}

static void print_frames(const gf_frame_results *frames)
{
    printf(", \"frames\": {\"a\": %" PRId64 ", \"b\": %" PRId64 ", \"shown\": %" PRId64
           ", \"differing\": %" PRId64 ", \"list\": [",
           frames->counts[0], frames->counts[1], frames->shown, frames->failed);
    for (int i = 0; i < frames->range_count; i++)
        printf("%s{\"from\": %" PRId64 ", \"count\": %" PRId64 "}", i ? ", " : "",
               frames->ranges[i].from, frames->ranges[i].count);
    fputs("]}", stdout);
}

static void print_bands(const gf_comparison *r)
{
    printf(", \"bands\": {\"differing\": %d, \"list\": [", r->band_count);
    for (int i = 0; i < GF_MIN(r->band_count, GF_MAX_LISTED_BANDS); i++) {
        const bool *present = r->bands[i].present;
        printf("%s{\"name\": ", i ? ", " : "");
        print_json(r->bands[i].name);
        printf(", \"in\": \"%s\"}", !present[1] ? "a" : !present[0] ? "b" : "both");
    }
    fputs("]}", stdout);
}

void print_comparison(const gf_comparison *r)
{
    printf("\"same\": %s, \"metric\": \"%s\"", r->same ? "true" : "false", r->metric);
    printf(", \"a\": {\"width\": %d, \"height\": %d}, \"b\": {\"width\": %d, \"height\": %d}",
           r->a.width, r->a.height, r->b.width, r->b.height);
    printf(", \"compared_pixels\": %" PRId64 ", \"diff_pixels\": %" PRId64
           ", \"excused_pixels\": %" PRId64,
           r->compared_pixels, r->diff_pixels, r->excused_pixels);
    print_number("max_delta", r->max_delta);
    print_number("psnr", r->psnr);
    if (!isnan(r->ssim))
        print_number("ssim", r->ssim);
    write_regions(stdout, r);
    printf(", \"moves\": [");
    for (int i = 0; i < r->move_count; i++) {
        const gf_move *move = &r->moves[i];
        printf("%s{\"lines\": \"%s\", \"from\": %d, \"count\": %d, \"by\": %d}", i ? ", " : "",
               move->columns ? "columns" : "rows", move->from, move->count, move->by);
    }
    putchar(']');
    if (gf_has_frames(r))
        print_frames(&r->frames);
    if (r->band_count > 0)
        print_bands(r);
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
