/*
 * Inflates one zlib stream on many threads. The stream is cut into partitions, and each is inflated
 * from the first place that looks like the start of a block. That guess counts only if the
 * partition before ends exactly there; otherwise the partition is inflated again from where that
 * one did end.
 *
 * There are no threads here: a caller whose bytes are not ready works on whatever comes next.
 */
#ifndef GF_IO_PNG_PARTITIONS_H
#define GF_IO_PNG_PARTITIONS_H

#include "io/decoder.h"
#include "io/png/pixel_stream.h"

typedef struct gf_png_partitions gf_png_partitions;

/*
 * The size of partition that suits this file, or 0 if one thread should inflate it. The reader's
 * input is at the first IDAT chunk's data, of which there are `chunk_bytes`.
 */
size_t gf_png_partition_bytes(gf_reader *reader, size_t chunk_bytes);

/* Callers wait at `changes`, so cancelling it releases them. */
gf_png_partitions *gf_png_partitions_open(gf_png_stream *stream, size_t partition_bytes,
                                          int threads, gf_gate *changes, gf_error *err);
void gf_png_partitions_close(gf_png_partitions *partitions);

/* Each inflated byte is read once. A call may wait for those that read the bytes before its own. */
bool gf_png_partitions_read(gf_png_partitions *partitions, uint64_t offset, uint8_t *out,
                            size_t size, gf_error *err);

/* Checks the rest of the file, once every read has returned. */
bool gf_png_partitions_finish(gf_png_partitions *partitions, gf_error *err);

#endif
