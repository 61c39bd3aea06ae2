#include "io/heif/heif.h"

static bool mentions(gf_cursor text, const char *word)
{
    return text.size > 0 && memmem(text.data, text.size, word, strlen(word));
}

static const char *auxiliary_name(gf_cursor auxc)
{
    return mentions(auxc, "gainmap")                              ? "an HDR gain map"
           : mentions(auxc, "depth") || mentions(auxc, "auxid:2") ? "a depth map"
                                                                  : "an auxiliary image";
}

/* Thumbnails are previews, which any change makes stale. */
static void list_item(const gf_heif_container *c, const gf_heif_item *item,
                      const gf_heif_item *alpha, gf_contents *contents)
{
    if (item == c->primary || item == alpha || gf_fourcc_in(item->role, "thmb"))
        return;
    if (gf_fourcc_in(item->role, "auxl"))
        gf_contents_add(contents, GF_PART_OTHER, "%s",
                        auxiliary_name(gf_heif_property(c, item, "auxC")));
    else if (gf_fourcc_in(item->type, "tmap"))
        gf_contents_add(contents, GF_PART_OTHER, "an HDR gain map");
    else if (!item->xmp && !gf_fourcc_in(item->type, "Exif hvc1 av01 grid iden"))
        gf_contents_add(contents, item->role.text[0] ? GF_PART_OTHER_METADATA : GF_PART_OTHER,
                        "an item of type '%s'", item->type.text);
    else if (item->hidden && !item->source && !item->xmp && !gf_fourcc_in(item->type, "Exif"))
        gf_contents_add(contents, GF_PART_OTHER, "a hidden image");
}

static bool is_square(gf_cursor pasp)
{
    const uint64_t across = gf_take_number(&pasp, 4);
    return across == gf_take_number(&pasp, 4);
}

static void list_properties(const gf_heif_container *c, gf_contents *contents)
{
    static const char applied[] = "hvcC av1C ispe pixi colr clap irot imir a1op a1lx lsel";
    gf_heif_list list = c->primary->properties;
    for (const gf_box *box; (box = gf_heif_next_property(c, &list, NULL));)
        if (gf_fourcc_in(box->type, "clli mdcv"))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "HDR light levels");
        else if (gf_fourcc_in(box->type, "pasp") ? !is_square(box->body)
                                                 : !gf_fourcc_in(box->type, applied))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a property of type '%s'",
                            box->type.text);
    gf_cursor boxes = c->boxes;
    for (gf_box box; gf_take_box(&boxes, &box);)
        if (!gf_fourcc_in(box.type, "hdlr dinf pitm iloc iinf iref iprp idat grpl free"))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a box of type '%s'", box.type.text);
}

static void list_coding(const gf_heif_picture *p, gf_contents *contents)
{
    contents->bits = p->coding.bits;
    contents->subsampling = p->coding.chroma == GF_HEIF_444   ? GF_CHROMA_444
                            : p->coding.chroma == GF_HEIF_422 ? GF_CHROMA_422
                                                              : GF_CHROMA_420;
    if (gf_heif_is_lossless(p))
        gf_contents_add(contents, GF_PART_QUALITY, "pixels without loss");
}

/* One coded image that is shown whole, as gf_heif_compose() would store it. */
static bool is_plain(const gf_heif_picture *p)
{
    return p->item == p->base && !gf_fourcc_in(p->item->type, "grid") && !p->item->premultiplied &&
           p->width == p->coding.width && p->height == p->coding.height;
}

static bool list_file_boxes(const gf_span *file, gf_contents *contents, gf_error *err)
{
    for (uint64_t at = 0;;) {
        gf_file_box box;
        if (!gf_read_file_box(file, at, &box, err))
            return false;
        if (gf_fourcc_in(box.type, "moov"))
            gf_contents_add(contents, GF_PART_OTHER, "a sequence");
        else if (!gf_fourcc_in(box.type, at == 0 ? "ftyp" : "meta mdat free skip"))
            box.end = 0;
        if (box.end == 0)
            return gf_contents_add_trailer(contents, file, at, err);
        at = box.end;
    }
}

bool gf_heif_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                      gf_error *err)
{
    (void)info;
    gf_heif_container c;
    gf_heif_picture picture;
    const bool ok = gf_heif_open(&c, file, err) &&
                    gf_heif_find_picture(&c, c.primary, INT64_MAX, &picture, err);
    if (ok) {
        const gf_heif_item *alpha = gf_heif_alpha_of(&c, &picture);
        for (int i = 0; i < c.item_count; i++)
            list_item(&c, &c.items[i], alpha, contents);
        list_properties(&c, contents);
        list_coding(&picture, contents);
        contents->copyable = is_plain(&picture) && (!alpha || gf_fourcc_in(alpha->type, "av01"));
    }
    gf_heif_close(&c);
    return ok && list_file_boxes(file, contents, err);
}
