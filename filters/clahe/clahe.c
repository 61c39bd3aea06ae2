#include "filters/clahe/clahe.h"

#include "core/scan.h"
#include "filters/op.h"
#include "filters/range/extremes.h"
#include "filters/tile.h"

enum { MOST_TILES_ACROSS = 256, MOST_DEEP_TILES = 1024 };

void gf_tile_histograms_ref(const gf_call *call)
{
    const gf_clahe_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    for (int slice = call->out.top; slice < call->out.bottom; slice++) {
        uint32_t *counts = memset(gf_row(&call->out, slice), 0, gf_row_bytes(call->out.shape));
        const gf_rows rows = gf_clahe_slice(args, slice);
        for (int y = rows.top; y < rows.bottom; y++) {
            const uint8_t *row = gf_border_row(&call->in, y, GF_REFLECT101);
            for (int x = 0; x < args->x.tiles * args->x.size; x++) {
                const int source = gf_border_index(x, shape.width, GF_REFLECT101);
                const gf_rgba pixel = gf_load_rgba(row, source, shape.layout, shape.depth);
                counts[x / args->x.size * gf_bin_count(shape.depth) +
                       gf_clahe_bin(pixel, args, gf_colors(shape.layout), shape.depth)]++;
            }
        }
    }
}

void gf_clahe_ref(const gf_call *call)
{
    const gf_clahe_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < shape.width; x++) {
            gf_rgba pixel = gf_load_rgba(gf_row(&call->in, y), x, shape.layout, shape.depth);
            pixel = gf_clahe_pixel(pixel, gf_clahe_locate(args->x, x), gf_clahe_locate(args->y, y),
                                   call->table, args, gf_colors(shape.layout), shape.depth);
            gf_store_rgba(gf_row(&call->out, y), x, pixel, shape.layout, shape.depth);
        }
    }
}

static gf_rows counted_rows(const gf_step *step, gf_rows out)
{
    const gf_clahe_args *args = step->args;
    const int height = step->in.height, overhang = args->y.tiles * args->y.size - height;
    const int top = gf_clahe_slice(args, out.top).top;
    const int bottom = gf_clahe_slice(args, out.bottom - 1).bottom;
    return (gf_rows){GF_CLAMP(height - 1 - overhang, 0, top), GF_MIN(bottom, height)};
}

/* Free the result even after an error. */
static bool count_tiles(gf_inspector *input, const gf_clahe_args *args, gf_view *counts,
                        gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_tile_histograms), .reads = counted_rows};
    const int bins = args->x.tiles * gf_bin_count(input->shape.depth);
    const gf_shape out = {bins, args->y.tiles * args->slices, GF_GRAY, GF_F32}; /* for 32 bits */
    gf_plan plan = gf_plan_start(input->shape);
    const bool ok = gf_plan_add(&plan, &kernels, out, args, sizeof *args, err) &&
                    input->run(input, &plan, counts, err);
    gf_plan_free(&plan);
    return ok;
}

/* Clips the histogram, and deals the excess out evenly: the last of it to every so many bins. */
static void make_curve(uint16_t *curve, uint64_t *histogram, int bins, const gf_clahe_args *args)
{
    const int64_t area = (int64_t)args->x.size * args->y.size;
    const uint64_t limit =
        args->limit > 0 ? (uint64_t)fmax(args->limit * (double)area / bins, 1) : UINT64_MAX;
    uint64_t excess = 0, passed = 0;
    for (int i = 0; i < bins; i++) {
        const uint64_t kept = GF_MIN(histogram[i], limit);
        excess += histogram[i] - kept;
        histogram[i] = kept;
    }
    const uint64_t each = excess / bins, rest = excess % bins;
    for (uint64_t k = 0; k < rest; k++)
        histogram[k * (bins / rest)]++;
    const float scale = (float)(bins - 1) / (float)area;
    for (int i = 0; i < bins; i++) {
        passed += histogram[i] + each;
        const float level = (float)(int64_t)passed * scale + GF_ROUNDER; /* a tie goes to even */
        curve[i] = (uint16_t)gf_float_bits(level);
    }
}

static void interleave_corners(uint32_t *table, const uint16_t *curves, const gf_clahe_args *args)
{
    for (int row = 0; row <= args->y.tiles; row++) {
        for (int column = 0; column <= args->x.tiles; column++, table += 256) {
            memset(table, 0, 256 * sizeof *table);
            for (int corner = 0; corner < 4; corner++) {
                const uint16_t *curve = curves + gf_clahe_tile(args, column, row, corner) * 256;
                for (int level = 0; level < 256; level++)
                    table[level] |= (uint32_t)curve[level] << 8 * corner;
            }
        }
    }
}

static bool fill_table(gf_step *step, const gf_view *counts, gf_error *err)
{
    const gf_clahe_args *args = step->args;
    const bool bytes = step->in.depth == GF_U8;
    const int bins = gf_bin_count(step->in.depth), tiles = args->x.tiles * args->y.tiles;
    uint64_t *histogram =
        gf_alloc(bins * (sizeof *histogram + (bytes ? tiles * sizeof(uint16_t) : 0)), err);
    if (!histogram)
        return false;
    uint16_t *curves = bytes ? (uint16_t *)(histogram + bins) : step->table;
    for (int tile = 0; tile < tiles; tile++) {
        memset(histogram, 0, bins * sizeof *histogram);
        for (int k = 0; k < args->slices; k++) {
            const uint8_t *row = gf_row(counts, tile / args->x.tiles * args->slices + k);
            for (int i = 0; i < bins; i++)
                histogram[i] += ((const uint32_t *)row)[tile % args->x.tiles * bins + i];
        }
        make_curve(curves + tile * bins, histogram, bins, args);
    }
    if (bytes)
        interleave_corners(step->table, curves, args);
    free(histogram);
    return true;
}

static bool adapt(gf_step *step, gf_inspector *input, gf_error *err)
{
    gf_clahe_args *args = step->args;
    gf_binning span;
    if (!gf_inspect_span(input, &span, err))
        return false;
    args->low = span.low;
    args->high = span.high;
    gf_view counts = {0};
    const bool ok = count_tiles(input, args, &counts, err) && fill_table(step, &counts, err);
    gf_image_free(&counts);
    return ok;
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_clahe_args *args = gf_tile_own_args(tile, sizeof *args, err);
    if (args) {
        args->x.origin = tile->out.x.start;
        args->y.origin = tile->out.y.start;
    }
    return args != NULL;
}

static bool parse_tiles(const char *text, gf_depth depth, int64_t tiles[2], gf_error *err)
{
    const char *pair = text, *single = text;
    if (gf_scan_integer(&single, &tiles[0]) && !*single)
        tiles[1] = tiles[0];
    else if (!gf_scan_size(&pair, &tiles[0], &tiles[1]) || *pair)
        tiles[0] = tiles[1] = 0;
    if (tiles[0] < 1 || GF_MAX(tiles[0], tiles[1]) > MOST_TILES_ACROSS)
        return gf_fail(err, "--tiles must be WxH or N, each from 1 to %d, not '%.100s'",
                       MOST_TILES_ACROSS, text);
    return depth == GF_U8 || tiles[0] * tiles[1] <= MOST_DEEP_TILES ||
           gf_fail(err, "--tiles %.100s: an image of more than 8 bits has at most %d tiles", text,
                   MOST_DEEP_TILES);
}

/* As in OpenCV, if the tiles fail to divide either side, they grow in both directions. */
static gf_clahe_args lay_out(gf_shape shape, int across, int down)
{
    const bool grown = shape.width % across || shape.height % down;
    const int width = shape.width / across + grown, height = shape.height / down + grown;
    /* Slices large enough that their histograms are small beside them. */
    const int slice_pixels = GF_MAX(1 << 19, 8 * across * gf_bin_count(shape.depth));
    const int slice_rows = GF_MIN(GF_DIV_UP(slice_pixels, shape.width), height);
    return (gf_clahe_args){{across, width, 1.0f / (float)width, 0},
                           {down, height, 1.0f / (float)height, 0},
                           .high = 1,
                           .slices = GF_DIV_UP(height, slice_rows),
                           .slice_rows = slice_rows};
}

enum { TILES, LIMIT };

static const gf_param params[] = {
    [TILES] = {"tiles", GF_PARAM_TEXT, "WxH|N",
               "How many tiles across and down: up to 256 each, and 1024 in all beyond 8 bits.",
               .fallback = "8x8"},
    [LIMIT] = {"limit", GF_PARAM_NUMBER, "L",
               "Clips a tile's histogram at L times its mean; 0 does not clip.", "2", .max = 65536},
    {0},
};

static bool plan_clahe(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_clahe), .tile = cut_tile};
    const gf_shape shape = plan->shape;
    int64_t tiles[2];
    if (!parse_tiles(values[TILES].text, shape.depth, tiles, err))
        return false;
    gf_clahe_args args = lay_out(shape, (int)tiles[0], (int)tiles[1]);
    args.limit = values[LIMIT].number;
    const size_t table_size = shape.depth == GF_U8
                                  ? (tiles[0] + 1) * (tiles[1] + 1) * 256 * sizeof(uint32_t)
                                  : tiles[0] * tiles[1] * gf_table_bytes(shape.depth);
    gf_step *step = gf_plan_add(plan, &kernels, shape, &args, sizeof args, err);
    if (!step || !gf_step_add_table(step, table_size, err))
        return false;
    step->adapt = adapt;
    step->cost = (shape.depth == GF_U8 ? 2.0f : 6.0f) / (float)gf_channels(shape.layout);
    plan->fractions = true;
    plan->scale = GF_UNIT_SCALE;
    return true;
}

const gf_op gf_op_clahe = {
    .name = "clahe",
    .summary = "Equalise contrast locally",
    .details =
        "Contrast-limited adaptive histogram equalisation, within 1 level of OpenCV's. In a "
        "colour image it works on the grey, and adds the change to all three colours. Floats "
        "are treated as 16-bit levels from 0 to 1, or over the image's own range if it "
        "leaves that. Alpha is copied.",
    .params = params,
    .examples =
        (const char *const[]){"--tiles 4x4 --limit 3", "--tiles 1 --limit 0", "--tiles 7x2", NULL},
    .plan = plan_clahe,
};
