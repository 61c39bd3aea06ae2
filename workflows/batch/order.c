#include "workflows/batch/order.h"

#include "core/memory.h"
#include "io/format.h"

/* By powers of two, within which a directory's files stay together. */
static int heaviest_first(const void *first, const void *second)
{
    const gf_ordered_file *a = first, *b = second;
    const int order = ilogb(b->weight) - ilogb(a->weight);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

bool gf_order_files(gf_batch_order *order, const gf_batch_state *s, gf_error *err)
{
    enum { OPENING_BYTES = 4096 }; /* even an empty file costs as much as this many */
    *order = (gf_batch_order){.s = s};
    if (!(order->files = gf_alloc_zero(s->count * sizeof *order->files, err)))
        return false;
    for (int i = 0; i < s->count; i++) {
        gf_entry *entry = &s->entries[i];
        if (entry->status == GF_PLANNED && !entry->tee)
            order->files[order->count++] = (gf_ordered_file){
                .entry = entry, .weight = (double)entry->input_stamp.size + OPENING_BYTES};
    }
    qsort(order->files, order->count, sizeof *order->files, heaviest_first);

    const int threads = gf_pool_threads(s->context->pool);
    for (int i = order->count - 1; i >= 0; i--) {
        gf_ordered_file *file = &order->files[i];
        order->weight += file->weight;
        file->shared = order->count - i <= threads || file->weight * threads > order->weight;
    }
    return true;
}

/* Planning ends at an operation that would inspect its input, and the steps before it count. */
static bool refuse_pixels(gf_inspector *inspector, gf_plan *analysis, gf_view *result,
                          gf_error *err)
{
    (void)inspector, (void)analysis, (void)result;
    return gf_fail(err, "only the header is read");
}

/* Adds files like this one, up to a weight. False if it cannot be read, or its chain not planned.
 */
static bool add_sample(const gf_batch_order *order, const gf_ordered_file *file, double weight,
                       gf_estimate *total, double *decoding)
{
    const gf_batch_state *s = order->s;
    gf_error err;
    gf_job_paths paths;
    const gf_job job = gf_entry_job(s, file->entry, &paths, s->batch->job.reading.read.threads);
    gf_inspector inspector = {.run = refuse_pixels};
    gf_plan plan = gf_plan_start((gf_shape){0});
    plan.inspector = &inspector;
    gf_reader *reader = gf_reader_open(job.input, &job.reading.read, &err);
    const bool ok = reader && (gf_plan_file(&plan, reader, job.chain, &job.reading, &err) ||
                               inspector.shape.width > 0);
    if (ok) {
        const bool gpu_format = !job.writing.opencv &&
                                (strcmp(job.format, "jpeg") == 0 ||
                                 (strcmp(job.format, "png") == 0 && job.writing.compression == 1));
        const gf_task task = {&plan, .source.reader = reader};
        const gf_estimate each = gf_estimate_in_list(s->context, &task, order->count, gpu_format);
        const double count = weight / file->weight;
        *total =
            (gf_estimate){total->cpu + count * each.cpu, total->gpu + count * each.gpu, each.start};
        *decoding += (gf_reader_gpu_samples(reader) > 0) * count * each.gpu;
    }
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

/* Each share of the work is judged by the file in its middle, or by the next that can be read. */
gf_estimate gf_estimate_batch(const gf_batch_order *order, double *decoding)
{
    enum { SHARES = 8, TRIES = 3 };
    gf_estimate total = {0};
    double before = 0;
    for (int share = 0, middle = 0; share < SHARES; share++) {
        while (before + order->files[middle].weight < order->weight * (share + 0.5) / SHARES)
            before += order->files[middle++].weight;
        for (int i = middle; i < GF_MIN(middle + TRIES, order->count); i++)
            if (add_sample(order, &order->files[i], order->weight / SHARES, &total, decoding))
                break;
    }
    return total;
}
