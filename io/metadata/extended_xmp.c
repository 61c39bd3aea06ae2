#include "io/metadata/extended_xmp.h"

#include <stdio.h>
#include <string.h>

#include "io/colour/cms.h" /* for MD5 */
#include "io/metadata/words.h"
#include "io/metadata/xmp.h"

#define EXTENSION_PROPERTY "xmpNote:HasExtendedXMP"
#define NOTE_START "<rdf:Description rdf:about=\"\" xmlns:xmpNote=\"http://ns.adobe.com/xmp/note/\""
#define NOTE_END "/>"

typedef struct span {
    size_t start, end;
} span;

typedef struct element {
    span whole, value; /* with its tags, and between them */
} element;

/* Where the text next occurs; the packet's size if nowhere. */
static size_t seek(const gf_buffer *xmp, size_t from, const char *text)
{
    const uint8_t *found =
        from < xmp->size ? memmem(xmp->data + from, xmp->size - from, text, strlen(text)) : NULL;
    return found ? (size_t)(found - xmp->data) : xmp->size;
}

static bool is_one_of(const gf_buffer *xmp, size_t at, const char *characters)
{
    return at < xmp->size && xmp->data[at] && strchr(characters, xmp->data[at]);
}

/* `name` is where the element's name lies. */
static bool parse_element(const gf_buffer *xmp, span name, const char *text, element *found)
{
    const size_t inside = seek(xmp, name.end, ">") + 1;
    if (inside > xmp->size)
        return false;
    *found = (element){{name.start - 1, inside}, {inside, inside}};
    if (xmp->data[inside - 2] == '/')
        return true;
    char closing[64];
    snprintf(closing, sizeof closing, "</%s", text);
    found->value.end = seek(xmp, inside, closing);
    found->whole.end = seek(xmp, found->value.end, ">") + 1;
    return found->whole.end <= xmp->size;
}

static bool find(const gf_buffer *xmp, const char *text, element *found)
{
    for (size_t at = 0; (at = seek(xmp, at + 1, text)) < xmp->size;) {
        const span name = {at, at + strlen(text)};
        if (xmp->data[at - 1] == '<' && is_one_of(xmp, name.end, " \t\r\n/>"))
            return parse_element(xmp, name, text, found);
    }
    return false;
}

static bool insert(gf_buffer *xmp, size_t at, const void *text, size_t size, gf_error *err)
{
    if (!gf_buffer_reserve(xmp, size, err))
        return false;
    memmove(xmp->data + at + size, xmp->data + at, xmp->size - at);
    memcpy(xmp->data + at, text, size);
    xmp->size += size;
    return true;
}

bool gf_xmp_join(gf_buffer *xmp, const gf_buffer *extension, gf_error *err)
{
    element own, added;
    return !find(xmp, "rdf:RDF", &own) || !find(extension, "rdf:RDF", &added) ||
           insert(xmp, own.value.end, extension->data + added.value.start,
                  added.value.end - added.value.start, err);
}

/* The end of the last of `list`'s outermost elements that ends by `limit`. */
static size_t last_boundary(const gf_buffer *xmp, span list, size_t limit)
{
    size_t boundary = list.start;
    for (size_t at = list.start, depth = 0; (at = seek(xmp, at, "<")) < list.end;) {
        const size_t end = seek(xmp, at, ">") + 1;
        if (end > GF_MIN(limit, list.end))
            break;
        if (xmp->data[at + 1] == '/')
            depth--;
        else if (xmp->data[end - 2] != '/' && !is_one_of(xmp, at + 1, "?!"))
            depth++;
        boundary = depth == 0 ? end : boundary;
        at = end;
    }
    return boundary;
}

static bool append_span(gf_buffer *out, const gf_buffer *xmp, size_t start, size_t end,
                        gf_error *err)
{
    return gf_buffer_append(out, xmp->data + start, end - start, err);
}

/* Little CMS 2.9 lacks these, so they are loaded apart from what colours need. */
#define MD5_FUNCTIONS(X) X(cmsMD5alloc) X(cmsMD5add) X(cmsMD5finish)

static bool digest_extension(gf_xmp_parts *parts, gf_error *err)
{
    static const char *const symbols[] = {MD5_FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"Little CMS", "liblcms2.so.2", symbols};
    struct {
        MD5_FUNCTIONS(GF_SYMBOL_POINTER)
    } cms;
    if (!gf_library_load(&library, &cms, err))
        return false;
    cmsHANDLE md5 = cms.cmsMD5alloc(NULL);
    if (!md5)
        return gf_fail_cms(err);
    cmsProfileID digest;
    cms.cmsMD5add(md5, parts->extension.data, parts->extension.size);
    cms.cmsMD5finish(&digest, md5);
    for (int i = 0; i < GF_COUNT(digest.ID8); i++)
        snprintf(parts->digest + 2 * i, 3, "%02X", digest.ID8[i]);
    return true;
}

/* Both parts get the tags that surround the descriptions, which may declare their prefixes. */
static bool extend(const gf_buffer *xmp, span root, span list, size_t boundary, gf_xmp_parts *parts,
                   gf_error *err)
{
    return append_span(&parts->extension, xmp, root.start, list.start, err) &&
           append_span(&parts->extension, xmp, boundary, root.end, err) &&
           digest_extension(parts, err) &&
           gf_append_text(&parts->main, NOTE_START " " EXTENSION_PROPERTY "=\"", err) &&
           gf_append_text(&parts->main, parts->digest, err) &&
           gf_append_text(&parts->main, "\"" NOTE_END, err);
}

bool gf_xmp_split(const gf_buffer *xmp, size_t room, gf_xmp_parts *parts, gf_error *err)
{
    enum { OWN_BYTES = 256 }; /* more than the packet's wrapper and the note */
    if (xmp->size <= room)
        return gf_buffer_append(&parts->main, xmp->data, xmp->size, err);

    element rdf, meta;
    const bool parsed = find(xmp, "rdf:RDF", &rdf);
    const bool wrapped = parsed && find(xmp, "x:xmpmeta", &meta) &&
                         meta.value.start <= rdf.whole.start && meta.value.end >= rdf.whole.end;
    const span root = wrapped ? meta.whole : parsed ? rdf.whole : (span){0, 0};
    const span list = parsed ? rdf.value : root;
    const size_t frame = list.start - root.start + root.end - list.end + OWN_BYTES;
    if (!parsed || frame > room)
        return gf_fail(err, "the XMP is too large for one JPEG segment, and too odd to split; "
                            "--strip leaves it out");

    const size_t limit = list.start + room - frame;
    const size_t boundary = list.end <= limit ? list.end : last_boundary(xmp, list, limit);
    return gf_append_text(&parts->main, GF_XMP_PACKET_START, err) &&
           append_span(&parts->main, xmp, root.start, boundary, err) &&
           (boundary == list.end || extend(xmp, root, list, boundary, parts, err)) &&
           append_span(&parts->main, xmp, list.end, root.end, err) &&
           gf_append_text(&parts->main, GF_XMP_PACKET_END, err);
}
