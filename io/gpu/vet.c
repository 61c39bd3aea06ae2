/* The CPU takes out the escapes and cuts the data into spans, which the GPU walks (walk.h). */
#include "io/gpu/vet.h"

#include "io/gpu/walk.h"
#include "io/jpeg/zigzag.h"

enum { SPAN_BITS = 8 * 512, RUN_UP_BITS = 8 * 1024 };

/* One block of memory, on the host and on the GPU: tables, spans, data, and then findings. */
typedef struct survey {
    gf_walk_args args;
    size_t data_size, findings_offset, size;
    uint8_t *host;
} survey;

static gf_span *spans_of(const survey *s)
{
    return (gf_span *)(s->host + s->args.spans_offset);
}

static survey lay_out(size_t data_size, size_t intervals)
{
    const size_t most_spans = 8 * data_size / SPAN_BITS + intervals;
    survey s = {.args.spans_offset = GF_ROUND_UP(sizeof(gf_walk_tables), GF_GPU_ALIGN)};
    s.args.data_offset = s.args.spans_offset + most_spans * sizeof(gf_span);
    s.findings_offset = s.args.data_offset + GF_ROUND_UP(data_size + GF_WALK_SLACK, GF_GPU_ALIGN);
    s.size = s.findings_offset + most_spans * sizeof(gf_finding);
    return s;
}

static void fill_tables(gf_walk_tables *t, const struct jpeg_decompress_struct *header,
                        const gf_jpeg_scan *scan)
{
    t->unit_blocks = scan->block_count;
    t->lumas = scan->block_count - header->num_components + 1;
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
static const uint8_t *unescape(survey *s, const uint8_t *next, const uint8_t *end)
{
    for (;;) {
        const uint8_t *escape = memchr(next, 0xFF, end - next);
        if (!escape || escape + 1 == end)
            return NULL;
        memcpy(s->host + s->args.data_offset + s->data_size, next, escape + 1 - next);
        s->data_size += escape - next + (escape[1] == 0);
        if (escape[1] != 0)
            return escape + 1;
        next = escape + 2;
    }
}

/* Returns the size up to the end marker, or 0 unless each interval has data and the right marker.
 */
static size_t cut_spans(survey *s, const gf_jpeg_scan *scan, const gf_jpeg_window *data)
{
    const uint8_t *next = data->data;
    for (int left = scan->units, i = 0; left > 0; left -= scan->restart_interval, i++, next++) {
        const int marker = left > scan->restart_interval ? JPEG_RST0 + i % 8 : JPEG_EOI;
        const uint32_t first = 8 * s->data_size;
        next = unescape(s, next, data->data + data->end);
        const uint32_t end = 8 * s->data_size;
        if (!next || *next != marker || end == first)
            return 0;
        for (uint32_t begin = first; begin < end; begin += SPAN_BITS)
            spans_of(s)[s->args.count++] = (gf_span){begin - GF_MIN(begin - first, RUN_UP_BITS),
                                                     begin, GF_MIN(begin + SPAN_BITS, end), 0};
        spans_of(s)[s->args.count - 1].blocks =
            GF_MIN(left, scan->restart_interval) * scan->block_count;
    }
    memset(s->host + s->args.data_offset + s->data_size, 0, GF_WALK_SLACK);
    return next - data->data;
}

static bool walk_on(gf_device *gpu, survey *s, gf_error *err)
{
    const gf_backend *backend = gpu->backend;
    uint8_t *copy = backend->alloc(gpu, GF_ON_DEVICE, s->size, err);
    gf_stream *stream = copy ? backend->open_stream(gpu, err) : NULL;
    bool ok = stream != NULL;
    if (ok) {
        const size_t sent = s->args.data_offset + s->data_size + GF_WALK_SLACK;
        const size_t found = s->args.count * sizeof(gf_finding);
        const gf_view input = gf_byte_rows(s->host, sent, 1);
        const gf_view findings = gf_byte_rows(s->host + s->findings_offset, found, 1);
        const gf_step step = {.kernels = &gf_walk_spans, .args = &s->args};
        const gf_call call = {&step, gf_byte_rows(copy, sent, 1),
                              .out = gf_byte_rows(copy + s->findings_offset, found, 1)};
        ok = backend->upload(stream, &call.in, &input, err) && backend->run(stream, &call, err) &&
             backend->download(stream, &findings, &call.out, err) &&
             backend->wait(stream, &(gf_times){0}, err);
        backend->close_stream(stream);
    }
    backend->release(gpu, GF_ON_DEVICE, copy);
    return ok;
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

/* Where a thread had not fallen into step, its span is walked again here, from the true start. */
static bool findings_are_flawless(const survey *s)
{
    const gf_walk_tables *tables = (const gf_walk_tables *)s->host;
    const gf_finding *findings = (const gf_finding *)(s->host + s->findings_offset);
    struct interval {
        gf_spot at;
        uint32_t blocks;
        int means[3];
    } so_far = {0};
    for (int i = 0; i < s->args.count; i++) {
        const gf_span span = spans_of(s)[i];
        gf_finding f = findings[i];
        if (f.start.bit != so_far.at.bit || f.start.slot != so_far.at.slot)
            f = gf_walk(tables, s->host + s->args.data_offset, so_far.at, span.end);
        so_far.at = f.stop;
        so_far.blocks += f.blocks;
        if (f.flawed || !follow_means(so_far.means, &f, tables) ||
            (span.blocks && (so_far.blocks != span.blocks || f.stop.bit > span.end)))
            return false;
        if (span.blocks)
            so_far = (struct interval){.at.bit = span.end};
    }
    return true;
}

bool gf_jpeg_vet(gf_device *gpu, const struct jpeg_decompress_struct *header,
                 const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t *size, gf_error *err)
{
    enum { MAX_INTERVALS = 1 << 17 }; /* each takes memory, however little data it has */
    const size_t intervals = GF_DIV_UP(scan->units, scan->restart_interval);
    *size = 0;
    if (intervals > MAX_INTERVALS)
        return true;
    survey s = lay_out(data->end, intervals);
    if (!(s.host = gpu->backend->alloc(gpu, GF_STAGING, s.size, err)))
        return false;
    fill_tables((gf_walk_tables *)s.host, header, scan);
    const size_t cut = cut_spans(&s, scan, data);
    const bool ok = cut == 0 || walk_on(gpu, &s, err);
    if (ok && cut && findings_are_flawless(&s))
        *size = cut;
    gpu->backend->release(gpu, GF_STAGING, s.host);
    return ok;
}
