/*
 * The metadata that is safe to publish: capture settings, dates, author, copyright, captions and
 * keywords. Whatever is not listed here counts as private.
 */
#ifndef GF_IO_METADATA_SAFE_H
#define GF_IO_METADATA_SAFE_H

#include "io/metadata/xmp.h"

bool gf_is_safe_exif_tag(int tag);
bool gf_is_safe_xmp_name(gf_xmp_name name); /* a namespace is, if any name in it is */
bool gf_is_safe_iptc_dataset(int record, int number);
bool gf_is_safe_png_keyword(const char *keyword);

#endif
