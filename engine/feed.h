/*
 * Feeds a pass from a file. A row is decoded once, by the first band that needs it, and rows that
 * neighbours share are handed on from band to band.
 */
#ifndef GF_ENGINE_FEED_H
#define GF_ENGINE_FEED_H

#include "core/turnstile.h"
#include "engine/bands.h"

typedef struct gf_feed {
    const gf_bands *bands;
    gf_turnstile turn; /* counts bands, and guards `shared` */
    gf_view shared;
} gf_feed;

/* gf_reader_read(), for rows that kernels will see. */
bool gf_read_rows(gf_reader *reader, const gf_view *rows, gf_error *err);

/* Close the feed even after an error. */
bool gf_feed_open(gf_feed *feed, const gf_bands *bands, gf_error *err);
void gf_feed_close(gf_feed *feed);

/* Fills `rows`, which are those of gf_band_holds(). May wait for earlier bands. */
bool gf_feed_band(gf_feed *feed, int band, const gf_view *rows, gf_error *err);

/* Reads what no band needed, since damage there is an error too. */
bool gf_feed_finish(gf_feed *feed, gf_error *err);

/* Wakes the bands that wait for one which failed. */
void gf_feed_cancel(gf_feed *feed);

/* With every NaN alike from the start, kernels that only move samples need not look at them. */
void gf_unify_nans(const gf_view *rows);

#endif
