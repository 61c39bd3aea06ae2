#include "io/tiff/stack.h"

#include <stdlib.h>
#include <string.h>

#include "io/failure.h"

/* The samples in the array that a description such as {"shape": [3, 8, 8]} gives, or 0. */
static double samples_in_shape(const char *text)
{
    static const char key[] = "\"shape\": [";
    const char *at = strstr(text, key);
    if (!at)
        return 0;
    double samples = 1;
    char *end;
    for (at += strlen(key);; at = end + 1) {
        samples *= (double)strtoull(at, &end, 10);
        if (*end != ',')
            return samples;
    }
}

static double described_frames(const gf_tiff *tiff)
{
    static const char images[] = "\nimages=";
    const char *text;
    if (!tiff->lib->TIFFGetField(tiff->file, TIFFTAG_IMAGEDESCRIPTION, &text))
        return 0;
    const char *count = strncmp(text, "ImageJ=", 7) == 0 ? strstr(text, images) : NULL;
    if (count)
        return (double)strtoull(count + strlen(images), NULL, 10);
    return strstr(text, "\"truncated\": true")
               ? samples_in_shape(text) / gf_tiff_long(tiff, TIFFTAG_IMAGEWIDTH) /
                     gf_tiff_long(tiff, TIFFTAG_IMAGELENGTH) /
                     gf_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1)
               : 0;
}

/* False unless the strips are uncompressed and follow one another, after the directory. */
static bool find_pixels(const gf_tiff *tiff, gf_tiff_shift *shift)
{
    const gf_libtiff *lib = tiff->lib;
    if (lib->TIFFIsTiled(tiff->file) ||
        gf_tiff_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE)
        return false;
    shift->start = shift->end = lib->TIFFGetStrileOffset(tiff->file, 0);
    for (uint32_t i = 0; i < lib->TIFFNumberOfStrips(tiff->file); i++) {
        if (lib->TIFFGetStrileOffset(tiff->file, i) != shift->end)
            return false;
        shift->end += lib->TIFFGetStrileByteCount(tiff->file, i);
    }
    return lib->TIFFCurrentDirOffset(tiff->file) < shift->start && shift->start < shift->end;
}

bool gf_tiff_find_stack(const gf_tiff *tiff, int frame, int *frames, gf_tiff_shift *shift,
                        gf_error *err)
{
    const double described = described_frames(tiff);
    gf_tiff_shift first = {0};
    if (!(described >= 2) || !find_pixels(tiff, &first) || first.end > tiff->source->size)
        return true;
    const uint64_t size = first.end - first.start;
    const uint64_t present = (tiff->source->size - first.start) / size;
    if (present < 2) /* a page that was taken from a stack, description and all */
        return true;
    if ((double)present < described)
        return gf_fail_cut_off(err);
    *frames = described < INT32_MAX ? (int)described : INT32_MAX;
    *shift = (gf_tiff_shift){first.start, first.end, frame < *frames ? frame * size : 0};
    return true;
}
