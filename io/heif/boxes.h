/* The boxes of ISO's base media file format, and the big-endian fields in them. */
#ifndef GF_IO_HEIF_BOXES_H
#define GF_IO_HEIF_BOXES_H

#include "io/fs/span.h"

/* Bytes that are consumed from the front. Beyond their end are zeros, which set `overrun`. */
typedef struct gf_cursor {
    const uint8_t *data;
    size_t size;
    bool overrun;
} gf_cursor;

/* An integer of 0 to 8 bytes. */
uint64_t gf_take_number(gf_cursor *from, int bytes);
gf_cursor gf_take_bytes(gf_cursor *from, uint64_t size);

/* Up to a NUL, which is consumed too, or to the end. */
gf_cursor gf_take_string(gf_cursor *from);
bool gf_cursor_is(gf_cursor text, const char *string);

/* Four characters, with ? for any that cannot be printed. */
typedef struct gf_fourcc {
    char text[5];
} gf_fourcc;

gf_fourcc gf_take_fourcc(gf_cursor *from);

/* Whether it is in a list that has a blank after each but the last. */
bool gf_fourcc_in(gf_fourcc code, const char *list);

typedef struct gf_box {
    gf_fourcc type;
    gf_cursor body; /* its data is NULL if there is no such box */
} gf_box;

/* False at the end, and for a box that does not fit, which is an overrun. */
bool gf_take_box(gf_cursor *from, gf_box *box);

/* The body of the first box of a type. */
gf_cursor gf_find_box(gf_cursor boxes, const char *type);

/* A box at the top level, which stays on disk. It may claim to end beyond the file. */
typedef struct gf_file_box {
    gf_fourcc type;
    uint64_t body, end;
} gf_file_box;

/* Sets `end` to 0 if no box starts at the offset. */
bool gf_read_file_box(const gf_span *file, uint64_t offset, gf_file_box *box, gf_error *err);

#endif
