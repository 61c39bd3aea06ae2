#include "engine/chain/synonyms.h"

#include <strings.h>

typedef struct synonyms {
    const char *ours;
    const char *theirs[6];
} synonyms;

static const synonyms operations[] = {
    {"gaussian", {"blur", "gaussblur", "gaussian-blur", "gblur", "smooth"}},
    {"gray", {"grayscale", "greyscale", "grey", "desaturate"}},
    {"invert", {"negate", "negative"}},
    {"blend", {"composite", "composite2", "overlay", "watermark", "insert"}},
    {"resize", {"scale", "resample", "shrink", "reduce", "zoom"}},
    {"thumbnail", {"vipsthumbnail"}},
    {"flip --axis horizontal", {"flop", "mirror"}},
    {"rotate", {"rot"}},
    {"crop", {"extract_area", "shave"}},
    {"pad", {"extent", "border", "embed", "letterbox"}},
    {"trim", {"find_trim", "autocrop"}},
    {"warp", {"affine", "distort", "perspective"}},
    {"adjust", {"modulate", "brightness", "contrast", "saturation", "hue"}},
    {"levels", {"gamma"}},
    {"normalize", {"auto-level", "contrast-stretch"}},
    {"equalize", {"hist_equal"}},
    {"threshold", {"binarize", "binarise", "monochrome"}},
    {"sharpen", {"unsharp"}},
    {"sobel", {"edge", "edges"}},
    {"median", {"despeckle", "denoise"}},
    {"colormap", {"falsecolour", "falsecolor", "clut"}},
    {"label", {"connected-components", "labelregions"}},
    {"text", {"annotate", "caption", "drawtext"}},
    {"convert", {"copy", "cast", "flatten", "magick"}},
    {"tee", {"write", "save"}},
    {"expr", {"fx", "evaluate"}},
};

static const synonyms commands[] = {
    {"info", {"identify", "vipsheader", "header"}},
    {"diff", {"compare"}},
    {"batch", {"mogrify"}},
    {"montage", {"append", "arrayjoin", "collage", "concat", "grid"}},
    {"split", {"dzsave", "tile", "tiles", "slice"}},
    {"stats", {"histogram", "avg", "mean"}},
};

static void look_up(gf_suggestion *suggestion, const synonyms *table, int count)
{
    const char *word = suggestion->word + (suggestion->word[0] == '-');
    for (int i = 0; i < count; i++)
        for (const char *const *name = table[i].theirs; *name; name++)
            if (strcasecmp(word, *name) == 0)
                suggestion->best = table[i].ours;
}

void gf_suggest_synonym(gf_suggestion *suggestion, bool commands_too)
{
    look_up(suggestion, operations, GF_COUNT(operations));
    if (commands_too)
        look_up(suggestion, commands, GF_COUNT(commands));
}
