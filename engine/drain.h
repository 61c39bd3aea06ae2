/*
 * Takes a pass's bands to a file. Bands are shorter than the writer's strips where a whole strip
 * would need too much input, as in a strong shrink. Their rows then gather here.
 */
#ifndef GF_ENGINE_DRAIN_H
#define GF_ENGINE_DRAIN_H

#include "core/turnstile.h"
#include "engine/bands.h"

typedef struct gf_drain {
    gf_writer *writer;
    gf_turnstile turn; /* counts rows, and guards `strip` */
    gf_view strip;     /* without data if bands are whole strips */
} gf_drain;

/* The pass need not have a writer. Close the drain even after an error. */
bool gf_drain_open(gf_drain *drain, const gf_bands *bands, gf_error *err);
void gf_drain_close(gf_drain *drain);

/* May wait for earlier bands. */
bool gf_drain_band(gf_drain *drain, const gf_view *rows, gf_error *err);

/* Wakes the bands that wait for one which failed. */
void gf_drain_cancel(gf_drain *drain);

#endif
