/*
 * libjpeg tells that it passed over bytes in a scan, but not whether they were padding. So its
 * scans are noted as it meets them, and are gone through again if that happens.
 */
#ifndef GF_IO_JPEG_SCAN_LOG_H
#define GF_IO_JPEG_SCAN_LOG_H

#include "core/memory.h"
#include "io/jpeg/errors.h"

typedef struct gf_jpeg_scan_log {
    int count;
    gf_buffer entries;
} gf_jpeg_scan_log;

/* Notes the scan that libjpeg is about to decode, whose data starts at `offset`. */
bool gf_jpeg_log_scan(gf_jpeg_scan_log *log, const struct jpeg_decompress_struct *jpeg,
                      size_t offset, gf_error *err);

/* Checks that every scan in `data` is flawless but for padding. */
bool gf_jpeg_check_scans(const gf_jpeg_scan_log *log, const struct jpeg_decompress_struct *jpeg,
                         const uint8_t *data, size_t size, gf_error *err);

#endif
