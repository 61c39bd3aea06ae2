#include "io/tiff/gdal.h"

#include <limits.h>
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

static bool append_span(gf_buffer *to, const char *start, const char *end, gf_error *err)
{
    return gf_buffer_append(to, start, end - start, err);
}

static bool append_item(gf_buffer *to, const gf_gdal_item *item, const gf_bands *bands,
                        gf_error *err)
{
    if (!bands || item->band < 0)
        return append_span(to, item->start, item->end, err);
    const char *number = attribute(item, " sample=\"");
    for (int c = 0; c < bands->delivered_count; c++)
        if (bands->delivered[c] == item->band &&
            !(append_span(to, item->start, number, err) &&
              gf_buffer_append(to, &(char){(char)('0' + c)}, 1, err) &&
              append_span(to, number + strspn(number, "0123456789"), item->end, err)))
            return false;
    return true;
}

bool gf_gdal_keep_items(gf_buffer *text, const gf_bands *bands, bool statistics, gf_error *err)
{
    if (text->size == 0)
        return true;
    gf_buffer kept = {0};
    const char *at = (const char *)text->data;
    bool ok = true;
    for (gf_gdal_item item; ok && gf_gdal_next_item(at, &item); at = item.end)
        ok = append_span(&kept, at, item.start, err) &&
             ((!statistics && gf_gdal_item_is(&item, "STATISTICS_")) ||
              append_item(&kept, &item, bands, err));
    ok = ok && gf_buffer_append(&kept, at, strlen(at) + 1, err);
    gf_buffer_free(text);
    *text = kept;
    return ok;
}
