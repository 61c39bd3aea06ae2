#include "io/tiff/gdal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What follows `opening` in the start tag, or NULL. */
static const char *attribute(const gf_gdal_item *item, const char *opening)
{
    const char *at = memmem(item->start, item->value - item->start, opening, strlen(opening));
    return at ? at + strlen(opening) : NULL;
}

bool gf_gdal_next_item(const char *text, gf_gdal_item *item)
{
    const char *start = strstr(text, "<Item "), *tag_end = start ? strchr(start, '>') : NULL;
    if (!tag_end)
        return false;
    const bool empty = tag_end[-1] == '/';
    const char *value = tag_end + 1, *value_end = empty ? value : strstr(value, "</Item>");
    if (!value_end)
        return false;
    *item = (gf_gdal_item){start, empty ? value : value_end + strlen("</Item>"), value,
                           value_end - value, -1};
    const char *sample = attribute(item, " sample=\"");
    const long band = sample ? strtol(sample, NULL, 10) : -1;
    if (band >= 0 && band <= INT_MAX)
        item->band = (int)band;
    return true;
}

bool gf_gdal_item_is(const gf_gdal_item *item, const char *prefix)
{
    const char *name = attribute(item, " name=\"");
    return name && strncmp(name, prefix, strlen(prefix)) == 0;
}
