/*
 * Draws an animation's frames on a canvas, for GIF, APNG and WebP. As in browsers, that is
 * transparent where no frame is shown. The file stays on disk. A frame is decoded only when rows
 * are wanted that show it, and then once, since the player passes from one frame's reader to the
 * next.
 */
#ifndef GF_IO_PLAYER_H
#define GF_IO_PLAYER_H

#include "io/decoder.h"

/* What becomes of a frame's area before the next is drawn. */
typedef enum gf_disposal { GF_LEAVE, GF_CLEAR, GF_RESTORE } gf_disposal;

typedef struct gf_frame_place {
    uint64_t offset;
    int index;
    uint32_t sequence; /* APNG's number of the chunk there */
} gf_frame_place;

typedef struct gf_frame_header {
    gf_frame_place place, next;
    int x, y, width, height; /* within the canvas */
    gf_disposal disposal;
    bool blended;     /* what lies under it may show through */
    bool translucent; /* it brings alpha of its own */
    uint8_t blank[8]; /* the pixel that clears the canvas */
    gf_timing timing;
} gf_frame_header;

typedef struct gf_player gf_player;

typedef struct gf_player_format {
    size_t size; /* of a structure that starts with the player */
    const char *codec;
    /* Fills in a header that has only its place, and the next one's index. */
    bool (*read_header)(gf_player *player, gf_frame_header *frame, gf_error *err);
    /* `area` is the frame's part of the canvas. Without one, the frame is only checked. */
    bool (*draw)(gf_player *player, const gf_frame_header *frame, const gf_view *area,
                 gf_error *err);
    /* Adds what else it knows of the current frame to the info. */
    bool (*describe)(gf_player *player, gf_reader *reader, gf_error *err);
    void (*close)(gf_player *player);
} gf_player_format;

/* What the frames so far have made of the canvas. */
typedef struct gf_canvas_state {
    gf_frame_header frame; /* the latest */
    gf_frame_place base;   /* no frame before it can be seen in that one */
    bool alone;            /* nor can any but itself */
    bool blank;            /* once it is disposed of, all is transparent... */
    bool exposed;          /* ...or some may be */
    bool alpha;            /* some transparency has been shown */
} gf_canvas_state;

struct gf_player {
    const gf_player_format *format;
    gf_span file;

    /* The format sets these before it starts the player. The shape has alpha. */
    gf_shape shape;
    int frames;
    uint32_t plays;
    bool alpha; /* every frame is delivered with it */
    gf_metadata metadata;

    bool exposes; /* some frame shows the bare canvas; known only if all are wanted */

    gf_canvas_state now;
    gf_view canvas, saved; /* grey if they hold a palette's indices... */
    uint8_t blank_index;   /* ...and then this clears them */
    gf_frame_header drawn; /* the last frame that the canvas has followed */
    bool restorable;       /* `saved` has what lay under it */
};

/* Gives the reader a zeroed player of its file. */
gf_player *gf_player_create(gf_reader *reader, const gf_player_format *format, gf_error *err);
void gf_player_close(gf_player *player);

/* Goes from the first frame, at this offset, to the options' frame, and fills in the info. */
bool gf_player_start(gf_reader *reader, uint64_t offset, gf_error *err);

/* In place of a decoder's `open`, for a reader that has taken over the player of the frame before.
 */
bool gf_player_resume(gf_reader *reader, gf_error *err);

/* For a decoder's table. */
void gf_player_take_indices(gf_reader *reader);
bool gf_player_read(gf_reader *reader, const gf_view *band, gf_error *err);

/* The frame's part of a whole image. */
gf_view gf_frame_area(const gf_view *canvas, const gf_frame_header *frame);

#endif
