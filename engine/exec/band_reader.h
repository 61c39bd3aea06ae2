/*
 * Supplies a pass from a file. A row is decoded once, by the first band that needs it, and rows
 * that neighbours share are handed on from band to band.
 */
#ifndef GF_ENGINE_EXEC_BAND_READER_H
#define GF_ENGINE_EXEC_BAND_READER_H

#include "core/gate.h"
#include "engine/exec/bands.h"

typedef struct gf_band_reader {
    const gf_bands *bands;
    gf_gate turn; /* counts bands, and guards `shared` */
    gf_view shared;
} gf_band_reader;

/* gf_reader_read(), for rows that kernels will see. */
bool gf_read_rows(gf_reader *reader, const gf_view *rows, gf_error *err);

/* Close the reader even after an error. */
bool gf_band_reader_open(gf_band_reader *reader, const gf_bands *bands, gf_error *err);
void gf_band_reader_close(gf_band_reader *reader);

/* Fills `rows`, which are those of gf_band_holds(). May wait for earlier bands. */
bool gf_band_reader_read(gf_band_reader *reader, int band, const gf_view *rows, gf_error *err);

/* Reads what no band needed, since damage there is an error too. */
bool gf_band_reader_finish(gf_band_reader *reader, gf_error *err);

/* Wakes the bands that wait for one which failed. */
void gf_band_reader_cancel(gf_band_reader *reader);

/* With every NaN alike from the start, kernels that only move samples need not look at them. */
void gf_unify_nans(const gf_view *rows);

#endif
