/* GeoTIFF's tags and GDAL's, as the block that gf_metadata holds. */
#ifndef GF_IO_TIFF_GEOTIFF_H
#define GF_IO_TIFF_GEOTIFF_H

#include "io/bands.h"
#include "io/fs/span.h"

typedef struct gf_tiff gf_tiff;

bool gf_is_geotiff_tag(int id);

/* Leaves the block empty if there are no such tags. GDAL's items follow the delivered bands. */
bool gf_geotiff_read(const gf_span *file, uint64_t directory, const gf_bands *bands,
                     gf_buffer *block, gf_error *err);

bool gf_geotiff_write(gf_tiff *tiff, const gf_buffer *block, gf_error *err);

/* Measured from the corner of the first pixel, `at` in the output is `origin + scale * at`. */
typedef struct gf_axis_map {
    double origin, scale;
} gf_axis_map;

typedef struct gf_raster_change {
    gf_axis_map x, y;
    bool other_geometry; /* which those do not describe */
    bool other_values;   /* so statistics are stale */
    bool other_colours;  /* so what is said of one band no longer holds */
    bool other_depth;    /* nor does that, or a no-data value but zero */
} gf_raster_change;

/* Fills an empty block. `dropped` tells that there was a position, which could not follow. */
bool gf_geotiff_adjust(const gf_buffer *in, const gf_raster_change *change, gf_buffer *out,
                       bool *dropped, gf_error *err);

#endif
