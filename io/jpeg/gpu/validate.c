/* The CPU takes out the escapes and cuts the data into subsequences, which the GPU parses. */
#include "io/jpeg/gpu/validate.h"

#include "io/jpeg/zigzag.h"

/* After this overlap, one thread in 200 or fewer is out of step in a camera's file. */
enum { SUBSEQUENCE_BITS = 8 * 256, OVERLAP_BITS = 8 * 512 };

static gf_subsequence *subsequences_of(const gf_gpu_scan *v)
{
    return (gf_subsequence *)(v->host + v->args.subsequences_offset);
}

static void lay_out(gf_gpu_scan *v, size_t data_size, size_t intervals)
{
    const size_t most = 8 * data_size / SUBSEQUENCE_BITS + intervals;
    v->args.subsequences_offset = GF_ROUND_UP(sizeof(gf_huffman_tables), GF_GPU_ALIGN);
    v->args.data_offset = v->args.subsequences_offset + most * sizeof(gf_subsequence);
    v->results_offset = v->args.data_offset + GF_ROUND_UP(data_size + GF_SYNC_SLACK, GF_GPU_ALIGN);
    v->sync_points_offset = v->results_offset + most * sizeof(gf_sync_result);
    v->block_size = v->sync_points_offset + most * sizeof(gf_sync_point);
}

static void fill_tables(gf_huffman_tables *t, const struct jpeg_decompress_struct *header,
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
static const uint8_t *unescape(gf_gpu_scan *v, const uint8_t *next, const uint8_t *end)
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

/* False unless each interval has data and its marker. */
static bool cut_subsequences(gf_gpu_scan *v, const gf_jpeg_scan *scan, const gf_jpeg_window *data)
{
    const uint8_t *next = data->data;
    for (int left = scan->units, i = 0; left > 0; left -= scan->restart_interval, i++, next++) {
        const int marker = left > scan->restart_interval ? JPEG_RST0 + i % 8 : JPEG_EOI;
        const uint32_t first = 8 * v->unescaped_size;
        next = unescape(v, next, data->data + data->end);
        const uint32_t end = 8 * v->unescaped_size;
        if (!next || *next != marker || end == first)
            return false;
        for (uint32_t begin = first; begin < end; begin += SUBSEQUENCE_BITS)
            subsequences_of(v)[v->args.count++] =
                (gf_subsequence){begin - GF_MIN(begin - first, OVERLAP_BITS), begin,
                                 GF_MIN(begin + SUBSEQUENCE_BITS, end), 0};
        subsequences_of(v)[v->args.count - 1].blocks =
            GF_MIN(left, scan->restart_interval) * scan->block_count;
    }
    memset(v->host + v->args.data_offset + v->unescaped_size, 0, GF_SYNC_SLACK);
    return true;
}

static bool upload(const gf_gpu_scan *v, size_t offset, size_t size, gf_error *err)
{
    const gf_view to = gf_byte_rows(v->copy + offset, size, 1);
    const gf_view from = gf_byte_rows(v->host + offset, size, 1);
    return v->gpu->backend->upload(v->stream, &to, &from, err);
}

static bool queue_sync(gf_gpu_scan *v, gf_error *err)
{
    const gf_backend *backend = v->gpu->backend;
    if (!(v->copy = backend->alloc(v->gpu, GF_ON_DEVICE, v->block_size, err)))
        return false;
    const size_t found = v->args.count * sizeof(gf_sync_result);
    const gf_view results = gf_byte_rows(v->host + v->results_offset, found, 1);
    v->sync = (gf_step){.kernels = &gf_huffman_sync, .args = &v->args};
    const gf_call call = {&v->sync, .in.data = v->copy,
                          .out = gf_byte_rows(v->copy + v->results_offset, found, 1)};
    return upload(v, 0, v->args.data_offset + v->unescaped_size + GF_SYNC_SLACK, err) &&
           backend->run(v->stream, &call, err) &&
           backend->download(v->stream, &results, &call.out, err);
}

static bool follow_means(int *means, const gf_sync_result *f, const gf_huffman_tables *tables)
{
    bool plain = true;
    for (int c = 0; c < GF_COUNT(f->dc); c++) {
        const int limit = GF_JPEG_MAX_DC / tables->steps[c][0];
        plain &= means[c] + f->dc[c].low >= -limit && means[c] + f->dc[c].high <= limit;
        means[c] += f->dc[c].sum;
    }
    return plain;
}

/*
 * Joins the results up into synchronisation points, unless there is a flaw. Where a thread had not
 * fallen into step, its subsequence is parsed again here, from the true start.
 */
static bool find_sync_points(const gf_gpu_scan *v)
{
    const gf_huffman_tables *tables = (const gf_huffman_tables *)v->host;
    const gf_sync_result *results = (const gf_sync_result *)(v->host + v->results_offset);
    gf_sync_point *sync_points = (gf_sync_point *)(v->host + v->sync_points_offset), at = {0};
    uint32_t interval_start = 0;
    for (int i = 0; i < v->args.count; i++) {
        const gf_subsequence subsequence = subsequences_of(v)[i];
        const gf_scan_position start = {at.bit, at.block % tables->unit_blocks};
        gf_sync_result f = results[i];
        if (f.start.bit != start.bit || f.start.slot != start.slot)
            f = gf_parse_codes(tables, v->host + v->args.data_offset, start, subsequence.end);
        at.blocks = f.blocks;
        sync_points[i] = at;
        at.bit = f.stop.bit;
        at.block += f.blocks;
        if (f.flawed || !follow_means(at.means, &f, tables))
            return false;
        if (!subsequence.blocks)
            continue;
        if (at.block - interval_start != subsequence.blocks || at.bit > subsequence.end)
            return false;
        interval_start = at.block;
        at = (gf_sync_point){.bit = subsequence.end, .block = at.block};
    }
    return true;
}

bool gf_gpu_scan_queue_sync(gf_gpu_scan *v, const struct jpeg_decompress_struct *header,
                            const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t room,
                            gf_error *err)
{
    enum { MAX_INTERVALS = 1 << 17 }; /* each takes memory, however little data it has */
    const size_t intervals = GF_DIV_UP(scan->units, scan->restart_interval);
    lay_out(v, data->end, intervals);
    if (intervals > MAX_INTERVALS || v->block_size > room)
        return true;
    if (!(v->host = v->gpu->backend->alloc(v->gpu, GF_STAGING, v->block_size, err)))
        return false;
    fill_tables((gf_huffman_tables *)v->host, header, scan);
    return !cut_subsequences(v, scan, data) || queue_sync(v, err);
}

bool gf_gpu_scan_validate(const gf_gpu_scan *v)
{
    return v->copy && find_sync_points(v);
}

bool gf_gpu_scan_queue_decoding(gf_gpu_scan *v, const gf_planes *planes, uint8_t *out,
                                gf_error *err)
{
    v->block_args =
        (gf_decode_blocks_args){v->sync_points_offset, v->args.data_offset, v->args.count, *planes};
    v->decode = (gf_step){.kernels = &gf_decode_blocks, .args = &v->block_args};
    const gf_call call = {&v->decode, .in.data = v->copy,
                          .out = gf_byte_rows(out, planes->size, 1)};
    return upload(v, v->sync_points_offset, v->args.count * sizeof(gf_sync_point), err) &&
           v->gpu->backend->run(v->stream, &call, err);
}

void gf_gpu_scan_close(gf_gpu_scan *v)
{
    if (!v->gpu)
        return;
    v->gpu->backend->release(v->gpu, GF_ON_DEVICE, v->copy);
    v->gpu->backend->release(v->gpu, GF_STAGING, v->host);
}
