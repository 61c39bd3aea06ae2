#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "core/text.h"
#include "io/check.h"
#include "io/colour/profile.h"
#include "io/contents.h"
#include "tools/command.h"
#include "tools/text.h"
#include "workflows/compare/check.h"

typedef struct description {
    const char *path;
    const gf_reader *reader;
    const gf_file_info *info;
    gf_shape shape; /* upright */
    gf_resolution dpi;
    gf_contents contents;
    bool has_profile;
    char profile[256];
} description;

static bool name_profile(description *d, gf_error *err)
{
    const gf_file_info *info = d->info;
    const gf_buffer *icc = info->cmyk ? &info->ink_profile : &info->metadata.icc;
    d->has_profile = icc->size > 0;
    return gf_profile_name(icc, d->profile, sizeof d->profile, err) ||
           gf_fail_in(err, "%s", info->name);
}

/* Upright, and to a tenth, since PNG can only come near a round number. Zero without a unit. */
static gf_resolution in_dpi(gf_resolution r, bool transposed)
{
    const double tenths = r.unit == GF_INCH ? 10 : r.unit == GF_CENTIMETRE ? 25.4 : 0;
    const double x = round(r.x * tenths) / 10, y = round(r.y * tenths) / 10;
    return (gf_resolution){transposed ? y : x, transposed ? x : y, GF_INCH};
}

/* Parts that are only there or not, with their JSON keys. */
static const struct {
    gf_part part;
    const char *key, *title;
} flags[] = {
    {GF_PART_EXIF, "exif", "EXIF"},
    {GF_PART_XMP, "xmp", "XMP"},
    {GF_PART_IPTC, "iptc", "IPTC"},
    {GF_PART_GEOTIFF, "geotiff", "GeoTIFF"},
};

/* Parts that are shown as their reader names them. */
static bool is_other(const description *d, gf_part part)
{
    const gf_part_set others =
        GF_PART(OTHER) | GF_PART(OTHER_METADATA) | GF_PART(PNG_CHUNKS) | GF_PART(JPEG_SEGMENTS) |
        (d->info->cmyk ? 0 : GF_PART(COLOUR_MODEL)) |
        (d->info->sample_type == GF_SAMPLES_AS_HELD ? GF_PART(SAMPLE_TYPE) : 0);
    return gf_has_part(d->contents.parts & others, part);
}

static const char *sample_type(const description *d)
{
    return gf_stored_type_name(d->info->sample_type, d->shape.depth);
}

static void print_json_contents(const description *d)
{
    const gf_file_info *info = d->info;
    if (info->palette.count > 0)
        printf(", \"palette\": %d", info->palette.count);
    if (info->sample_type != GF_SAMPLES_AS_HELD)
        printf(", \"sample_type\": \"%s\"", sample_type(d));
    if (info->linear)
        printf(", \"linear\": true");
    if (info->bands > 0)
        printf(", \"bands\": %d", info->bands);
    for (int band = 0; band < info->bands; band++) {
        printf(band ? ", " : ", \"band_names\": [");
        print_json(gf_reader_band_name(d->reader, band));
        printf(band + 1 < info->bands ? "" : "]");
    }
    if (d->contents.appended_bytes > 0)
        printf(", \"appended_bytes\": %" PRIu64 ", \"appended_images\": %d",
               d->contents.appended_bytes, d->contents.appended_images);
    int others = 0;
    for (gf_part part = 0; part < GF_PART_COUNT; part++) {
        if (is_other(d, part)) {
            printf(others++ ? ", " : ", \"other\": [");
            print_json(d->contents.names[part]);
        }
    }
    printf("%s", others ? "]" : "");
}

/* The keys after the orientation appear only if the file has what they describe. */
static void print_object(const description *d)
{
    const gf_file_info *info = d->info;
    printf("{\"file\": ");
    print_json(d->path);
    printf(", \"format\": \"%s\", \"width\": %d, \"height\": %d, \"layout\": \"%s\", "
           "\"depth\": %s, \"orientation\": %d",
           info->format, d->shape.width, d->shape.height, gf_layout_names[d->shape.layout],
           gf_depth_names[d->shape.depth], info->orientation);
    if (info->frames > 1)
        printf(", \"frames\": %d", info->frames);
    if (info->cmyk)
        printf(", \"cmyk\": true");
    if (d->has_profile) {
        printf(", \"profile\": ");
        print_json(d->profile);
    }
    for (int i = 0; i < GF_COUNT(flags); i++)
        if (gf_has_part(d->contents.parts, flags[i].part))
            printf(", \"%s\": true", flags[i].key);
    if (d->dpi.x > 0)
        printf(", \"dpi\": [%.10g, %.10g]", d->dpi.x, d->dpi.y);
    print_json_contents(d);
    puts("}");
}

static void print_item(const char *text)
{
    printf(", ");
    print_plain(stdout, text);
}

static void print_bands(const description *d)
{
    printf(", %d bands", d->info->bands);
    int named = 0;
    for (int band = 0; band < d->info->bands; band++) {
        const char *name = gf_reader_band_name(d->reader, band);
        printf("%s", !*name ? "" : named++ ? " " : " (");
        print_plain(stdout, name);
    }
    printf("%s", named ? ")" : "");
}

static void print_contents(const description *d)
{
    const gf_file_info *info = d->info;
    if (info->palette.count > 0)
        printf(", a palette of %d", info->palette.count);
    if (info->sample_type != GF_SAMPLES_AS_HELD)
        printf(", stored as %s", sample_type(d));
    if (info->linear)
        printf(", linear");
    if (info->bands > 0)
        print_bands(d);
    if (d->contents.appended_bytes > 0 && d->contents.appended_images > 1)
        printf(", %d appended images", d->contents.appended_images);
    else if (d->contents.appended_bytes > 0)
        print_item(d->contents.names[GF_PART_APPENDED]);
    for (gf_part part = 0; part < GF_PART_COUNT; part++)
        if (is_other(d, part))
            print_item(d->contents.names[part]);
}

static void print_line(const description *d)
{
    const gf_file_info *info = d->info;
    print_plain(stdout, d->path);
    printf(": %s %s", info->format, describe_shape(d->shape).text);
    if (info->orientation > 1)
        printf(", orientation %d", info->orientation);
    if (info->frames > 1)
        printf(", %d frames", info->frames);
    if (info->cmyk)
        printf(", from CMYK");
    if (d->has_profile) {
        printf(", profile '");
        print_plain(stdout, d->profile);
        putchar('\'');
    }
    for (int i = 0; i < GF_COUNT(flags); i++)
        if (gf_has_part(d->contents.parts, flags[i].part))
            print_item(flags[i].title);
    if (d->dpi.x != d->dpi.y)
        printf(", %.10gx%.10g dpi", d->dpi.x, d->dpi.y);
    else if (d->dpi.x > 0)
        printf(", %.10g dpi", d->dpi.x);
    print_contents(d);
    putchar('\n');
}

/* A pipe can be read only once, so its check goes on from its header. */
static bool check_pipe(gf_reader *reader, const gf_read_options *options, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(reader);
    if ((info->frames > 1 && !options->frame_given) || (info->bands > 0 && !options->channels))
        return gf_fail(err, "%s: --check needs a file to go through several frames or bands",
                       info->name);
    bool more = true;
    while (more)
        if (!gf_reader_check(reader, err) || !gf_reader_next(reader, &more, err))
            return false;
    return true;
}

static bool check(const description *d, gf_reader *reader, const gf_input_options *options,
                  gf_error *err)
{
    if (gf_is_standard(d->path) || gf_reader_file(reader)->size == 0)
        return check_pipe(reader, &options->read, err);
    return gf_check_image(d->path, options, &(gf_shape){0}, err);
}

static bool describe_file(const invocation *call, const char *path, gf_error *err)
{
    const bool checks = call->groups[CHECKING].values[OPT_CHECK].given;
    gf_input_options options = input_options(call->groups, 1);
    options.read.header_only = !checks;
    options.read.warn = NULL;
    gf_reader *reader = gf_reader_open(path, &options.read, err);
    if (!reader)
        return false;
    gf_plan upright = gf_plan_start((gf_shape){0});
    description d = {path, reader, gf_reader_info(reader), .has_profile = false};
    const bool ok = gf_plan_file(&upright, reader, &(gf_chain){0}, &options, err) &&
                    name_profile(&d, err) && gf_reader_list_contents(reader, &d.contents, err) &&
                    (!checks || check(&d, reader, &options, err));
    if (ok) {
        d.shape = upright.shape;
        d.dpi = in_dpi(d.info->metadata.resolution, options.orient && d.info->orientation >= 5);
        (wants_json(call) ? print_object : print_line)(&d);
    }
    gf_plan_free(&upright);
    gf_reader_close(reader);
    return ok;
}

static int info(invocation *call, gf_error *err)
{
    (void)err;
    int status = EXIT_DONE;
    for (int i = 0; i < call->count; i++) {
        gf_error failure;
        if (!describe_file(call, call->arguments[i], &failure)) {
            say("%s", failure.text);
            status = EXIT_ERROR;
        }
    }
    return status;
}

const command info_command = {
    .name = "info",
    .arguments = "FILE...",
    .summary = "Show format, size, layout, depth and all else that a file holds",
    .details = "Prints a line, or a JSON object, for each file. The size is that of the upright "
               "image. A file that cannot be read does not stop the rest.",
    .example = "info in.png other.png --json",
    .groups = 1 << CHECKING | 1 << REPORTING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = INT_MAX,
    .run = info,
};
