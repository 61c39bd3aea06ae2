#include "engine/chain/writing.h"

const gf_param gf_writing_params[] = {
    [GF_WRITE_FORMAT] = {"format", GF_PARAM_TEXT, "NAME",
                         .help = "The output's format, if not that of its extension (png for -)."},
    [GF_WRITE_QUALITY] = {"quality", GF_PARAM_INTEGER, "N", "For JPEG and WebP.", "90", .min = 1,
                          .max = 100},
    [GF_WRITE_SUBSAMPLING] = {"subsampling", GF_PARAM_CHOICE, "J:a:b",
                              .help = "JPEG's chroma resolution.", .fallback = "4:2:0",
                              .choices = (const char *const[]){"4:2:0", "4:2:2", "4:4:4", NULL}},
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

bool gf_check_writing(const gf_options *options, gf_error *err)
{
    return !options->values[GF_WRITE_KEEP].given || !options->values[GF_WRITE_STRIP].given ||
           gf_fail(err, "--strip and --keep contradict each other");
}
