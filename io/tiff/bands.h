/* Names a TIFF page's bands, and picks among them. */
#ifndef GF_IO_TIFF_BANDS_H
#define GF_IO_TIFF_BANDS_H

#include "io/decoder.h"
#include "io/tiff/page.h"

/* Sets the reader's bands once the page's pixels are described, and adjusts those to a pick. */
bool gf_tiff_choose_bands(gf_reader *reader, gf_tiff_page *page, gf_error *err);

#endif
