#include "tests/support/engines.h"

#include <unistd.h>

#include "core/memory.h"
#include "io/jpeg/errors.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"

stand_in_engines_state stand_in_engines;

enum { SELF_CHECKS = 5 };

typedef struct engines {
    gf_hardware hardware;
    atomic_bool submitting;
    gf_order rounds[GF_ENGINE_LANES][STAND_IN_ENGINES];
    int counts[GF_ENGINE_LANES];
} engines;

/* These run on other threads than the test's, from which cmocka cannot report. */
static void require(bool condition, const char *rule)
{
    if (!condition) {
        fprintf(stderr, "stand-in engines: %s\n", rule);
        abort();
    }
}

/* Rows below the plane go to a spare one. Its stride has room for whole blocks. */
static void decode(const gf_order *order)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, order->file, order->size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.raw_data_out = TRUE;
    jpeg_start_decompress(&jpeg);
    uint8_t *out = stand_in_reveal(order->out), spare[GF_ENGINE_MAX_SIDE];
    for (int unit = 0; jpeg.output_scanline < jpeg.output_height; unit++) {
        JSAMPROW rows[3][2 * DCTSIZE];
        for (int c = 0; c < jpeg.num_components; c++) {
            const gf_plane *plane = &order->planes.of[c];
            const int count = jpeg.comp_info[c].v_samp_factor * DCTSIZE;
            for (int i = 0, y = unit * count; i < count; i++, y++)
                rows[c][i] = y < plane->height ? out + plane->offset + y * plane->stride : spare;
        }
        jpeg_read_raw_data(&jpeg, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 2 * DCTSIZE);
    }
    jpeg_finish_decompress(&jpeg);
    require(errors.num_warnings == 0, "a damaged file was let in");
    jpeg_destroy_decompress(&jpeg);
    out[0] ^= stand_in_engines.fault == ENGINES_INEXACT;
}

static bool submit(gf_hardware *hardware, int lane, gf_order *const *orders, int count,
                   gf_error *err)
{
    engines *e = (engines *)hardware;
    require(!atomic_exchange(&e->submitting, true), "two threads submit at once");
    require(e->counts[lane] == 0 && count >= 1 && count <= STAND_IN_ENGINES, "a lane overflows");
    for (int i = 0; i < count; i++)
        if (!(orders[i]->refused = stand_in_engines.fault == ENGINES_REFUSING))
            e->rounds[lane][e->counts[lane]++] = *orders[i];
    stand_in_engines.rounds++;
    stand_in_engines.largest_round = GF_MAX(stand_in_engines.largest_round, count);
    e->submitting = false;
    return stand_in_engines.fault != ENGINES_FAILING || gf_fail(err, "failed on demand");
}

static bool finish(gf_hardware *hardware, int lane, gf_error *err)
{
    (void)err;
    engines *e = (engines *)hardware;
    const bool held = stand_in_engines.rounds_may_end && stand_in_engines.files >= SELF_CHECKS;
    for (int i = 0; held && !stand_in_engines.rounds_may_end(); i++) {
        require(i < 60000, "a round was held for a minute");
        usleep(1000);
    }
    for (; e->counts[lane] > 0; stand_in_engines.files++)
        decode(&e->rounds[lane][--e->counts[lane]]);
    return true;
}

static void shut(gf_hardware *hardware)
{
    free(hardware);
}

gf_hardware *stand_in_engines_open(int gpu, gf_error *err)
{
    (void)gpu;
    const bool present = stand_in_engines.fault != ENGINES_ABSENT || gf_fail(err, "none at all");
    engines *e = present ? gf_alloc_zero(sizeof *e, err) : NULL;
    if (e)
        e->hardware = (gf_hardware){STAND_IN_ENGINES, submit, finish, shut};
    return (gf_hardware *)e;
}
