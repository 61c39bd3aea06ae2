#include "io/bands.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/memory.h"

bool gf_bands_set_name(gf_bands *bands, int band, const char *name, size_t size, gf_error *err)
{
    if (!bands->names && !(bands->names = gf_alloc_zero(bands->count * sizeof(char *), err)))
        return false;
    char *copy = gf_alloc_zero(size + 1, err);
    if (!copy)
        return false;
    free(bands->names[band]);
    bands->names[band] = memcpy(copy, name, size);
    return true;
}

bool gf_bands_set_letters(gf_bands *bands, const char *letters, gf_error *err)
{
    for (int i = 0; letters[i]; i++)
        if (!gf_bands_set_name(bands, i, letters + i, 1, err))
            return false;
    return true;
}

const char *gf_layout_letters(gf_layout layout)
{
    static const char *const letters[] = {"Y", "YA", "RGB", "RGBA"};
    return letters[gf_channels(layout) - 1];
}

void gf_bands_deliver_first(gf_bands *bands, int count)
{
    bands->delivered_count = count;
    for (int i = 0; i < count; i++)
        bands->delivered[i] = i;
}

typedef int compare_fn(const char *a, const char *b, size_t size);

static int find_name(const gf_bands *bands, const char *word, size_t size, compare_fn *compare)
{
    for (int i = 0; bands->names && i < bands->count; i++)
        if (bands->names[i] && compare(bands->names[i], word, size) == 0 && !bands->names[i][size])
            return i;
    return -1;
}

/* -1 if there is none. */
static int find_band(const gf_bands *bands, const char *word, size_t size)
{
    if (strspn(word, "0123456789") == size) {
        const long number = strtol(word, NULL, 10);
        return number < bands->count ? (int)number : -1;
    }
    const int exact = find_name(bands, word, size, strncmp);
    return exact >= 0 ? exact : find_name(bands, word, size, strncasecmp);
}

static bool refuse_band(const gf_bands *bands, const char *word, size_t size, gf_error *err)
{
    enum { LIST_BYTES = 500, ITEM_BYTES = 100 };
    char list[LIST_BYTES + ITEM_BYTES] = "";
    int listed = 0;
    for (int at = 0; bands->names && listed < bands->count && at < LIST_BYTES; listed++) {
        const char *name = bands->names[listed];
        at += snprintf(list + at, ITEM_BYTES, "%s %d%s%.80s", listed ? "," : ":", listed,
                       name ? " " : "", name ? name : "");
    }
    for (char *c = list; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return gf_fail(err, "there is no band '%.*s'; the file has %d, counted from 0%s%s",
                   (int)GF_MIN(size, ITEM_BYTES), word, bands->count, list,
                   listed > 0 && listed < bands->count ? ", ..." : "");
}

bool gf_bands_pick(gf_bands *bands, const char *list, gf_error *err)
{
    bands->delivered_count = 0;
    for (const char *word = list;; word++) {
        word += strspn(word, " ");
        const size_t size = strcspn(word, ",");
        if (size == 0 || bands->delivered_count == GF_MAX_PICKED)
            return gf_fail(err, "--channels takes 1 to %d bands with commas between, not '%.100s'",
                           GF_MAX_PICKED, list);
        const int band = find_band(bands, word, size);
        if (band < 0)
            return refuse_band(bands, word, size, err);
        bands->delivered[bands->delivered_count++] = band;
        word += size;
        if (!*word)
            return true;
    }
}

bool gf_bands_keep_colours(const gf_bands *bands, int colors)
{
    bool same = gf_colors(gf_bands_layout(bands)) == colors;
    for (int i = 0; same && i < colors; i++)
        same = bands->delivered[i] == i;
    return same;
}

void gf_bands_free(gf_bands *bands)
{
    for (int i = 0; bands->names && i < bands->count; i++)
        free(bands->names[i]);
    free(bands->names);
    free(bands->types);
    *bands = (gf_bands){0};
}
