#include "workflows/regress/gallery.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/hash.h"
#include "engine/session/run_job.h"
#include "io/fs/input.h"
#include "io/fs/tree.h"
#include "workflows/compare/save.h"
#include "workflows/compare/thumbnail.h"
#include "workflows/regress/files.h"

enum { HASH_DIGITS = 16, MARK_WITHIN = 1024 };

const char *const gf_side_names[GF_SIDES] = {"baseline", "actual"};

const char *gf_picture_path(gf_path *path, const char *report, const gf_case *c, const char *role)
{
    char name[80];
    snprintf(name, sizeof name, GF_PICTURES_DIRECTORY "/%0*" PRIx64 "-%s.png", HASH_DIGITS,
             gf_hash_text(c->path), role);
    return gf_join(path, report, name);
}

static bool is_picture_name(const char *name)
{
    static const char *const endings[] = {"-baseline.png", "-actual.png", "-diff.png",
                                          "-thumbnail.png"};
    if (strspn(name, "0123456789abcdef") != HASH_DIGITS)
        return false;
    for (int i = 0; i < GF_COUNT(endings); i++)
        if (strcmp(name + HASH_DIGITS, endings[i]) == 0)
            return true;
    return false;
}

static bool remove_pictures(const char *path, gf_error *err)
{
    DIR *directory = opendir(path);
    if (!directory)
        return gf_fail_errno(err, path);
    bool ok = true;
    for (const struct dirent *item; ok && (item = readdir(directory));)
        if (is_picture_name(item->d_name) || gf_is_draft_name(item->d_name, NULL))
            ok = unlinkat(dirfd(directory), item->d_name, 0) == 0 ||
                 gf_fail(err, "%s%s: %m", path, item->d_name);
    closedir(directory);
    return ok;
}

static bool is_our_page(const char *path)
{
    gf_error ignored;
    gf_input in;
    const bool ours =
        gf_input_open(&in, path, &ignored) && gf_input_fill(&in, MARK_WITHIN, &ignored) &&
        memmem(in.next, GF_MIN(in.available, MARK_WITHIN), GF_REPORT_MARK, strlen(GF_REPORT_MARK));
    gf_input_close(&in);
    return ours;
}

/* It goes first, so that a run which fails leaves no old results to be taken for its own. */
static bool remove_page(const char *path, gf_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || gf_fail_errno(err, path);
    if (!S_ISREG(status.st_mode) || !is_our_page(path))
        return gf_fail(err, "%s is not a report of gpufilter's, so it is not replaced", path);
    return unlink(path) == 0 || gf_fail_errno(err, path);
}

bool gf_gallery_open(const char *report, gf_error *err)
{
    gf_path path;
    if (!remove_page(gf_join(&path, report, GF_REPORT_PAGE), err))
        return false;
    gf_join(&path, report, GF_PICTURES_DIRECTORY "/");
    return gf_make_directories(path.text, path.text + 1, true, err) &&
           remove_pictures(path.text, err);
}

/* Without metadata, so that no tag turns the picture away from its boxes. */
static bool convert(gf_context *context, const char *text, const char *from, const char *to,
                    const gf_input_options *reading, gf_error *err)
{
    gf_chain chain = {0};
    gf_job job = {.chain = &chain,
                  .input = from,
                  .output = to,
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
static content content_of(const char *path, const gf_read_options *options)
{
    gf_error ignored;
    gf_reader *reader = gf_reader_open(path, options, &ignored);
    if (!reader)
        return OTHER;
    const gf_file_info *info = gf_reader_info(reader);
    const bool plain = strcmp(info->format, "png") == 0 && info->orientation == 1 &&
                       info->frames == 1 && !options->channels && !options->indices;
    const content found = plain ? PLAIN_PNG : info->shape.depth == GF_F32 ? FLOATS : OTHER;
    gf_reader_close(reader);
    return found;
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
    gf_picture_path(&to, suite->report, c, gf_side_names[side]);
    const gf_input_options reading = reading_for(suite, c);
    const content found = content_of(from.text, &reading.read);
    if (found !=
        PLAIN_PNG) /* floats far outside 0 to 1, such as heights, are refused as they are */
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
    gf_picture_path(&from, suite->report, c, gf_side_names[c->present[GF_ACTUAL]]);
    gf_picture_path(&to, suite->report, c, "thumbnail");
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

bool gf_gallery_add(gf_context *context, const gf_suite *suite, const gf_case *c, gf_error *err)
{
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (c->shapes[side].width > 0 && !add_side(context, suite, c, side, err))
            return false;
    return c->comparison || add_thumbnail(context, suite, c, err);
}
