#include "io/exr/channels.h"

#include <string.h>
#include <strings.h>

enum { RED, GREEN, BLUE, X, Y, RY, BY, ALPHA, OTHER, ROLES };

size_t gf_exr_layer_size(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 - name : 0;
}

static int role_of(const char *name)
{
    static const char *const words[][2] = {
        {"R", "red"}, {"G", "green"}, {"B", "blue"}, {"X"}, {"Y"}, {"RY"}, {"BY"}, {"A", "alpha"}};
    const char *own = name + gf_exr_layer_size(name);
    int role = RED;
    while (role < OTHER && strcasecmp(own, words[role][0]) != 0 &&
           !(words[role][1] && strcasecmp(own, words[role][1]) == 0))
        role++;
    return role;
}

bool gf_exr_is_alpha(const char *name)
{
    return role_of(name) == ALPHA;
}

static int compare_layers(const char *a, const char *b)
{
    const size_t a_size = gf_exr_layer_size(a), b_size = gf_exr_layer_size(b);
    const int order = strncmp(a, b, GF_MIN(a_size, b_size));
    return order ? order : (a_size > b_size) - (a_size < b_size);
}

static int compare_channels(const void *first, const void *second)
{
    const char *a = ((const gf_exr_channel *)first)->name;
    const char *b = ((const gf_exr_channel *)second)->name;
    const int layers = compare_layers(a, b), roles = role_of(a) - role_of(b);
    return layers ? layers : roles ? roles : strcmp(a, b);
}

void gf_exr_sort_channels(gf_exr_channel *channels, int count)
{
    qsort(channels, count, sizeof *channels, compare_channels);
}

/* The first channel in each role, or -1. */
typedef struct layer {
    int first, end;
    int of[ROLES];
} layer;

static layer layer_at(const gf_exr_channel *channels, int count, int first)
{
    layer l = {.first = first, .end = first};
    for (int role = 0; role < ROLES; role++)
        l.of[role] = -1;
    for (; l.end < count && compare_layers(channels[first].name, channels[l.end].name) == 0;
         l.end++) {
        const int role = role_of(channels[l.end].name);
        if (l.of[role] < 0)
            l.of[role] = l.end;
    }
    return l;
}

static int primaries_in(const layer *l)
{
    return (l->of[RED] >= 0) + (l->of[GREEN] >= 0) + (l->of[BLUE] >= 0);
}

/* How likely a layer is to be the picture. Beside an X, a Y is a coordinate. */
static int rank_of(const layer *l, const char *name)
{
    const bool luminance = l->of[Y] >= 0 && l->of[X] < 0;
    if (primaries_in(l) == 0 && !luminance)
        return 0;
    if (gf_exr_layer_size(name) == 0)
        return 4;
    if (strcasestr(name, "combined.") || strcasestr(name, "beauty.") || strcasestr(name, "rgba."))
        return 3;
    return primaries_in(l) == 3 || luminance ? 2 : 1;
}

static gf_exr_picture picture_in(const layer *l)
{
    const int *of = l->of;
    const bool alpha = of[ALPHA] >= 0 && l->end - l->first > 1;
    if (primaries_in(l) > 1)
        return (gf_exr_picture){
            gf_layout_of(3, alpha, false), {of[RED], of[GREEN], of[BLUE], of[ALPHA]}, false};
    if (of[Y] >= 0 && of[RY] >= 0 && of[BY] >= 0)
        return (gf_exr_picture){
            gf_layout_of(3, alpha, false), {of[Y], of[RY], of[BY], of[ALPHA]}, true};
    const int grey = l->first + (alpha && l->first == of[ALPHA]);
    return (gf_exr_picture){gf_layout_of(1, alpha, false), {grey, of[ALPHA]}, false};
}

gf_exr_picture gf_exr_find_picture(const gf_exr_channel *channels, int count)
{
    layer best = layer_at(channels, count, 0);
    for (int first = best.end; first < count;) {
        const layer next = layer_at(channels, count, first);
        if (rank_of(&next, channels[first].name) > rank_of(&best, channels[best.first].name))
            best = next;
        first = next.end;
    }
    return picture_in(&best);
}
