#include "engine/chain/writing.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/scan.h"

const gf_param gf_writing_params[] = {
    [GF_WRITE_FORMAT] = {"format", GF_PARAM_TEXT, "NAME",
                         .help = "The output's format, if not that of its extension (png for -)."},
    [GF_WRITE_QUALITY] = {"quality", GF_PARAM_INTEGER, "N", "For JPEG, WebP and AVIF.", "90",
                          .min = 1, .max = 100},
    [GF_WRITE_MAX_BYTES] = {"max-bytes", GF_PARAM_TEXT, "SIZE",
                            .help = "Take the highest quality, up to any --quality, at which the "
                                    "file fits, such as 200k or 1.5M."},
    [GF_WRITE_SUBSAMPLING] = {"subsampling", GF_PARAM_CHOICE, "J:a:b",
                              .help = "JPEG's and AVIF's chroma resolution.", .fallback = "4:2:0",
                              .choices = (const char *const[]){"4:2:0", "4:2:2", "4:4:4", NULL}},
    [GF_WRITE_PROGRESSIVE] =
        {"progressive", GF_PARAM_FLAG,
         .help = "Write JPEG in several scans: the same pixels, usually in fewer bytes."},
    [GF_WRITE_OPTIMIZE] =
        {"optimize", GF_PARAM_FLAG,
         .help = "Make JPEG's Huffman tables for the image: the same pixels, in fewer bytes."},
    [GF_WRITE_COMPRESSION] = {"compression", GF_PARAM_INTEGER, "N",
                              "For PNG and TIFF; 1 is the fastest.", "1", .min = 0, .max = 9},
    [GF_WRITE_LOSSLESS] =
        {"lossless", GF_PARAM_FLAG,
         .help = "Lose nothing in writing, or fail. From JPEG to JPEG, flip, turn and "
                 "crop the coefficients."},
    [GF_WRITE_KEEP] =
        {"keep", GF_PARAM_CHOICE,
         .help = "Which metadata to write. safe leaves out places, serial numbers, makers' "
                 "notes and previews. A file that replaces its input keeps all.",
         .fallback = "safe", .choices = (const char *const[]){"safe", "all", "profile", NULL}},
    [GF_WRITE_STRIP] = {"strip", GF_PARAM_FLAG,
                        .help =
                            "Write no metadata. Colours become sRGB, since the profile goes too."},
    [GF_WRITE_BACKGROUND] =
        {"background", GF_PARAM_COLOR, "COLOUR",
         .help = "What alpha is flattened onto when it must go, and what new area is filled "
                 "with. Without it, new area is transparent in an image with alpha.",
         .fallback = "white"},
    [GF_WRITE_ALLOW_LOSS] = {"allow-loss", GF_PARAM_FLAG,
                             .help =
                                 "Replace an input even if some of what it holds cannot be kept."},
    {0},
};

/* A limit of 200k is met whichever kilobyte its author meant. */
uint64_t gf_max_bytes(const gf_options *options)
{
    static const char units[] = "KMG";
    const char *at = options->values[GF_WRITE_MAX_BYTES].text;
    double size;
    if (!at || !gf_scan_number(&at, &size))
        return 0;
    gf_scan_char(&at, ' ');
    const char *unit = *at ? strchr(units, toupper((unsigned char)*at)) : NULL;
    if (unit) {
        at++;
        size *= pow(gf_scan_char(&at, 'i') ? 1024 : 1000, (double)(unit - units + 1));
    }
    at += *at == 'B' || *at == 'b';
    return *at || size < 1 || size > 0x1p50 ? 0 : (uint64_t)(size + 1e-3);
}

bool gf_check_writing(const gf_options *options, gf_error *err)
{
    const gf_value *values = options->values, *limit = &values[GF_WRITE_MAX_BYTES];
    if (limit->given && !gf_max_bytes(options)) {
        gf_error_set(err,
                     "--max-bytes must be a size such as 50000, 200k, 64KiB or 1.5M, not '%.100s'",
                     limit->text);
        return gf_suspect_commas(err, limit->text);
    }
    if (limit->given && values[GF_WRITE_LOSSLESS].given)
        return gf_fail(err, "--max-bytes and --lossless contradict each other");
    return !values[GF_WRITE_KEEP].given || !values[GF_WRITE_STRIP].given ||
           gf_fail(err, "--strip and --keep contradict each other");
}
