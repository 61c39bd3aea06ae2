#include "io/metadata/credits.h"

#include <iconv.h>
#include <stdio.h>
#include <strings.h>

#include "io/metadata/iptc.h"
#include "io/metadata/words.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"
#include "io/png/text.h"

typedef struct field {
    gf_xmp_name name;
    const char *prefix;
    const char *array;   /* RDF's kind, or NULL for plain text */
    int dataset;         /* in IPTC's record 2 */
    const char *keyword; /* PNG's */
} field;

static const field fields[] = {
    {{GF_XMP_DC, "title"}, "dc", "Alt", 5, "Title"},
    {{GF_XMP_DC, "subject"}, "dc", "Bag", 25, "Keywords"},
    {{GF_XMP_DC, "creator"}, "dc", "Seq", 80, "Author"},
    {{GF_XMP_DC, "rights"}, "dc", "Alt", 116, "Copyright"},
    {{GF_XMP_DC, "description"}, "dc", "Alt", 120, "Description"},
    {{GF_XMP_EXIF, "UserComment"}, "exif", "Alt", -1, "Comment"},
    {{GF_XMP_PHOTOSHOP, "Instructions"}, "photoshop", NULL, 40, "Disclaimer"},
    {{GF_XMP_PHOTOSHOP, "AuthorsPosition"}, "photoshop", NULL, 85, NULL},
    {{GF_XMP_PHOTOSHOP, "Headline"}, "photoshop", NULL, 105, NULL},
    {{GF_XMP_PHOTOSHOP, "Credit"}, "photoshop", NULL, 110, NULL},
    {{GF_XMP_PHOTOSHOP, "Source"}, "photoshop", NULL, 115, NULL},
};

void gf_credits_note(gf_credits *credits, gf_xmp_name name)
{
    for (int i = 0; i < GF_COUNT(fields); i++)
        credits->present |= gf_xmp_lists((const gf_xmp_name[]){fields[i].name, {0}}, name) << i;
}

/* A field's values, as XML. */
typedef struct values {
    const field *field;
    gf_buffer xml;
    int count;
} values;

static bool has_room(const values *v)
{
    const char *array = v->field->array;
    return v->count == 0 || (array && strcmp(array, "Alt") != 0);
}

/* The text ends where it stops being what its character set allows. */
static bool to_utf8(gf_buffer *utf8, const uint8_t *text, size_t size, bool latin, gf_error *err)
{
    if (!gf_buffer_reserve(utf8, 2 * size + 1, err))
        return false;
    iconv_t converter = iconv_open("UTF-8", latin ? "ISO-8859-1" : "UTF-8");
    if ((intptr_t)converter == -1)
        return gf_fail(err, "cannot convert its captions to UTF-8: %m");
    char *in = (char *)text, *out = (char *)utf8->data;
    iconv(converter, &in, &size, &out, &(size_t){utf8->capacity});
    iconv_close(converter);
    utf8->size = (uint8_t *)out - utf8->data;
    return true;
}

static bool add_value(values *v, const uint8_t *text, size_t size, bool latin, gf_error *err)
{
    const char *array = v->field->array;
    const char *start = !array                      ? ""
                        : strcmp(array, "Alt") == 0 ? "<rdf:li xml:lang=\"x-default\">"
                                                    : "<rdf:li>";
    gf_buffer utf8 = {0};
    const bool ok = to_utf8(&utf8, text, size, latin, err) && gf_append_text(&v->xml, start, err) &&
                    gf_xmp_append_text(&v->xml, (const char *)utf8.data, utf8.size, err) &&
                    gf_append_text(&v->xml, array ? "</rdf:li>" : "", err);
    gf_buffer_free(&utf8);
    v->count++;
    return ok;
}

static bool add_from_iptc(values *v, const gf_buffer *iptc, gf_error *err)
{
    enum { CHARACTER_SET = 90 };
    bool latin = true;
    for (gf_dataset d = {0}; has_room(v) && gf_next_dataset(iptc, &d);) {
        if (d.record == 1 && d.number == CHARACTER_SET)
            latin = d.size != 3 || memcmp(d.data, "\x1B%G", 3) != 0;
        if (d.record == 2 && d.number == v->field->dataset && d.size > 0 &&
            !add_value(v, d.data, d.size, latin, err))
            return false;
    }
    return true;
}

/* Only the first chunk counts, so that no file gets to inflate many. */
static bool add_from_png(values *v, const gf_buffer *chunks, gf_error *err)
{
    const uint8_t *chunk = NULL;
    while ((chunk = gf_png_next_chunk(chunks, chunk)) &&
           strcasecmp(gf_png_keyword(chunk), v->field->keyword) != 0)
        continue;
    gf_buffer text = {0};
    const bool ok =
        !chunk ||
        (gf_png_load_text(chunk, &text, err) &&
         (!text.size || add_value(v, text.data, text.size, !gf_png_chunk_is(chunk, "iTXt"), err)));
    gf_buffer_free(&text);
    return ok;
}

static bool append_field(gf_buffer *out, const values *v, gf_error *err)
{
    const field *f = v->field;
    char start[256], end[96], open[16] = "", close[16] = "";
    if (f->array) {
        snprintf(open, sizeof open, "<rdf:%s>", f->array);
        snprintf(close, sizeof close, "</rdf:%s>", f->array);
    }
    snprintf(start, sizeof start,
             "<rdf:Description rdf:about=\"\" xmlns:rdf=\"" GF_XMP_RDF
             "\" xmlns:%s=\"%s\"><%s:%s>%s",
             f->prefix, f->name.space, f->prefix, f->name.local, open);
    snprintf(end, sizeof end, "%s</%s:%s></rdf:Description>", close, f->prefix, f->name.local);
    return gf_append_text(out, start, err) &&
           gf_buffer_append(out, v->xml.data, v->xml.size, err) && gf_append_text(out, end, err);
}

bool gf_credits_append(gf_credits *credits, gf_buffer *out, gf_error *err)
{
    bool ok = true;
    for (int i = 0; ok && i < GF_COUNT(fields); i++) {
        if (credits->present >> i & 1)
            continue;
        values v = {.field = &fields[i]};
        ok = (!credits->iptc || add_from_iptc(&v, credits->iptc, err)) &&
             (!credits->png_chunks || !v.field->keyword || v.count > 0 ||
              add_from_png(&v, credits->png_chunks, err)) &&
             (v.count == 0 || append_field(out, &v, err));
        gf_buffer_free(&v.xml);
    }
    credits->present = ~0u;
    return ok;
}
