#include "io/metadata/xmp.h"

#include <expat.h>
#include <string.h>

#include "io/failure.h"
#include "io/library.h"
#include "io/metadata/words.h"

/* clang-format off */
#define EXPAT(X)                                                                                   \
    X(XML_ParserCreate_MM) X(XML_ParserFree) X(XML_Parse) X(XML_StopParser)                        \
    X(XML_SetUserData) X(XML_SetReturnNSTriplet) X(XML_SetElementHandler)                          \
    X(XML_SetCharacterDataHandler) X(XML_SetStartNamespaceDeclHandler)                             \
    X(XML_SetStartDoctypeDeclHandler)
/* clang-format on */

enum { SEPARATOR = '\1', MAX_DEPTH = 256 }; /* no XML text can hold that character */

typedef struct rewriter {
    struct {
        EXPAT(GF_SYMBOL_POINTER)
    } lib;
    XML_Parser parser;
    const gf_xmp_edit *edit;
    gf_buffer *out;
    gf_xmp_result *result;
    gf_error *err;
    bool failed;

    gf_buffer name;         /* the parts of the one in hand */
    gf_buffer declarations; /* of namespaces, for the element that is about to start */
    int depth;
    int dropped_depth; /* of the element that is being left out, or 0 */
    size_t value_at;   /* where the open element's text starts in `out`; 0 once it has children */
} rewriter;

static const char blank_packet[] =
    "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"" GF_XMP_RDF "\"/></x:xmpmeta>";
const gf_buffer gf_blank_xmp = {(uint8_t *)blank_packet, sizeof blank_packet - 1, 0};

bool gf_xmp_lists(const gf_xmp_name *list, gf_xmp_name name)
{
    for (; list->space; list++)
        if (strcmp(list->space, name.space) == 0 &&
            (!list->local || (name.local && gf_has_word(list->local, name.local))))
            return true;
    return false;
}

static bool append_escaped(gf_buffer *out, const char *text, size_t size, bool attribute,
                           gf_error *err)
{
    for (const char *end = text + size; text < end; text++) {
        const uint8_t c = *text;
        const bool blank = c == '\t' || c == '\n';
        const char *escape = c == '&'                ? "&amp;"
                             : c == '<'              ? "&lt;"
                             : c == '>'              ? "&gt;"
                             : c == '\r'             ? "&#xD;"
                             : c == '"' && attribute ? "&quot;"
                             : blank && attribute    ? (c == '\t' ? "&#x9;" : "&#xA;")
                             : c < ' ' && !blank     ? " " /* XML cannot hold it */
                                                     : NULL;
        if (!gf_buffer_append(out, escape ? escape : text, escape ? strlen(escape) : 1, err))
            return false;
    }
    return true;
}

bool gf_xmp_append_text(gf_buffer *out, const char *text, size_t size, gf_error *err)
{
    return append_escaped(out, text, size, false, err);
}

static void stop(const rewriter *r)
{
    r->lib.XML_StopParser(r->parser, XML_FALSE);
}

/* Expat's handlers return nothing, so a failure is noted, and makes the rest do nothing. */
static void check(rewriter *r, bool ok)
{
    r->failed |= !ok;
    if (!ok)
        stop(r);
}

static void put(rewriter *r, gf_buffer *to, const char *text)
{
    check(r, !r->failed && gf_append_text(to, text, r->err));
}

static void put_escaped(rewriter *r, gf_buffer *to, const char *text, size_t size, bool attribute)
{
    check(r, !r->failed && append_escaped(to, text, size, attribute, r->err));
}

typedef struct qualified {
    gf_xmp_name name;
    const char *prefix;
} qualified;

/* Expat gives a local name alone, or after its namespace and perhaps before its prefix. */
static qualified split(rewriter *r, const char *triplet)
{
    r->name.size = 0;
    check(r, !r->failed && gf_buffer_append(&r->name, triplet, strlen(triplet) + 1, r->err));
    char *space = (char *)r->name.data, *local = r->failed ? NULL : strchr(space, SEPARATOR);
    if (!local)
        return (qualified){{"", triplet}, NULL};
    *local++ = '\0';
    char *prefix = strchr(local, SEPARATOR);
    if (prefix)
        *prefix++ = '\0';
    return (qualified){{space, local}, prefix};
}

static void put_name(rewriter *r, const char *before, qualified q, const char *after)
{
    put(r, r->out, before);
    if (q.prefix) {
        put(r, r->out, q.prefix);
        put(r, r->out, ":");
    }
    put(r, r->out, q.name.local);
    put(r, r->out, after);
}

/* Early packets have `about` without a namespace. */
static bool is_syntax(gf_xmp_name name)
{
    static const gf_xmp_name syntax[] = {
        {GF_XMP_RDF, NULL},
        {"adobe:ns:meta/", NULL},
        {"http://www.w3.org/XML/1998/namespace", NULL},
        {"", "about"},
        {0},
    };
    return gf_xmp_lists(syntax, name);
}

static bool keeps(rewriter *r, gf_xmp_name name)
{
    if (is_syntax(name))
        return true;
    const bool kept = r->edit->keeps(r->edit->arg, name);
    r->result->empty &= !(kept && name.local);
    r->result->changed |= !kept && name.local;
    return kept;
}

/* The value is what `out` holds from `start` on. */
static void amend(rewriter *r, gf_xmp_name name, size_t start)
{
    char old[GF_XMP_VALUE_SIZE] = "", value[GF_XMP_VALUE_SIZE];
    const size_t size = r->out->size - start;
    if (r->failed || size == 0 || size >= sizeof old)
        return;
    memcpy(old, r->out->data + start, size);
    memcpy(value, old, sizeof old);
    r->edit->amend(r->edit->arg, name, value);
    r->result->changed |= strcmp(value, old) != 0;
    r->out->size = start;
    put(r, r->out, value);
}

static void on_namespace(void *arg, const char *prefix, const char *space)
{
    rewriter *r = arg;
    space = space ? space : "";
    if (r->dropped_depth || (*space && !keeps(r, (gf_xmp_name){space, NULL})))
        return;
    put(r, &r->declarations, prefix ? " xmlns:" : " xmlns");
    put(r, &r->declarations, prefix ? prefix : "");
    put(r, &r->declarations, "=\"");
    put_escaped(r, &r->declarations, space, strlen(space), true);
    put(r, &r->declarations, "\"");
}

static void put_attribute(rewriter *r, const char *triplet, const char *value)
{
    const qualified q = split(r, triplet);
    if (!keeps(r, q.name))
        return;
    put_name(r, " ", q, "=\"");
    const size_t start = r->out->size;
    put_escaped(r, r->out, value, strlen(value), true);
    amend(r, q.name, start);
    put(r, r->out, "\"");
}

static void on_start(void *arg, const char *triplet, const char **attributes)
{
    rewriter *r = arg;
    if (++r->depth > MAX_DEPTH)
        stop(r);
    if (r->dropped_depth)
        return;
    const qualified q = split(r, triplet);
    const size_t declared = r->declarations.size;
    r->declarations.size = r->value_at = 0;
    if (!keeps(r, q.name)) {
        r->dropped_depth = r->depth;
        return;
    }
    put_name(r, "<", q, "");
    check(r, !r->failed && gf_buffer_append(r->out, r->declarations.data, declared, r->err));
    for (; *attributes; attributes += 2)
        put_attribute(r, attributes[0], attributes[1]);
    put(r, r->out, ">");
    r->value_at = r->out->size;
}

static void extend(rewriter *r)
{
    const size_t before = r->out->size;
    check(r, !r->failed && r->edit->extend(r->edit->arg, r->out, r->err));
    r->result->changed |= r->out->size > before;
    r->result->empty &= r->out->size == before;
}

static void end_element(rewriter *r, const char *triplet)
{
    const qualified q = split(r, triplet);
    if (r->value_at)
        amend(r, q.name, r->value_at);
    r->value_at = 0;
    if (gf_xmp_lists((const gf_xmp_name[]){{GF_XMP_RDF, "RDF"}, {0}}, q.name))
        extend(r);
    put_name(r, "</", q, ">");
}

/* Writers leave all sorts of padding after the root, so parsing ends there. */
static void on_end(void *arg, const char *triplet)
{
    rewriter *r = arg;
    if (!r->dropped_depth)
        end_element(r, triplet);
    else if (r->dropped_depth == r->depth)
        r->dropped_depth = 0;
    if (--r->depth == 0) {
        r->result->well_formed = true;
        stop(r);
    }
}

static void on_text(void *arg, const char *text, int size)
{
    rewriter *r = arg;
    if (!r->dropped_depth)
        put_escaped(r, r->out, text, size, false);
}

/* XMP has no document type, and one could define entities that expand without end. */
static void on_doctype(void *arg, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    stop(arg);
}

/* Expat overlooks some failures to allocate, and then misreads names. Its allocators get no
 * context. */
static _Thread_local bool out_of_memory;

static void *reallocate(void *block, size_t size)
{
    void *result = realloc(block, GF_MAX(size, 1));
    out_of_memory |= !result;
    return result;
}

static void *allocate(size_t size)
{
    return reallocate(NULL, size);
}

static bool parse(rewriter *r, const gf_buffer *xmp)
{
    XML_Parser parser = r->parser;
    r->lib.XML_SetUserData(parser, r);
    r->lib.XML_SetReturnNSTriplet(parser, true);
    r->lib.XML_SetElementHandler(parser, on_start, on_end);
    r->lib.XML_SetCharacterDataHandler(parser, on_text);
    r->lib.XML_SetStartNamespaceDeclHandler(parser, on_namespace);
    r->lib.XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    r->lib.XML_Parse(parser, (const char *)xmp->data, (int)xmp->size, true);
    return !r->failed && (!out_of_memory || gf_fail_no_memory_in(r->err, "Expat"));
}

bool gf_xmp_rewrite(const gf_buffer *xmp, const gf_xmp_edit *edit, gf_buffer *out,
                    gf_xmp_result *result, gf_error *err)
{
    static const char *const symbols[] = {EXPAT(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"Expat", "libexpat.so.1", symbols};
    rewriter r = {.edit = edit, .out = out, .result = result, .err = err};
    *result = (gf_xmp_result){.empty = true};
    if (!gf_library_load(&library, &r.lib, err))
        return false;
    static const XML_Memory_Handling_Suite memory = {allocate, reallocate, free};
    out_of_memory = false;
    if (!(r.parser = r.lib.XML_ParserCreate_MM(NULL, &memory, (const char[]){SEPARATOR, 0})))
        return gf_fail_no_memory_in(err, "Expat");
    const bool ok = gf_append_text(out, GF_XMP_PACKET_START, err) && parse(&r, xmp) &&
                    gf_append_text(out, GF_XMP_PACKET_END, err);
    r.lib.XML_ParserFree(r.parser);
    gf_buffer_free(&r.name);
    gf_buffer_free(&r.declarations);
    return ok;
}
