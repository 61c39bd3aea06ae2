/* A quick test of whether deflate's matches would shrink filtered rows far more than runs do. */
#ifndef GF_IO_PNG_REPEATS_H
#define GF_IO_PNG_REPEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool gf_png_rows_repeat(const uint8_t *data, size_t size, size_t stride);

#endif
