#include "workflows/regress/gallery.h"

#include <unistd.h>

#include "engine/session/run_job.h"
#include "workflows/compare/save.h"
#include "workflows/compare/thumbnail.h"
#include "workflows/regress/files.h"

const char *const gf_side_names[GF_SIDES] = {"baseline", "actual"};

const char *gf_gallery_draft(gf_path *path, const gf_suite *suite, const gf_case *c, gf_role role)
{
    return suite->report ? gf_report_draft(path, suite->report, (int)(c - suite->cases), role)
                         : NULL;
}

/* Without metadata, so that no tag turns the picture away from its boxes. */
static bool convert(gf_context *context, const char *text, const char *from, const char *to,
                    const gf_input_options *reading, gf_error *err)
{
    gf_chain chain = {0};
    gf_job job = {.chain = &chain,
                  .input = from,
                  .output = to,
                  .format = "png",
                  .reading = *reading,
                  .writing = gf_picture_options(context),
                  .device.kind = GF_CPU};
    job.writing.strip = true;
    const bool ok = (!text || gf_chain_parse(&chain, text, err)) &&
                    gf_run_job(context, &job, &(gf_report){0}, err);
    gf_chain_free(&chain);
    return ok;
}

typedef enum content { PLAIN_PNG, FLOATS, OTHER } content;

/* Of a plain PNG, a browser would show just the pixels that were compared. */
static bool find_content(const char *path, const gf_read_options *options, content *found,
                         gf_error *err)
{
    gf_reader *reader = gf_reader_open(path, options, err);
    if (!reader)
        return false;
    const gf_file_info *info = gf_reader_info(reader);
    const bool plain = strcmp(info->format, "png") == 0 && info->orientation == 1 &&
                       info->frames == 1 && !options->channels && !options->indices;
    *found = plain ? PLAIN_PNG : info->shape.depth == GF_F32 ? FLOATS : OTHER;
    gf_reader_close(reader);
    return true;
}

/* For the frame that the diff picture shows, and without warnings of the others. */
static gf_input_options reading_for(const gf_suite *suite, const gf_case *c)
{
    gf_input_options reading = suite->reading;
    if (c->comparison && !reading.read.frame_given)
        reading.read.frame = (int)c->comparison->frames.shown;
    reading.read.frame_given = true;
    reading.read.warn = NULL;
    return reading;
}

static bool add_side(gf_context *context, const gf_suite *suite, const gf_case *c, gf_side side,
                     gf_error *err)
{
    gf_path from, to;
    gf_join(&from, suite->trees[side], c->path);
    gf_gallery_draft(&to, suite, c, (gf_role)side);
    const gf_input_options reading = reading_for(suite, c);
    content found;
    if (!find_content(from.text, &reading.read, &found, err))
        return false;
    /* Floats far outside 0 to 1, such as heights, are refused as they are. */
    if (found != PLAIN_PNG)
        return convert(context, NULL, from.text, to.text, &reading, err) ||
               (found == FLOATS &&
                convert(context, "normalize", from.text, to.text, &reading, err));
    gf_output out;
    const bool ok = gf_start_copy(&out, from.text, to.text, GF_DRAFT_UNNAMED, err) &&
                    (gf_output_commit(&out, false, err) || gf_fail_in(err, "%s", to.text));
    gf_output_close(&out);
    return ok;
}

static bool add_thumbnail(gf_context *context, const gf_suite *suite, const gf_case *c,
                          gf_error *err)
{
    gf_path from, to;
    gf_gallery_draft(&from, suite, c,
                     c->present[GF_ACTUAL] ? GF_ACTUAL_PICTURE : GF_BASELINE_PICTURE);
    gf_gallery_draft(&to, suite, c, GF_THUMBNAIL);
    const gf_read_options *given = &suite->reading.read;
    const gf_input_options reading = {
        .read = {.max_pixels = given->max_pixels, .threads = given->threads}};
    gf_reader *reader = gf_reader_open(from.text, &reading.read, err);
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok =
        reader && gf_plan_file(&plan, reader, &(gf_chain){0}, &reading, err) &&
        gf_write_thumbnail(context, &plan, (gf_source){.reader = reader}, NULL, 0, to.text, err);
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

static bool keep_drafts(const gf_suite *suite, gf_case *c, gf_error *err)
{
    gf_path draft;
    for (gf_role role = 0; role < GF_PICTURE_ROLES; role++)
        if (access(gf_gallery_draft(&draft, suite, c, role), F_OK) == 0 &&
            !gf_report_keep(suite->report, draft.text, role, &c->pictures[role], err))
            return false;
    return true;
}

bool gf_gallery_add(gf_context *context, const gf_suite *suite, gf_case *c, gf_error *err)
{
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (c->shapes[side].width > 0 && !add_side(context, suite, c, side, err))
            return false;
    return (c->comparison || add_thumbnail(context, suite, c, err)) && keep_drafts(suite, c, err);
}

void gf_gallery_discard(const gf_suite *suite, const gf_case *c)
{
    gf_path draft;
    for (gf_role role = 0; suite->report && role < GF_PICTURE_ROLES; role++)
        unlink(gf_gallery_draft(&draft, suite, c, role));
}
