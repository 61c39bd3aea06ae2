#include <limits.h>
#include <math.h>

#include "io/colour/profile.h"
#include "tools/command.h"
#include "tools/text.h"

typedef struct profile_name {
    bool present;
    char text[256];
} profile_name;

static bool name_profile(const gf_file_info *info, profile_name *name, gf_error *err)
{
    const gf_buffer *icc = info->cmyk ? &info->ink_profile : &info->metadata.icc;
    name->present = icc->size > 0;
    return gf_profile_name(icc, name->text, sizeof name->text, err) ||
           gf_fail_in(err, "%s", info->name);
}

/* Upright, and to a tenth, since PNG can only come near a round number. Zero without a unit. */
static gf_resolution in_dpi(gf_resolution r, bool transposed)
{
    const double tenths = r.unit == GF_INCH ? 10 : r.unit == GF_CENTIMETRE ? 25.4 : 0;
    const double x = round(r.x * tenths) / 10, y = round(r.y * tenths) / 10;
    return (gf_resolution){transposed ? y : x, transposed ? x : y, GF_INCH};
}

/* The keys after the orientation appear only if the file has what they describe. */
static void print_object(const char *path, const gf_file_info *info, gf_shape shape,
                         gf_resolution dpi, const profile_name *profile)
{
    printf("{\"file\": ");
    print_json(path);
    printf(", \"format\": \"%s\", \"width\": %d, \"height\": %d, \"layout\": \"%s\", "
           "\"depth\": %s, \"orientation\": %d",
           info->format, shape.width, shape.height, gf_layout_names[shape.layout],
           gf_depth_names[shape.depth], info->orientation);
    if (info->frames > 1)
        printf(", \"frames\": %d", info->frames);
    if (info->cmyk)
        printf(", \"cmyk\": true");
    if (profile->present) {
        printf(", \"profile\": ");
        print_json(profile->text);
    }
    printf("%s%s", info->metadata.exif.size ? ", \"exif\": true" : "",
           info->metadata.xmp.size ? ", \"xmp\": true" : "");
    if (dpi.x > 0)
        printf(", \"dpi\": [%.10g, %.10g]", dpi.x, dpi.y);
    puts("}");
}

static void print_line(const char *path, const gf_file_info *info, gf_shape shape,
                       gf_resolution dpi, const profile_name *profile)
{
    print_plain(stdout, path);
    printf(": %s %s", info->format, describe_shape(shape).text);
    if (info->orientation > 1)
        printf(", orientation %d", info->orientation);
    if (info->frames > 1)
        printf(", %d frames", info->frames);
    if (info->cmyk)
        printf(", from CMYK");
    if (profile->present) {
        printf(", profile '");
        print_plain(stdout, profile->text);
        putchar('\'');
    }
    printf("%s%s", info->metadata.exif.size ? ", EXIF" : "",
           info->metadata.xmp.size ? ", XMP" : "");
    if (dpi.x != dpi.y)
        printf(", %.10gx%.10g dpi", dpi.x, dpi.y);
    else if (dpi.x > 0)
        printf(", %.10g dpi", dpi.x);
    putchar('\n');
}

static bool describe_file(const invocation *call, const char *path, gf_error *err)
{
    gf_input_options options = input_options(call->groups, 1);
    options.read.header_only = true;
    gf_reader *reader = gf_reader_open(path, &options.read, err);
    gf_plan upright = gf_plan_start((gf_shape){0});
    profile_name profile;
    const bool ok = reader && gf_plan_file(&upright, reader, &(gf_chain){0}, &options, err) &&
                    name_profile(gf_reader_info(reader), &profile, err);
    if (ok) {
        const gf_file_info *info = gf_reader_info(reader);
        const gf_resolution dpi =
            in_dpi(info->metadata.resolution, options.orient && info->orientation >= 5);
        (wants_json(call) ? print_object : print_line)(path, info, upright.shape, dpi, &profile);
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
    .summary = "Show format, size, layout, depth and metadata",
    .details = "Prints a line, or a JSON object, for each file. The size is that of the upright "
               "image. A file that cannot be read does not stop the rest.",
    .example = "info in.png other.png --json",
    .groups = 1 << REPORTING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = INT_MAX,
    .run = info,
};
