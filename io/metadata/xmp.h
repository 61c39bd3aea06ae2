/*
 * Rewrites an XMP packet, with Expat. Names are known by their namespaces, whatever their prefixes,
 * and a property may be an attribute or an element.
 */
#ifndef GF_IO_METADATA_XMP_H
#define GF_IO_METADATA_XMP_H

#include "core/memory.h"

#define GF_XMP_PACKET_START "<?xpacket begin=\"\xEF\xBB\xBF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>"
#define GF_XMP_PACKET_END "<?xpacket end=\"w\"?>"

#define GF_XMP_RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define GF_XMP_DC "http://purl.org/dc/elements/1.1/"
#define GF_XMP_BASIC "http://ns.adobe.com/xap/1.0/"
#define GF_XMP_TIFF "http://ns.adobe.com/tiff/1.0/"
#define GF_XMP_EXIF "http://ns.adobe.com/exif/1.0/"
#define GF_XMP_PHOTOSHOP "http://ns.adobe.com/photoshop/1.0/"
#define GF_XMP_GAIN_MAP "http://ns.adobe.com/hdr-gain-map/1.0/"
#define GF_XMP_GOOGLE "http://ns.google.com/photos/1.0/"
#define GF_XMP_PANORAMA GF_XMP_GOOGLE "panorama/"

/* A packet without properties. */
extern const gf_buffer gf_blank_xmp;

/* Without a `local` part, it stands for the namespace as a whole. */
typedef struct gf_xmp_name {
    const char *space, *local;
} gf_xmp_name;

/*
 * Whether a list, which ends with zeros, has a name. In the list, `local` is words with a blank
 * between, or NULL for any. A namespace as a whole matches only the latter.
 */
bool gf_xmp_lists(const gf_xmp_name *list, gf_xmp_name name);

enum { GF_XMP_VALUE_SIZE = 32 };

typedef struct gf_xmp_edit {
    /* Asked of every name but RDF's own, at any depth, and of every namespace that is declared. */
    bool (*keeps)(void *arg, gf_xmp_name name);

    /* Shown each short and simple value, which it may replace by one that needs no escaping. */
    void (*amend)(void *arg, gf_xmp_name name, char value[GF_XMP_VALUE_SIZE]);

    /* May append rdf:Description elements after the packet's own. */
    bool (*extend)(void *arg, gf_buffer *out, gf_error *err);
    void *arg;
} gf_xmp_edit;

typedef struct gf_xmp_result {
    bool well_formed;
    bool changed; /* in more than comments and spelling */
    bool empty;   /* no property is left */
} gf_xmp_result;

/* Fills an empty buffer, whose content counts only if the packet is well formed. */
bool gf_xmp_rewrite(const gf_buffer *xmp, const gf_xmp_edit *edit, gf_buffer *out,
                    gf_xmp_result *result, gf_error *err);

/* Appends UTF-8 as the text of an element. */
bool gf_xmp_append_text(gf_buffer *out, const char *text, size_t size, gf_error *err);

#endif
