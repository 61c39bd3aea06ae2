#include "engine/exec/bands.h"

#include "device/shares.h"

enum {
    CPU_BAND_BYTES = 256 << 10,      /* a band's input and output fit a level 2 cache together */
    GPU_BAND_BYTES = 2 << 20,        /* enough to repay a copy's latency; pinning more is slow */
    ON_DEVICE_BAND_BYTES = 32 << 20, /* with no copies to overlap, each band only adds a wait */
    STREAMED_BYTES = 32 << 20,       /* what a thread may hold of a file, if the windows allow */
    SKIPPED_BYTES = 8 << 20,         /* of rows that are decoded only to get past them */
    BANDS_PER_THREAD = 8,            /* evens out uneven work */
    CPU_BAND_NS = 2000000,           /* the longest that threads wait for the last band */
};

gf_shape gf_level_shape(const gf_pass *pass, int level)
{
    return level == 0 ? gf_source_shape(&pass->source) : pass->steps[level - 1].out;
}

bool gf_level_is_whole(const gf_pass *pass, int level)
{
    const bool local = !pass->device->remote;
    return (level == 0 && !pass->source.reader && (local || pass->source.on_device)) ||
           (level == pass->count && !pass->sink.writer && (local || pass->sink.on_device));
}

double gf_step_overlap(const gf_step *step)
{
    if (!step->kernels->reads)
        return 2 * step->halo;
    const gf_rows rows =
        gf_step_reads(step, (gf_rows){step->out.height / 2, step->out.height / 2 + 1});
    return fmax((double)(rows.bottom - rows.top - 1) * step->out.height / step->in.height - 1, 0);
}

size_t gf_band_bytes(const gf_pass *pass, int rows)
{
    const int top = (gf_level_shape(pass, pass->count).height - rows) / 2;
    gf_rows typical = {top, top + rows};
    size_t buffers[2] = {0}, scratch = 0; /* levels alternate between two */
    for (int level = pass->count;; level--) {
        const int height = typical.bottom - typical.top;
        const size_t bytes = height * gf_stride(gf_level_shape(pass, level));
        if (!gf_level_is_whole(pass, level))
            buffers[level % 2] = GF_MAX(buffers[level % 2], bytes);
        if (level == 0)
            return buffers[0] + buffers[1] + scratch;
        const gf_step *step = &pass->steps[level - 1];
        scratch = GF_MAX(scratch, gf_step_scratch(step, pass->device->tier, height));
        typical = gf_step_reads(step, typical);
    }
}

static int granule(const gf_pass *pass)
{
    return pass->source.reader ? GF_MAX(gf_reader_info(pass->source.reader)->granule, 1) : 1;
}

static int source_band_rows(const gf_pass *pass)
{
    return pass->source.reader ? gf_reader_info(pass->source.reader)->band_rows : 1;
}

static double gpu_band_bytes(const gf_pass *pass)
{
    const bool copies = !pass->source.on_device || !pass->sink.on_device;
    const double bytes = copies ? GPU_BAND_BYTES : ON_DEVICE_BAND_BYTES;
    return fmin(bytes, (double)gf_share_of(pass->device, GF_ONE_BAND_SHARE));
}

/*
 * Every step but the first has those before it make its overlap again for each band. That adds up
 * along a chain, and so must the bands' height, or time would grow with the square of its length.
 */
static double rows_for_overlap(const gf_pass *pass, int height)
{
    double rows = 0;
    for (int k = 1; k < pass->count; k++)
        rows += 2 * gf_step_overlap(&pass->steps[k]) * height / pass->steps[k].out.height;
    /* Few bands come out even only as a multiple of the threads. */
    const int threads = gf_pool_threads(pass->context->pool);
    return rows < 1 ? 1 : height / (threads * ceil(height / rows / threads));
}

static double preferred_rows(const gf_pass *pass, int height)
{
    const int threads = gf_pool_threads(pass->context->pool);
    const bool gpu = pass->device->remote;
    double row_bytes = 1, row_ns = 1,
           needed = rows_for_overlap(pass, height); /* all for output rows */
    for (int level = 0; level <= pass->count; level++) {
        const gf_shape shape = gf_level_shape(pass, level);
        if (shape.height == 0) /* a field has no input */
            continue;
        const double rows_per_row = (double)shape.height / height;
        const int wanted = level > 0 ? pass->steps[level - 1].band_rows : source_band_rows(pass);
        row_bytes = GF_MAX(row_bytes, (double)gf_stride(shape) * rows_per_row);
        needed = GF_MAX(needed, wanted / rows_per_row);
        if (level > 0)
            row_ns += pass->steps[level - 1].cost * rows_per_row * gf_row_samples(shape);
    }
    if (pass->context->band_bytes)
        return (double)pass->context->band_bytes / row_bytes;
    if (gpu)
        return GF_MAX(gpu_band_bytes(pass) / row_bytes, needed);
    const double small = fmin(fmin(CPU_BAND_BYTES / row_bytes, CPU_BAND_NS / row_ns),
                              height / (1.0 * threads * BANDS_PER_THREAD));
    return GF_MAX(small, GF_MIN(needed, (double)height / threads));
}

static size_t most_band_bytes(const gf_pass *pass)
{
    enum { WINDOWS = 3 }; /* a shorter band would be little but its halo */
    const size_t streamed = pass->source.reader && pass->count > 0
                                ? GF_MAX(STREAMED_BYTES, WINDOWS * gf_band_bytes(pass, 1))
                                : SIZE_MAX;
    return GF_MIN(streamed, gf_share_of(pass->device, GF_BANDS_SHARE));
}

static int unit_of(const gf_pass *pass)
{
    if (pass->sink.writer)
        return gf_writer_strip_rows(pass->sink.writer);
    return pass->count == 0 ? granule(pass) : 1;
}

gf_bands gf_bands_of(const gf_pass *pass)
{
    const int height = gf_level_shape(pass, pass->count).height;
    const double preferred = ceil(preferred_rows(pass, height));
    const int unit = unit_of(pass);
    int rows = GF_ROUND_UP((int)GF_CLAMP(preferred, 1, height), GF_MIN(unit, height));
    const size_t most = most_band_bytes(pass);
    while (rows > 1 && gf_band_bytes(pass, GF_MIN(rows, height)) > most)
        rows = rows / 2 < unit ? rows / 2 : rows / 2 / unit * unit;
    return (gf_bands){pass, rows, GF_DIV_UP(height, rows)};
}

gf_rows gf_band_needs(const gf_bands *bands, int band, int level)
{
    const gf_pass *pass = bands->pass;
    const int height = gf_level_shape(pass, pass->count).height;
    gf_rows rows = {band * bands->rows, GF_MIN((band + 1) * bands->rows, height)};
    for (int k = pass->count - 1; k >= level; k--)
        rows = gf_step_reads(&pass->steps[k], rows);
    return rows;
}

static int decoded_after(const gf_bands *bands, int band)
{
    const int unit = granule(bands->pass), height = gf_level_shape(bands->pass, 0).height;
    if (band < 0)
        return gf_band_needs(bands, 0, 0).top / unit * unit;
    const int needed = gf_band_needs(bands, band, 0).bottom;
    return GF_MIN(GF_ROUND_UP(needed, unit), height);
}

gf_rows gf_band_decodes(const gf_bands *bands, int band)
{
    return (gf_rows){decoded_after(bands, band - 1), decoded_after(bands, band)};
}

gf_rows gf_band_holds(const gf_bands *bands, int band, int level)
{
    const gf_rows needed = gf_band_needs(bands, band, level);
    if (level > 0 || !bands->pass->source.reader)
        return needed;
    const gf_rows decoded = gf_band_decodes(bands, band);
    const int unit = granule(bands->pass);
    const size_t stride = gf_stride(gf_level_shape(bands->pass, 0));
    const int skipped = GF_ROUND_UP((int)GF_DIV_UP(SKIPPED_BYTES, stride), unit);
    const int top = GF_MAX(decoded.top, needed.top / unit * unit - skipped);
    return (gf_rows){GF_MIN(needed.top, top), decoded.bottom};
}

int gf_bands_tallest(const gf_bands *bands, gf_band_rows_fn *rows_of, int level)
{
    int tallest = 0;
    for (int band = 0; band < bands->count; band++) {
        const gf_rows rows = rows_of(bands, band, level);
        tallest = GF_MAX(tallest, rows.bottom - rows.top);
    }
    return tallest;
}
