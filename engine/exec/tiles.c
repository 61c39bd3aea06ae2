#include "engine/exec/tiles.h"

#include "device/shares.h"
#include "engine/exec/range.h"
#include "filters/tile.h"

enum { IN, WITH, OUT, TABLE, SCRATCH, BLOCK_COUNT };

typedef struct tiling {
    gf_device *device;
    const gf_view *in, *out;
    gf_call host; /* the whole step, with its second input converted */
    gf_stream *stream;
    gf_tile tile;
    gf_patch kept; /* of the tile's own output: the pixels that were asked for */
    uint8_t *blocks[BLOCK_COUNT];
    size_t sizes[BLOCK_COUNT];
} tiling;

static bool cut(tiling *t, gf_patch out, gf_error *err)
{
    if (!gf_tile_cut(&t->tile, t->host.step, out, err))
        return false;
    const int x = t->tile.out.x.start, y = t->tile.out.y.start;
    t->kept = (gf_patch){{out.x.start - x, out.x.end - x}, {out.y.start - y, out.y.end - y}};
    return true;
}

/* What the current tile needs in a block. */
static size_t block_size(const tiling *t, int block)
{
    const gf_step *step = &t->tile.step;
    const int rows = gf_length(t->kept.y);
    const size_t sizes[] = {
        [IN] = gf_stride(step->in) * step->in.height,
        [WITH] = gf_stride(step->with_shape) * step->with_shape.height,
        [OUT] = gf_stride(step->out) * rows,
        [TABLE] = step->table_size,
        [SCRATCH] = gf_step_scratch(step, t->device->tier, rows),
    };
    return sizes[block];
}

/* Whether the current tile fits its share; with `kept`, in blocks that only grow. */
static bool fits(const tiling *t, bool kept)
{
    size_t bytes = 0;
    for (int i = 0; i < BLOCK_COUNT; i++)
        if (i != TABLE || t->tile.step.table != t->host.step->table)
            bytes += GF_MAX(block_size(t, i), kept ? t->sizes[i] : 0);
    return bytes <= gf_share_of(t->device, GF_BANDS_SHARE);
}

static bool is_least(const gf_step *step, int side)
{
    return side <= 1 + step->halo / 4;
}

static gf_extent middle(int length, int size)
{
    return (gf_extent){(size - length) / 2, (size - length) / 2 + length};
}

/* Halves the longer side until a tile fits, or would be little but halo. */
static bool choose_size(tiling *t, gf_shape *size, gf_error *err)
{
    const gf_step *step = t->host.step;
    for (*size = step->out;;) {
        const gf_patch typical = {middle(size->width, step->out.width),
                                  middle(size->height, step->out.height)};
        if (!cut(t, typical, err))
            return false;
        int *longer = size->width > size->height ? &size->width : &size->height;
        if (fits(t, false) || is_least(step, *longer))
            return true;
        *longer = GF_DIV_UP(*longer, 2);
    }
}

static bool grow_blocks(tiling *t, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    const bool afresh = fits(t, false) && !fits(t, true);
    for (int i = 0; afresh && i < BLOCK_COUNT; i++) {
        backend->release(t->device, GF_ON_DEVICE, t->blocks[i]);
        t->blocks[i] = NULL;
        t->sizes[i] = 0;
    }
    for (int i = 0; i < BLOCK_COUNT; i++) {
        if (block_size(t, i) <= t->sizes[i])
            continue;
        backend->release(t->device, GF_ON_DEVICE, t->blocks[i]);
        t->sizes[i] = block_size(t, i);
        if (!(t->blocks[i] = backend->alloc(t->device, GF_ON_DEVICE, t->sizes[i], err)))
            return false;
    }
    return true;
}

static gf_view in_block(const tiling *t, int block, gf_shape shape, int top, int bottom)
{
    return (gf_view){shape, top, bottom, t->blocks[block], (ptrdiff_t)gf_stride(shape)};
}

/* A rectangle of a view, as an image of its own. */
static gf_view part_of(const gf_view *view, int x, int y, int width, int height)
{
    const gf_shape shape = {width, height, view->shape.layout, view->shape.depth};
    uint8_t *corner = gf_row(view, y) + (ptrdiff_t)x * gf_pixel_bytes(shape);
    return (gf_view){shape, 0, height, corner, view->stride};
}

/* A patch that wraps around the image's edges goes in up to four parts. */
static bool upload(const tiling *t, const gf_view *to, const gf_view *from, gf_patch patch,
                   gf_error *err)
{
    const gf_shape whole = from->shape;
    for (int v = 0, height; v < to->shape.height; v += height) {
        const int y = gf_border_index(patch.y.start + v, whole.height, GF_WRAP);
        height = GF_MIN(to->shape.height - v, whole.height - y);
        for (int u = 0, width; u < to->shape.width; u += width) {
            const int x = gf_border_index(patch.x.start + u, whole.width, GF_WRAP);
            width = GF_MIN(to->shape.width - u, whole.width - x);
            const gf_view target = part_of(to, u, v, width, height);
            const gf_view source = part_of(from, x, y, width, height);
            if (!t->device->backend->upload(t->stream, &target, &source, err))
                return false;
        }
    }
    return true;
}

static bool upload_table(const tiling *t, gf_error *err)
{
    const gf_step *step = &t->tile.step;
    const gf_shape bytes = {(int)step->table_size, 1, GF_GRAY, GF_U8};
    const gf_view to = in_block(t, TABLE, bytes, 0, 1),
                  from = {bytes, 0, 1, step->table, to.stride};
    return !step->table || t->device->backend->upload(t->stream, &to, &from, err);
}

static bool do_tile(tiling *t, gf_patch patch, gf_times *times, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    const gf_tile *tile = &t->tile;
    const gf_step *step = &tile->step;
    if (!grow_blocks(t, err))
        return false;
    const gf_call call = {
        .step = step,
        .in = in_block(t, IN, step->in, 0, step->in.height),
        .with = in_block(t, WITH, step->with_shape, 0, step->with_shape.height),
        .out = in_block(t, OUT, step->out, t->kept.y.start, t->kept.y.end),
        .table = t->blocks[TABLE],
        .scratch = t->blocks[SCRATCH],
        .prepared = t->host.prepared,
    };
    const int width = gf_length(patch.x), height = gf_length(patch.y);
    const gf_view made = part_of(&call.out, t->kept.x.start, t->kept.y.start, width, height);
    const gf_view target = part_of(t->out, patch.x.start, patch.y.start, width, height);
    return upload_table(t, err) && upload(t, &call.in, t->in, tile->in, err) &&
           upload(t, &call.with, &t->host.with, tile->with, err) &&
           backend->run(t->stream, &call, err) &&
           backend->download(t->stream, &target, &made, err) &&
           backend->wait(t->stream, times, err);
}

/* A warp's tile may need far more input than the typical one, and is then halved again. */
static bool do_patch(tiling *t, gf_patch patch, gf_times *times, gf_error *err)
{
    if (!cut(t, patch, err))
        return false;
    const bool wide = gf_length(patch.x) > gf_length(patch.y);
    const gf_extent longer = wide ? patch.x : patch.y;
    if (fits(t, false) || is_least(t->host.step, gf_length(longer)))
        return do_tile(t, patch, times, err);
    gf_patch first = patch, second = patch;
    (wide ? &first.x : &first.y)->end = (wide ? &second.x : &second.y)->start =
        longer.start + gf_length(longer) / 2;
    return do_patch(t, first, times, err) && do_patch(t, second, times, err);
}

static bool do_tiles(tiling *t, const gf_context *context, gf_times *times, gf_error *err)
{
    const gf_shape whole = t->out->shape;
    gf_shape size;
    if (!choose_size(t, &size, err))
        return false;
    for (int y = 0; y < whole.height; y += size.height) {
        for (int x = 0; x < whole.width; x += size.width) {
            const gf_patch patch = {{x, GF_MIN(x + size.width, whole.width)},
                                    {y, GF_MIN(y + size.height, whole.height)}};
            if (gf_interrupted(context))
                return gf_fail(err, "the work was cancelled");
            if (!do_patch(t, patch, times, err))
                return false;
        }
    }
    return true;
}

bool gf_run_tiles(gf_binder *binder, gf_device *device, const gf_step *step, const gf_view *in,
                  const gf_view *out, gf_error *err)
{
    const gf_backend *backend = device->backend;
    gf_device *cpu = binder->context->cpu;
    tiling t = {.device = device, .in = in, .out = out};
    gf_binding binding;
    const bool ok = gf_bind(binder, cpu, step, &t.host, &binding, err) &&
                    gf_bind_kernel(binder, device, &t.host, &binding, err) &&
                    (!step->check || gf_range_scan_image(cpu, step, in, binder->times, err)) &&
                    (t.stream = backend->open_stream(device, err)) &&
                    do_tiles(&t, binder->context, binder->times, err);
    if (t.stream)
        backend->close_stream(t.stream);
    for (int i = 0; i < BLOCK_COUNT; i++)
        backend->release(device, GF_ON_DEVICE, t.blocks[i]);
    gf_unbind(&binding);
    gf_tile_free(&t.tile);
    return ok;
}
