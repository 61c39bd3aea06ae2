/*
 * Takes a pass's bands to a file. Bands are shorter than the writer's strips where a whole strip
 * would need too much input, as in a strong shrink. Their rows then gather here.
 */
#ifndef GF_ENGINE_EXEC_BAND_WRITER_H
#define GF_ENGINE_EXEC_BAND_WRITER_H

#include "core/gate.h"
#include "engine/exec/bands.h"

typedef struct gf_band_writer {
    gf_writer *writer;
    gf_gate turn;  /* counts rows, and guards `strip` */
    gf_view strip; /* without data if bands are whole strips */
} gf_band_writer;

/* The pass need not have a writer. Close the writer even after an error. */
bool gf_band_writer_open(gf_band_writer *writer, const gf_bands *bands, gf_error *err);
void gf_band_writer_close(gf_band_writer *writer);

/* May wait for earlier bands. */
bool gf_band_writer_write(gf_band_writer *writer, const gf_view *rows, gf_error *err);

/* Wakes the bands that wait for one which failed. */
void gf_band_writer_cancel(gf_band_writer *writer);

#endif
