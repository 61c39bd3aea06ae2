/* The CPU takes out the escapes and cuts the data into stretches, which the GPU walks (walk.h). */
#include "io/gpu/vet.h"

#include "io/gpu/unpack.h"
#include "io/jpeg/zigzag.h"

/* After this run-up, one thread in 200 or fewer is out of step in a camera's file. */
enum { STRETCH_BITS = 8 * 256, RUN_UP_BITS = 8 * 512 };

static gf_stretch *stretches_of(const gf_vetted *v)
{
    return (gf_stretch *)(v->host + v->args.stretches_offset);
}

static void lay_out(gf_vetted *v, size_t data_size, size_t intervals)
{
    const size_t most = 8 * data_size / STRETCH_BITS + intervals;
    v->args.stretches_offset = GF_ROUND_UP(sizeof(gf_walk_tables), GF_GPU_ALIGN);
    v->args.data_offset = v->args.stretches_offset + most * sizeof(gf_stretch);
    v->findings_offset = v->args.data_offset + GF_ROUND_UP(data_size + GF_WALK_SLACK, GF_GPU_ALIGN);
    v->footholds_offset = v->findings_offset + most * sizeof(gf_finding);
    v->block_size = v->footholds_offset + most * sizeof(gf_foothold);
}

static void fill_tables(gf_walk_tables *t, const struct jpeg_decompress_struct *header,
                        const gf_jpeg_scan *scan)
{
    t->unit_blocks = scan->block_count;
    t->lumas = scan->block_count - header->num_components + 1;
    t->lumas_across = header->num_components > 1 ? header->max_h_samp_factor : 1;
    t->units_across = scan->units_across;
    memcpy(t->zigzag, gf_jpeg_zigzag, sizeof t->zigzag);
    for (int chroma = 0; chroma < 2; chroma++) {
        t->dc[chroma] = *scan->blocks[chroma ? t->unit_blocks - 1 : 0].dc;
        t->ac[chroma] = *scan->blocks[chroma ? t->unit_blocks - 1 : 0].ac;
    }
    for (int c = 0; c < GF_COUNT(t->steps); c++) {
        const int table = header->comp_info[c % header->num_components].quant_tbl_no;
        for (int k = 0; k < DCTSIZE2; k++)
            t->steps[c][k] = header->quant_tbl_ptrs[table]->quantval[gf_jpeg_zigzag[k]];
    }
}

/* Appends bytes up to a marker, less the zero after each 0xFF. Returns the marker's second byte. */
static const uint8_t *unescape(gf_vetted *v, const uint8_t *next, const uint8_t *end)
{
    for (;;) {
        const uint8_t *escape = memchr(next, 0xFF, end - next);
        if (!escape || escape + 1 == end)
            return NULL;
        memcpy(v->host + v->args.data_offset + v->unescaped_size, next, escape + 1 - next);
        v->unescaped_size += escape - next + (escape[1] == 0);
        if (escape[1] != 0)
            return escape + 1;
        next = escape + 2;
    }
}

/* Returns the size up to the end marker, or 0 unless each interval has data and its marker. */
static size_t cut_stretches(gf_vetted *v, const gf_jpeg_scan *scan, const gf_jpeg_window *data)
{
    const uint8_t *next = data->data;
    for (int left = scan->units, i = 0; left > 0; left -= scan->restart_interval, i++, next++) {
        const int marker = left > scan->restart_interval ? JPEG_RST0 + i % 8 : JPEG_EOI;
        const uint32_t first = 8 * v->unescaped_size;
        next = unescape(v, next, data->data + data->end);
        const uint32_t end = 8 * v->unescaped_size;
        if (!next || *next != marker || end == first)
            return 0;
        for (uint32_t begin = first; begin < end; begin += STRETCH_BITS)
            stretches_of(v)[v->args.count++] =
                (gf_stretch){begin - GF_MIN(begin - first, RUN_UP_BITS), begin,
                             GF_MIN(begin + STRETCH_BITS, end), 0};
        stretches_of(v)[v->args.count - 1].blocks =
            GF_MIN(left, scan->restart_interval) * scan->block_count;
    }
    memset(v->host + v->args.data_offset + v->unescaped_size, 0, GF_WALK_SLACK);
    return next - data->data;
}

static bool upload(const gf_vetted *v, size_t offset, size_t size, gf_error *err)
{
    const gf_view to = gf_byte_rows(v->copy + offset, size, 1);
    const gf_view from = gf_byte_rows(v->host + offset, size, 1);
    return v->gpu->backend->upload(v->stream, &to, &from, err);
}

static bool walk(gf_vetted *v, gf_error *err)
{
    const gf_backend *backend = v->gpu->backend;
    if (!(v->copy = backend->alloc(v->gpu, GF_ON_DEVICE, v->block_size, err)) ||
        !(v->stream = backend->open_stream(v->gpu, err)))
        return false;
    const size_t found = v->args.count * sizeof(gf_finding);
    const gf_view findings = gf_byte_rows(v->host + v->findings_offset, found, 1);
    const gf_step step = {.kernels = &gf_walk_stretches, .args = &v->args};
    const gf_call call = {&step, .in.data = v->copy,
                          .out = gf_byte_rows(v->copy + v->findings_offset, found, 1)};
    return upload(v, 0, v->args.data_offset + v->unescaped_size + GF_WALK_SLACK, err) &&
           backend->run(v->stream, &call, err) &&
           backend->download(v->stream, &findings, &call.out, err) &&
           backend->wait(v->stream, &(gf_times){0}, err);
}

static bool follow_means(int *means, const gf_finding *f, const gf_walk_tables *tables)
{
    bool plain = true;
    for (int c = 0; c < GF_COUNT(f->drifts); c++) {
        const int limit = GF_WALK_MAX_MEAN / tables->steps[c][0];
        plain &= means[c] + f->drifts[c].low >= -limit && means[c] + f->drifts[c].high <= limit;
        means[c] += f->drifts[c].sum;
    }
    return plain;
}

/*
 * Joins the findings up into footholds, unless there is a flaw. Where a thread had not fallen into
 * step, its stretch is walked again here, from the true start.
 */
static bool find_footholds(const gf_vetted *v)
{
    const gf_walk_tables *tables = (const gf_walk_tables *)v->host;
    const gf_finding *findings = (const gf_finding *)(v->host + v->findings_offset);
    gf_foothold *footholds = (gf_foothold *)(v->host + v->footholds_offset), at = {0};
    uint32_t interval_start = 0;
    for (int i = 0; i < v->args.count; i++) {
        const gf_stretch stretch = stretches_of(v)[i];
        const gf_spot start = {at.bit, at.block % tables->unit_blocks};
        gf_finding f = findings[i];
        if (f.start.bit != start.bit || f.start.slot != start.slot)
            f = gf_walk(tables, v->host + v->args.data_offset, start, stretch.end);
        at.blocks = f.blocks;
        footholds[i] = at;
        at.bit = f.stop.bit;
        at.block += f.blocks;
        if (f.flawed || !follow_means(at.means, &f, tables))
            return false;
        if (!stretch.blocks)
            continue;
        if (at.block - interval_start != stretch.blocks || at.bit > stretch.end)
            return false;
        interval_start = at.block;
        at = (gf_foothold){.bit = stretch.end, .block = at.block};
    }
    return true;
}

bool gf_jpeg_vet(gf_vetted *v, gf_device *gpu, const struct jpeg_decompress_struct *header,
                 const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t room, gf_error *err)
{
    enum { MAX_INTERVALS = 1 << 17 }; /* each takes memory, however little data it has */
    const size_t intervals = GF_DIV_UP(scan->units, scan->restart_interval);
    *v = (gf_vetted){.gpu = gpu};
    lay_out(v, data->end, intervals);
    if (intervals > MAX_INTERVALS || v->block_size > room)
        return true;
    if (!(v->host = gpu->backend->alloc(gpu, GF_STAGING, v->block_size, err)))
        return false;
    fill_tables((gf_walk_tables *)v->host, header, scan);
    const size_t size = cut_stretches(v, scan, data);
    if (size > 0 && !walk(v, err))
        return false;
    v->size = size > 0 && find_footholds(v) ? size : 0;
    return true;
}

bool gf_vetted_unpack(const gf_vetted *v, const gf_planes *planes, uint8_t *out, gf_error *err)
{
    const gf_backend *backend = v->gpu->backend;
    gf_unpack_args args = {v->footholds_offset, v->args.data_offset, v->args.count, *planes};
    const gf_step step = {.kernels = &gf_unpack_stretches, .args = &args};
    const gf_call call = {&step, .in.data = v->copy, .out = gf_byte_rows(out, planes->size, 1)};
    return upload(v, v->footholds_offset, args.count * sizeof(gf_foothold), err) &&
           backend->run(v->stream, &call, err) && backend->wait(v->stream, &(gf_times){0}, err);
}

void gf_vetted_close(gf_vetted *v)
{
    if (!v->gpu)
        return;
    const gf_backend *backend = v->gpu->backend;
    if (v->stream)
        backend->close_stream(v->stream);
    backend->release(v->gpu, GF_ON_DEVICE, v->copy);
    backend->release(v->gpu, GF_STAGING, v->host);
    *v = (gf_vetted){0};
}
