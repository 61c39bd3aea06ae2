/*
 * Decodes a group of JPEG files, with one launch of each step for them all and two waits: for the
 * results of synchronisation, and for the verdicts.
 *
 * One block, on the host and again on the GPU, holds the files' data with their tables; then the
 * results; then the synchronisation points and the verdicts. Another has the levels and planes.
 */
#include "io/jpeg/gpu/decoder.h"

#include "device/shares.h"
#include "io/jpeg/gpu/blocks.h"
#include "io/jpeg/gpu/scan_list.h"
#include "io/jpeg/gpu/supported.h"
#include "io/jpeg/gpu/validate.h"
#include "io/jpeg/read.h"

enum { MAX_DATA_BYTES = 28 << 20 };

typedef enum stage { SYNC, INDEX, PROGRESSIVE, DECODE, TRANSFORM, MERGE, STAGE_COUNT } stage;

typedef struct file {
    gf_gpu_file offer;
    gf_jpeg_frame frame;
    const gf_jpeg_scan *scan; /* NULL if it is progressive */
    gf_span coded;
    bool taken; /* so far */

    gf_sync_args sync;
    gf_progressive_args progressive;
    gf_step steps[STAGE_COUNT];
    size_t data, parts, tables, results, points; /* `parts` are subsequences or scans */
    size_t blocks, planes;                       /* in the second block */
} file;

typedef struct group {
    gf_device *gpu;
    gf_stream *stream;
    file *first, *end;
    gf_call *calls;
    uint8_t *host, *copy, *work;
    size_t used, verdicts;
} group;

static size_t full_samples(const gf_reader *reader)
{
    gf_jpeg_frame frame;
    if (!gf_jpeg_gpu_supports(reader, &frame))
        return 0;
    const gf_plane *luma = frame.planes.of;
    return (size_t)luma->full_width * luma->full_height * frame.planes.count;
}

static int slowdown(const gf_reader *reader)
{
    enum { PROGRESSIVE_SLOWDOWN = 10 };
    return gf_jpeg_sequential_of(reader) ? 0 : PROGRESSIVE_SLOWDOWN;
}

static size_t block_bytes(const gf_jpeg_frame *frame, bool sequential)
{
    const size_t blocks = (size_t)frame->units.count * frame->units.blocks;
    return sequential ? blocks * sizeof(gf_block_start) : gf_progressive_bytes(frame->units);
}

/* No more than this of the first block. */
static size_t coded_bytes(const gf_jpeg_scan *scan, size_t size)
{
    const size_t each = sizeof(gf_subsequence) + sizeof(gf_sync_result) + sizeof(gf_sync_point);
    return size + GF_JPEG_DATA_SLACK + 8 * GF_GPU_ALIGN +
           (scan ? sizeof(gf_huffman_tables) + gf_most_subsequences(scan, size) * each
                 : sizeof(gf_scan_list));
}

static const gf_jpeg_scan *scan_of(const gf_reader *reader)
{
    const gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(reader);
    return sequential ? gf_jpeg_sequential_scan(sequential) : NULL;
}

static size_t workspace(const gf_reader *reader)
{
    gf_jpeg_frame frame;
    const gf_jpeg_scan *scan = scan_of(reader);
    return gf_jpeg_gpu_supports(reader, &frame)
               ? coded_bytes(scan, GF_MIN(reader->file.size, MAX_DATA_BYTES)) +
                     block_bytes(&frame, scan) + frame.planes.size
               : 0;
}

static size_t append(size_t *used, size_t size)
{
    const size_t start = *used;
    *used += GF_ROUND_UP(size, GF_GPU_ALIGN);
    return start;
}

/* Takes the file if the first block, of `*size` bytes so far, has room. Only a pipe can fail. */
static bool select_file(file *f, size_t room, size_t *size, gf_error *err)
{
    gf_reader *reader = f->offer.reader;
    gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(reader);
    f->scan = scan_of(reader);
    if (!gf_jpeg_gpu_supports(reader, &f->frame) ||
        block_bytes(&f->frame, f->scan) + f->frame.planes.size > room)
        return true;
    if (!gf_span_of_file(&reader->input, &f->coded)) {
        if (!sequential)
            return true;
        if (!gf_jpeg_sequential_peek(sequential, MAX_DATA_BYTES, &f->coded, err))
            return reader->info.name && gf_fail_in(err, "%s", reader->info.name);
    }
    f->coded.size = GF_MIN(f->coded.size, MAX_DATA_BYTES);
    const size_t bytes = coded_bytes(f->scan, f->coded.size);
    f->taken = *size + bytes <= GF_MIN(room, (size_t)INT32_MAX);
    *size += f->taken ? bytes : 0;
    return true;
}

/* Most files have the same Huffman tables as the one before. */
static bool stage_sequential(group *g, file *f, gf_unescaper *data, const file *before)
{
    f->parts = g->used;
    f->sync = (gf_sync_args){
        f->frame.units, gf_cut_subsequences((gf_subsequence *)(g->host + f->parts), f->scan, data)};
    append(&g->used, f->sync.count * sizeof(gf_subsequence));
    gf_huffman_tables *tables = (gf_huffman_tables *)(g->host + g->used);
    gf_copy_huffman_tables(tables, f->scan);
    const bool same =
        before && memcmp(g->host + before->tables, tables->of, sizeof tables->of) == 0;
    f->tables = same ? before->tables : append(&g->used, sizeof *tables);
    return f->sync.count > 0;
}

static bool stage_progressive(group *g, file *f, gf_unescaper *data)
{
    gf_scan_list *list = (gf_scan_list *)(g->host + g->used);
    if (!gf_list_scans(list, gf_jpeg_header_of(f->offer.reader), f->frame.units, data))
        return false;
    f->progressive = (gf_progressive_args){f->frame.units, list->count};
    f->parts = g->used + offsetof(gf_scan_list, scans);
    f->tables = g->used + offsetof(gf_scan_list, tables);
    append(&g->used, offsetof(gf_scan_list, tables) + list->table_count * sizeof *list->tables);
    return true;
}

/* A file that cannot be read is left to its reader too. */
static void stage_files(group *g)
{
    const file *before = NULL;
    for (file *f = g->first; f < g->end; f++) {
        if (!f->taken)
            continue;
        f->data = append(&g->used, f->coded.size + GF_JPEG_DATA_SLACK);
        uint8_t *bytes = g->host + f->data;
        gf_unescaper data = {bytes, 0, bytes, bytes + f->coded.size};
        gf_error ignored;
        f->taken =
            gf_span_read(&f->coded, 0, bytes, f->coded.size, &ignored) &&
            (f->scan ? stage_sequential(g, f, &data, before) : stage_progressive(g, f, &data));
        memset(bytes + data.size, 0, GF_JPEG_DATA_SLACK);
        before = f->taken && f->scan ? f : before;
    }
}

static gf_view bytes_at(uint8_t *block, size_t offset)
{
    return gf_byte_rows(block + offset, 1, 1);
}

static gf_call call_for(const group *g, file *f, stage s)
{
    static const gf_kernels *const kernels[] = {&gf_huffman_sync,     &gf_huffman_index,
                                                &gf_progressive,      &gf_decode_blocks,
                                                &gf_transform_blocks, &gf_merge_planes};
    void *const args[] = {&f->sync,  &f->sync,  &f->progressive,
                          &f->frame, &f->frame, &f->frame.planes};
    f->steps[s] = (gf_step){.kernels = kernels[s], .args = args[s]};
    gf_call call = {&f->steps[s],
                    bytes_at(g->copy, s == INDEX ? f->points : f->parts),
                    bytes_at(g->copy, f->data),
                    bytes_at(g->copy, f->results),
                    g->copy + f->tables,
                    .scratch = g->copy + g->verdicts + (f - g->first)};
    if (s >= DECODE)
        call.in = bytes_at(g->work, s == MERGE ? f->planes : f->blocks);
    if (s >= INDEX)
        call.out =
            s == MERGE ? *f->offer.image : bytes_at(g->work, s >= DECODE ? f->planes : f->blocks);
    return call;
}

static bool run_stage(group *g, stage s, gf_error *err)
{
    const bool progressive = s == PROGRESSIVE || s == TRANSFORM;
    int count = 0;
    for (file *f = g->first; f < g->end; f++)
        if (f->taken && (s == MERGE || progressive == !f->scan))
            g->calls[count++] = call_for(g, f, s);
    return gf_run_calls(g->gpu->backend, g->stream, g->calls, count, err);
}

/* Copies the first block from `start` to as far as it is used. */
static bool upload(const group *g, size_t start, gf_error *err)
{
    return gf_copy_bytes(g->gpu->backend->upload, g->stream, g->copy + start, g->host + start,
                         g->used - start, err);
}

/* Likewise back, to `to`. */
static bool download(const group *g, size_t to, size_t start, gf_error *err)
{
    return gf_copy_bytes(g->gpu->backend->download, g->stream, g->host + to, g->copy + start,
                         g->used - start, err);
}

static bool synchronise(group *g, gf_error *err)
{
    if (!upload(g, 0, err))
        return false;
    const size_t start = g->used;
    for (file *f = g->first; f < g->end; f++)
        f->results = append(&g->used, f->sync.count * sizeof(gf_sync_result));
    return g->used == start || (run_stage(g, SYNC, err) && download(g, start, start, err) &&
                                g->gpu->backend->wait(g->stream, &(gf_times){0}, err));
}

static bool validate(group *g, file *f)
{
    const gf_synced_scan scan = {f->sync, (gf_huffman_tables *)(g->host + f->tables),
                                 g->host + f->data, (gf_subsequence *)(g->host + f->parts),
                                 (gf_sync_result *)(g->host + f->results)};
    f->points = append(&g->used, f->sync.count * sizeof(gf_sync_point));
    return gf_find_sync_points((gf_sync_point *)(g->host + f->points), &scan);
}

static bool queue_decoding(group *g, gf_error *err)
{
    const size_t start = g->used;
    size_t size = 0;
    for (file *f = g->first; f < g->end; f++) {
        if (!(f->taken = f->taken && (!f->scan || validate(g, f))))
            continue;
        if (!gf_device_image_alloc(g->gpu, f->offer.image, f->offer.image->shape, err))
            return false;
        f->blocks = append(&size, block_bytes(&f->frame, f->scan));
        f->planes = append(&size, f->frame.planes.size);
    }
    g->verdicts = append(&g->used, g->end - g->first);
    memset(g->host + g->verdicts, false, g->used - g->verdicts);
    bool ok = (g->work = g->gpu->backend->alloc(g->gpu, GF_ON_DEVICE, size, err)) &&
              upload(g, start, err);
    for (stage s = INDEX; ok && s < STAGE_COUNT; s++)
        ok = run_stage(g, s, err);
    return ok && download(g, g->used, g->verdicts, err);
}

static bool decode_selected(group *g, size_t size, const gf_idle_work *idle, gf_error *err)
{
    const gf_backend *backend = g->gpu->backend;
    if (!(g->host = backend->alloc(g->gpu, GF_STAGING, size, err)) ||
        !(g->copy = backend->alloc(g->gpu, GF_ON_DEVICE, size, err)) ||
        !(g->stream = backend->open_stream(g->gpu, err)))
        return false;
    stage_files(g);
    if (!synchronise(g, err) || !queue_decoding(g, err))
        return false;
    gf_do_idle_work(idle);
    if (!backend->wait(g->stream, &(gf_times){0}, err))
        return false;
    for (const file *f = g->first; f < g->end; f++)
        if (g->host[g->used + (f - g->first)])
            gf_device_image_free(g->gpu, f->offer.image);
    return true;
}

static bool decode(gf_device *gpu, const gf_gpu_file *files, int count, const gf_idle_work *idle,
                   gf_error *err)
{
    group g = {gpu, .first = gf_alloc_zero(count * (sizeof(file) + sizeof(gf_call)), err)};
    if (!g.first)
        return false;
    g.end = g.first + count;
    g.calls = (gf_call *)g.end;
    size_t size = 0;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        g.first[i].offer = files[i];
        ok = select_file(&g.first[i], gf_share_of(gpu, GF_CODEC_DATA_SHARE), &size, err);
    }
    ok = ok &&
         (size == 0 || decode_selected(&g, size + 2 * GF_ROUND_UP(count, GF_GPU_ALIGN), idle, err));
    if (g.stream)
        gpu->backend->close_stream(g.stream);
    gpu->backend->release(gpu, GF_ON_DEVICE, g.work);
    gpu->backend->release(gpu, GF_ON_DEVICE, g.copy);
    gpu->backend->release(gpu, GF_STAGING, g.host);
    free(g.first);
    return ok;
}

const gf_gpu_decoder gf_jpeg_gpu_decoder = {full_samples, slowdown, workspace, decode};
