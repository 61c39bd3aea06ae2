/* Results in words and in JSON. */
#include <inttypes.h>
#include <math.h>

#include "tools/suite/reports.h"
#include "tools/text.h"
#include "workflows/regress/gallery.h"

const char *const verdict_names[GF_VERDICTS] = {"same", "changed", "added", "missing", "error"};

static void add_comparison(sentence *s, const gf_comparison *r)
{
    if (r->diff_pixels == 0)
        add_words(s, "no pixel differs (%s)", r->metric);
    else
        add_words(s, "%" PRId64 " %s (%.3g%%, %s)", r->diff_pixels,
                  r->diff_pixels == 1 ? "pixel differs" : "pixels differ",
                  100.0 * (double)r->diff_pixels / (double)r->compared_pixels, r->metric);
    const gf_frame_results *frames = &r->frames;
    if (frames->counts[0] != frames->counts[1])
        add_words(s, "; the number of frames was %" PRId64 " and is %" PRId64, frames->counts[0],
                  frames->counts[1]);
    if (gf_has_frames(r) && frames->failed > 0)
        add_words(s, "; %s", describe_frames(r).text);
    if (r->band_count > 0)
        add_words(s, "; %s", describe_bands(r, gf_side_names).text);
    if (gf_sizes_differ(r) && gf_both_shown(r))
        add_words(s, "; the size was %dx%d and is %dx%d%s", r->a.width, r->a.height, r->b.width,
                  r->b.height, r->overlap_only ? ", which is allowed" : "");
    for (int i = 0; i < r->move_count; i++) {
        char move[80];
        gf_describe_move(&r->moves[i], move, sizeof move);
        add_words(s, "; %s", move);
    }
    if (isfinite(r->psnr))
        add_words(s, "; PSNR %.2f dB", r->psnr);
    if (!isnan(r->ssim))
        add_words(s, "; SSIM %.6f", r->ssim);
}

sentence describe_case(const gf_case *c)
{
    sentence s = {""};
    const gf_shape *shape = &c->shapes[c->present[GF_ACTUAL]];
    if (c->error)
        add_words(&s, "%s", c->error);
    else if (c->comparison)
        add_comparison(&s, c->comparison);
    else if (shape->width == 0) /* it was skipped, and so not read */
        add_words(&s, "there is no actual image");
    else
        add_words(&s, "%dx%d, with no %s", shape->width, shape->height,
                  c->verdict == GF_ADDED ? "baseline" : "actual image");
    return s;
}

sentence describe_results(const results *r)
{
    const gf_suite *suite = r->suite;
    const int failures = gf_count_failed(suite), skipped = gf_count_skipped(suite);
    const int total = suite->count - skipped;
    sentence s = {""};
    if (failures > 0)
        add_words(&s, "%d of ", failures);
    add_words(&s, "%d image%s %s", total, total == 1 ? "" : "s",
              failures == 0 ? "passed"
              : r->updated  ? "accepted"
                            : "failed");
    const char *separator = ":";
    for (gf_verdict v = GF_CHANGED; v < GF_VERDICTS; v++) {
        if (suite->verdicts[v] > 0 && !(v == GF_MISSING && skipped)) {
            add_words(&s, "%s %d %s%s", separator, suite->verdicts[v], verdict_names[v],
                      v == GF_UNJUDGED && suite->verdicts[v] > 1 ? "s" : "");
            separator = ",";
        }
    }
    if (skipped > 0)
        add_words(&s, "; %d missing, %s", skipped,
                  suite->updating ? "kept without --prune" : "not compared");
    return s;
}

void write_listing(FILE *file, const results *r)
{
    static const char *const deeds[GF_VERDICTS] = {NULL, "updated", "added", "removed", "updated"};
    const gf_suite *suite = r->suite;
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++) {
        if (!gf_case_failed(suite, c) || (c->error && !r->updated))
            continue;
        fprintf(file, "%-8s ", (r->updated ? deeds : verdict_names)[c->verdict]);
        print_plain(file, c->path);
        if (c->present[GF_BASELINE] && c->present[GF_ACTUAL]) {
            fputs(": ", file);
            print_plain(file, describe_case(c).text);
        }
        fputc('\n', file);
    }
    if (suite->verdicts[GF_SAME] < suite->count)
        fprintf(file, "%s\n", describe_results(r).text);
}

static void write_case(json *out, const gf_suite *suite, const gf_case *c)
{
    json_object(out, NULL);
    json_string(out, "path", c->path);
    json_string(out, "status", verdict_names[c->verdict]);
    json_string(out, "error", c->error);
    if (gf_case_skipped(suite, c))
        json_bool(out, "skipped", true);
    gf_accept_line line;
    if (gf_case_reviewable(suite, c))
        json_string(out, "fingerprint",
                    gf_format_accepted(&line, (gf_accepted){"", c->fingerprint}));
    if (c->comparison)
        write_comparison(out, c->comparison);
    json_end_object(out);
}

void print_results_json(const results *r)
{
    const gf_suite *suite = r->suite;
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_bool(&out, "same", gf_count_failed(suite) == 0);
    json_bool(&out, "updated", r->updated);
    json_object(&out, "counts");
    for (gf_verdict v = 0; v < GF_VERDICTS; v++)
        json_integer(&out, verdict_names[v], suite->verdicts[v]);
    json_end_object(&out);
    json_array(&out, "images");
    for (int i = 0; i < suite->count; i++) {
        out.new_line = true;
        write_case(&out, suite, &suite->cases[i]);
    }
    out.new_line = true;
    json_end_array(&out);
    json_end_object(&out);
}
