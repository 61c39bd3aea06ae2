#include "tests/api/stand_in_cuda.h"

#include "device/foreign.h"
#include "engine/exec/band_reader.h"
#include "tests/support/gpu.h"

void *expected_stream;

/* For Python's tests, which cannot call it. */
__attribute__((constructor)) static void start_sound(void)
{
    stand_in_reset(-1);
}

gf_view revealed(gf_view view)
{
    view.data = stand_in_reveal(view.data);
    return view;
}

static bool check_route(int gpu, void *stream, gf_error *err)
{
    return (gpu == 1 && stream == expected_stream) || gf_fail(err, "the wrong GPU or stream");
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names these */
__typeof__(gf_cuda_open) __wrap_gf_cuda_open;
__typeof__(gf_foreign_import) __wrap_gf_foreign_import, __wrap_gf_foreign_export;

gf_device *__wrap_gf_cuda_open(int index, gf_error *err)
{
    return stand_in_open(index, err);
}

bool __wrap_gf_foreign_import(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                              gf_error *err)
{
    const gf_view to = revealed(*ours), from = revealed(*foreign);
    gf_copy_rows(&to, &from);
    if (to.shape.depth == GF_F32)
        gf_unify_nans(&to);
    return check_route(gpu, stream, err);
}

bool __wrap_gf_foreign_export(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                              gf_error *err)
{
    const gf_view to = revealed(*foreign), from = revealed(*ours);
    gf_copy_rows(&to, &from);
    return check_route(gpu, stream, err);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void *disguise(void *address)
{
    return (void *)(2 * (uintptr_t)address - (uintptr_t)stand_in_reveal(address));
}

void *lend(const void *bytes, size_t size)
{
    return disguise(memcpy(malloc(size), bytes, size));
}

void reclaim(void *block, void *bytes, size_t size)
{
    memcpy(bytes, stand_in_reveal(block), size);
    free(stand_in_reveal(block));
}
