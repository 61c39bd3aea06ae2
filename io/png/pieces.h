/*
 * Inflates one zlib stream on many threads. The stream is cut into pieces, and each is inflated
 * from the first place that looks like the start of a block. That guess counts only if the piece
 * before ends exactly there; otherwise the piece is inflated again from where that one did end.
 *
 * There are no threads here: a caller whose bytes are not ready works on whatever comes next.
 */
#ifndef GF_IO_PNG_PIECES_H
#define GF_IO_PNG_PIECES_H

#include "io/decoder.h"
#include "io/png/pixel_stream.h"

typedef struct gf_png_pieces gf_png_pieces;

/*
 * The size of piece that suits this file, or 0 if one thread should inflate it. The reader's input
 * is at the first IDAT chunk's data, of which there are `chunk_bytes`.
 */
size_t gf_png_piece_bytes(gf_reader *reader, size_t chunk_bytes);

/* Callers wait at `changes`, so cancelling it releases them. */
gf_png_pieces *gf_png_pieces_open(gf_png_stream *stream, size_t piece_bytes, int threads,
                                  gf_turnstile *changes, gf_error *err);
void gf_png_pieces_close(gf_png_pieces *pieces);

/* Each inflated byte is read once. A call may wait for those that read the bytes before its own. */
bool gf_png_pieces_read(gf_png_pieces *pieces, uint64_t offset, uint8_t *out, size_t size,
                        gf_error *err);

/* Checks the rest of the file, once every read has returned. */
bool gf_png_pieces_finish(gf_png_pieces *pieces, gf_error *err);

#endif
