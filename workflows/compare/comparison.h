/* What a comparison is asked, and what it finds. */
#ifndef GF_WORKFLOWS_COMPARE_COMPARISON_H
#define GF_WORKFLOWS_COMPARE_COMPARISON_H

#include "engine/chain/input.h"
#include "engine/session/session.h"
#include "workflows/compare/options.h"

typedef struct gf_compare_job {
    const char *a, *b;
    const gf_view *images[2]; /* if set, these host images are compared, and are only named above */
    gf_view decoded[2]; /* optional: the files' pixels as they are stored, which may be changed */
    const gf_compare_options *options;
    gf_input_options reading;

    /* NULL for no picture. It is written of the first frame that fails, as large as the larger
     * sides of the two. If the pair passes, a picture that an earlier comparison left there is
     * removed. */
    const char *picture;
    bool overwrite;     /* it may replace a file that no comparison wrote */
    const char *format; /* NULL for that of the picture's extension */
    gf_write_options writing;
    const char *thumbnail; /* NULL, or a small PNG to write along with the picture */

    gf_choice device;
    gf_session *session; /* NULL for one of its own, on `device` */
} gf_compare_job;

enum { GF_MAX_CHANGES = 100, GF_MAX_MOVES = 8, GF_MAX_FRAME_RANGES = 32, GF_MAX_LISTED_BANDS = 16 };

/* The box around differing pixels that lie close together. */
typedef struct gf_change {
    gf_area area;
    int64_t pixels;
} gf_change;

/* A's `count` rows, or columns, from `from` on lie `by` further down, or right, in B. */
typedef struct gf_move {
    bool columns;
    int from, count, by;
} gf_move;

typedef struct gf_frame_range {
    int64_t from, count;
} gf_frame_range;

typedef struct gf_frame_results {
    int64_t counts[2];                          /* of A and B; 1 if a frame was chosen */
    int64_t failed;                             /* with those that only one has */
    int64_t shown;                              /* the first that failed, or else 0 */
    gf_frame_range ranges[GF_MAX_FRAME_RANGES]; /* of the first that failed */
    int range_count;
} gf_frame_results;

/* A band outside the picture that has differing pixels, or that only one file has. */
typedef struct gf_band_change {
    char name[64]; /* or its number */
    bool present[2];
} gf_band_change;

/*
 * A plain value, with nothing to free. Counts are of all frames, and measures of the worst frame
 * and band. Shapes, regions, moves and bands are those of the frame that is shown.
 */
typedef struct gf_comparison {
    bool same;          /* the verdict */
    const char *metric; /* its lasting name, such as "screen2" */
    gf_shape a, b;      /* upright; empty for a file that lacks the frame */
    bool overlap_only;  /* the sizes differ, within --max-size-diff */
    gf_frame_results frames;

    /* Pixels that only one image has differ, unless `overlap_only` ignores them. Ignored pixels are
     * in no count. */
    int64_t compared_pixels, diff_pixels, excused_pixels;

    /* Of the pixels that both have. */
    double max_delta; /* in 8-bit levels */
    double psnr;      /* infinite if they are equal */
    double ssim;      /* NaN unless it was asked for */

    /* From the top down. Boxes join over wider gaps where there would be too many. */
    gf_change regions[GF_MAX_CHANGES];
    gf_move moves[GF_MAX_MOVES];
    int region_count, move_count;

    gf_band_change bands[GF_MAX_LISTED_BANDS]; /* the first of `band_count` */
    int band_count;

    gf_usage usage;
    gf_error warning; /* of its own session */
} gf_comparison;

GF_INLINE bool gf_sizes_differ(const gf_comparison *result)
{
    return result->a.width != result->b.width || result->a.height != result->b.height;
}

GF_INLINE bool gf_has_frames(const gf_comparison *result)
{
    return GF_MAX(result->frames.counts[0], result->frames.counts[1]) > 1;
}

/* Whether both files have the frame that is shown. */
GF_INLINE bool gf_both_shown(const gf_comparison *result)
{
    return result->a.width > 0 && result->b.width > 0;
}

/* Writes such as "rows from 212 moved down by 10". */
void gf_describe_move(const gf_move *move, char *text, size_t size);

#endif
