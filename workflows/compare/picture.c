#include "workflows/compare/picture.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/text.h"
#include "filters/compare/picture.h"
#include "io/contents.h"
#include "io/fs/tree.h"
#include "workflows/compare/save.h"
#include "workflows/compare/thumbnail.h"

typedef struct signature {
    char xmp[400];
} signature;

/* Later releases must know it too. An editor rewrites the packet, and a crop changes the size. */
static signature signature_for(gf_shape shape)
{
    signature s;
    snprintf(s.xmp, sizeof s.xmp,
             "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">"
             "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
             "<rdf:Description rdf:about=\"\" xmlns:xmp=\"http://ns.adobe.com/xap/1.0/\""
             " xmp:CreatorTool=\"gpufilter diff\" xmp:Label=\"%dx%d\"/></rdf:RDF></x:xmpmeta>",
             shape.width, shape.height);
    return s;
}

/* Only a regular file is replaced. Anything else is written to, or fails then. */
static bool has_content(const char *path)
{
    struct stat file;
    return !gf_is_standard(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           file.st_size > 0;
}

/* False only for want of memory: a file that cannot be read is not signed. */
static bool find_signature(const char *path, bool *found, gf_error *err)
{
    const gf_read_options options = {.max_pixels = INT64_MAX, .threads = 1, .header_only = true};
    gf_error cause = {0};
    gf_reader *reader = gf_reader_open(path, &options, &cause);
    *found = false;
    if (!reader) {
        if (cause.kind == GF_NO_MEMORY)
            *err = cause;
        return cause.kind != GF_NO_MEMORY;
    }
    const gf_buffer *xmp = &gf_reader_info(reader)->metadata.xmp;
    const signature s = signature_for(gf_reader_info(reader)->shape);
    *found = xmp->size == strlen(s.xmp) && memcmp(xmp->data, s.xmp, xmp->size) == 0;
    gf_reader_close(reader);
    return true;
}

static bool can_be_signed(const gf_format *format)
{
    return gf_has_part(gf_storable_parts(format, &(gf_write_options){0}), GF_PART_XMP);
}

bool gf_check_picture(const gf_compare_job *job, gf_error *err)
{
    const char *inputs[] = {job->a, job->b, job->options->mask};
    for (int i = 0; i < GF_COUNT(inputs); i++)
        if (gf_same_file(inputs[i], job->picture))
            return gf_fail(err, "%s: the diff image would replace an input", job->picture);
    const gf_format *format = gf_output_format(job->picture, job->format, err);
    if (!format || job->overwrite || !can_be_signed(format) || !has_content(job->picture))
        return format != NULL;
    bool ours;
    return find_signature(job->picture, &ours, err) &&
           (ours ||
            gf_fail(err, "%s: it is not a diff image of gpufilter's; --overwrite replaces it",
                    job->picture));
}

static bool encode(gf_context *context, const gf_compare_job *job, gf_plan *plan, gf_times *times,
                   gf_error *err)
{
    const gf_format *format = gf_output_format(job->picture, job->format, err);
    if (!format)
        return false;
    signature s = signature_for(plan->shape);
    gf_write_options options = job->writing;
    if (can_be_signed(format)) {
        /* Without its signature, the next run would refuse the file. OpenCV writes no XMP. */
        options.strip = options.opencv = false;
        options.metadata.xmp = (gf_buffer){.data = (uint8_t *)s.xmp, .size = strlen(s.xmp)};
    }
    return gf_save_plan(context, plan, (gf_source){0}, job->picture, format, &options, times, err);
}

/* Drawing a part again is quicker than decoding the picture. */
static bool add_thumbnail(gf_context *context, const gf_picture_args *args,
                          const gf_comparison *result, const char *path, gf_error *err)
{
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = gf_plan_picture(&plan, args, err) &&
                    gf_write_thumbnail(context, &plan, (gf_source){0}, result->regions,
                                       result->region_count, path, err);
    gf_plan_free(&plan);
    return ok;
}

bool gf_write_picture(gf_context *context, const gf_compare_job *job, const gf_pair *pair,
                      const gf_view *marks, gf_comparison *result, gf_error *err)
{
    gf_area regions[GF_MAX_CHANGES];
    for (int i = 0; i < result->region_count; i++)
        regions[i] = result->regions[i].area;
    const gf_picture_args args = {pair->a, pair->b, *marks, regions, result->region_count};
    gf_plan plan = gf_plan_start((gf_shape){0});
    const bool ok = gf_plan_picture(&plan, &args, err) &&
                    encode(context, job, &plan, &result->usage.times, err);
    gf_plan_free(&plan);
    return ok && (!job->thumbnail || add_thumbnail(context, &args, result, job->thumbnail, err));
}

/* A link was followed in writing, so it is what the link leads to that is ours. */
bool gf_remove_picture(const char *path, gf_error *err)
{
    bool ours = false;
    if (has_content(path) && !find_signature(path, &ours, err))
        return false;
    if (!ours)
        return true;
    char *target = realpath(path, NULL);
    const bool ok = (target && unlink(target) == 0) || errno == ENOENT ||
                    gf_fail(err, "%s: the old diff image cannot be removed: %m", path);
    free(target);
    return ok;
}
