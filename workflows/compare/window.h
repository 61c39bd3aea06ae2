/* The same rows of one or two files, in one layout and depth, sliding down as they are decoded. */
#ifndef GF_WORKFLOWS_COMPARE_WINDOW_H
#define GF_WORKFLOWS_COMPARE_WINDOW_H

#include "workflows/compare/pair.h"

typedef struct gf_window {
    gf_context *context;
    gf_reader *readers[2]; /* the second may be NULL */
    gf_view images[2];     /* each has its file's size */
    int bottom, height;    /* of the taller */
    int part_rows, parts;  /* that a thread decodes of a file, and that each slide adds */
    int most_rows;
    void *buffers[2];
    bool in_place[2]; /* the rows lie in a whole image */
} gf_window;

/* It takes the layout and depth of `shape`, and has no memory yet. Up to `overlap` rows will be
 * kept in each slide. */
gf_window gf_window_for(gf_context *context, gf_reader *a, gf_reader *b, gf_shape shape,
                        int overlap);

/* Close it even after an error. */
bool gf_window_open(gf_window *window, gf_error *err);
void gf_window_close(gf_window *window);

enum { GF_LONG_SLIDE = 4 };

/*
 * Drops the rows above `top`, and decodes some more: `length` times as many, up to GF_LONG_SLIDE.
 * Adds to `times`.
 */
bool gf_window_slide(gf_window *window, int top, int length, gf_times *times, gf_error *err);

/* From now on, one file's rows are decoded into this whole image, and stay there. */
void gf_window_move_into(gf_window *window, int file, const gf_view *whole);

/* The last slide: the window moves into these whole images, and takes all the rows from `top`. */
bool gf_window_finish(gf_window *window, const gf_pair *pair, int top, gf_times *times,
                      gf_error *err);

/* A band as an image of its own. */
GF_INLINE gf_view gf_alone(gf_view band)
{
    band.shape.height = band.bottom -= band.top;
    band.top = 0;
    return band;
}

#endif
