#include "io/heif/heif.h"
#include "io/metadata/exif.h"
#include "io/png/chunks.h"

/* Browsers show the curves of standard video as sRGB's, and so do encoders mean them. */
static int transfer_of(gf_nclx colour)
{
    enum { BT2020_10 = 14, BT2020_12 = 15 };
    const int code = colour.transfer;
    return code <= GF_NCLX_UNSPECIFIED || code == GF_NCLX_BT601 || code == BT2020_10 ||
                   code == BT2020_12 || code > UINT8_MAX
               ? GF_NCLX_SRGB
               : code;
}

/* The codes are kept as PNG has them. A profile outranks them, unless they say HDR. */
static bool read_colour(const gf_heif_picture *p, gf_metadata *metadata, gf_error *err)
{
    const int code = p->colour.primaries, transfer = transfer_of(p->colour);
    const int primaries = code <= GF_NCLX_UNSPECIFIED || code > UINT8_MAX ? GF_NCLX_BT709 : code;
    const bool hdr = transfer == GF_NCLX_PQ || transfer == GF_NCLX_HLG;
    const bool srgb = primaries == GF_NCLX_BT709 && transfer == GF_NCLX_SRGB;
    if (p->icc.size > 0 && !hdr)
        return gf_metadata_append(&metadata->icc, p->icc.data, p->icc.size, err);
    if (p->icc.size > 0)
        gf_metadata_omit(metadata, "a colour profile that nclx outranks");
    const uint8_t cicp[] = {primaries, transfer, GF_NCLX_IDENTITY, true};
    return srgb || gf_png_append_chunk(&metadata->png_colour, "cICP", cicp, sizeof cicp, err);
}

static bool load_block(const gf_heif_container *c, const gf_heif_item *item, gf_buffer *block,
                       gf_error *err)
{
    uint64_t size;
    return gf_heif_item_size(c, item, &size, err) &&
           (size <= GF_METADATA_LIMIT || gf_fail_metadata_limit(err)) &&
           gf_heif_load_item(c, item, size, block, err);
}

/* The block starts with the number of bytes between that field and the TIFF structure. */
static void skip_exif_offset(gf_metadata *metadata)
{
    gf_buffer *exif = &metadata->exif;
    gf_cursor rest = {exif->data, exif->size, false};
    gf_take_bytes(&rest, gf_take_number(&rest, 4));
    if (rest.size == 0)
        return; /* some writers leave the field out */
    memmove(exif->data, rest.data, rest.size);
    exif->size = rest.size;
}

static bool read_blocks(const gf_heif_container *c, const gf_heif_picture *p, gf_metadata *metadata,
                        gf_error *err)
{
    for (const gf_heif_item *item = c->items; item < c->items + c->item_count; item++) {
        const bool describes = gf_heif_belongs_to(item, "cdsc", p->item) ||
                               gf_heif_belongs_to(item, "cdsc", p->base) || !item->role.text[0];
        if (!describes || !(item->xmp || gf_fourcc_in(item->type, "Exif")))
            continue;
        gf_buffer *block = item->xmp ? &metadata->xmp : &metadata->exif;
        if (block->size > 0)
            gf_metadata_omit(metadata, item->xmp ? "a second XMP packet" : "a second EXIF block");
        else if (!load_block(c, item, block, err))
            return false;
    }
    skip_exif_offset(metadata);
    return true;
}

bool gf_heif_read_metadata(const gf_heif_container *c, const gf_heif_picture *picture,
                           gf_metadata *metadata, gf_error *err)
{
    if (!read_colour(picture, metadata, err) || !read_blocks(c, picture, metadata, err))
        return false;
    gf_metadata_tidy(metadata, picture->coding.chroma == GF_HEIF_GRAY ? 1 : 3);
    return !gf_exif_has_orientation(&metadata->exif) ||
           gf_exif_set_orientation(&metadata->exif, gf_heif_orientation(picture), err);
}
