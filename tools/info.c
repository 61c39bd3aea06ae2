#include <limits.h>
#include <math.h>

#include "core/text.h"
#include "io/check.h"
#include "io/colour/profile.h"
#include "io/colour/stated.h"
#include "io/contents.h"
#include "tools/command.h"
#include "tools/json.h"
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
    gf_buffer stated = {0};
    if (gf_states_primaries(&info->chromaticities))
        icc = &stated;
    const bool ok =
        (icc != &stated || gf_profile_of_primaries(&stated, &info->chromaticities, true, 3, err)) &&
        gf_profile_name(icc, d->profile, sizeof d->profile, err);
    d->has_profile = icc->size > 0;
    gf_buffer_free(&stated);
    return ok || gf_fail_in(err, "%s", info->name);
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
static gf_part_set other_parts(const description *d)
{
    const gf_part_set others =
        GF_PART(GAIN_MAP) | GF_PART(OTHER) | GF_PART(OTHER_METADATA) | GF_PART(PNG_CHUNKS) |
        GF_PART(JPEG_SEGMENTS) | (d->info->cmyk ? 0 : GF_PART(COLOUR_MODEL)) |
        (d->info->sample_type == GF_SAMPLES_AS_HELD ? GF_PART(SAMPLE_TYPE) : 0);
    return d->contents.parts & others;
}

static const char *sample_type(const description *d)
{
    return gf_stored_type_name(d->info->sample_type, d->shape.depth);
}

static void write_contents(json *out, const description *d)
{
    const gf_file_info *info = d->info;
    if (info->palette.count > 0)
        json_integer(out, "palette", info->palette.count);
    if (info->sample_type != GF_SAMPLES_AS_HELD)
        json_string(out, "sample_type", sample_type(d));
    if (info->linear)
        json_bool(out, "linear", true);
    if (info->bands > 0) {
        json_integer(out, "bands", info->bands);
        json_array(out, "band_names");
        for (int band = 0; band < info->bands; band++)
            json_string(out, NULL, gf_reader_band_name(d->reader, band));
        json_end_array(out);
    }
    if (d->contents.appended_bytes > 0) {
        json_integer(out, "appended_bytes", (int64_t)d->contents.appended_bytes);
        json_integer(out, "appended_images", d->contents.appended_images);
    }
    if (other_parts(d)) {
        json_array(out, "other");
        for (gf_part part = 0; part < GF_PART_COUNT; part++)
            if (gf_has_part(other_parts(d), part))
                json_string(out, NULL, d->contents.names[part]);
        json_end_array(out);
    }
}

/* The keys after the orientation appear only if the file has what they describe. */
static void print_object(const description *d)
{
    const gf_file_info *info = d->info;
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_string(&out, "file", d->path);
    json_string(&out, "format", info->format);
    json_integer(&out, "width", d->shape.width);
    json_integer(&out, "height", d->shape.height);
    json_string(&out, "layout", gf_layout_names[d->shape.layout]);
    json_integer(&out, "depth", 8 * gf_sample_bytes(d->shape.depth));
    json_integer(&out, "orientation", info->orientation);
    if (info->frames > 1)
        json_integer(&out, "frames", info->frames);
    if (info->cmyk)
        json_bool(&out, "cmyk", true);
    if (d->has_profile)
        json_string(&out, "profile", d->profile);
    for (int i = 0; i < GF_COUNT(flags); i++)
        if (gf_has_part(d->contents.parts, flags[i].part))
            json_bool(&out, flags[i].key, true);
    if (d->dpi.x > 0) {
        json_array(&out, "dpi");
        json_number(&out, NULL, d->dpi.x, 10);
        json_number(&out, NULL, d->dpi.y, 10);
        json_end_array(&out);
    }
    write_contents(&out, d);
    json_end_object(&out);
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
    else if (gf_has_part(d->contents.parts, GF_PART_APPENDED))
        print_item(d->contents.names[GF_PART_APPENDED]);
    for (gf_part part = 0; part < GF_PART_COUNT; part++)
        if (gf_has_part(other_parts(d), part))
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
    .goes_on = true,
    .run = info,
};
