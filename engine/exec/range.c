#include "engine/exec/range.h"

#include <pthread.h>

#include "core/memory.h"
#include "filters/range/range.h"

enum { WORD = 64 }; /* rows in a word of a bitmap, which are tallied together */
enum { STRIDE = GF_ROUND_UP(sizeof(gf_range_tally), GF_GPU_ALIGN) };
_Static_assert(WORD *STRIDE <= GF_CHECK_SCRATCH, "a word's tallies fit the scratch");

struct gf_range_progress {
    pthread_mutex_t lock; /* also guards the check's tally */
    uint64_t pending[];   /* a bit for each row that is still to be tallied */
};

static size_t bitmap_bytes(int rows)
{
    return GF_DIV_UP((size_t)rows, WORD) * sizeof(uint64_t);
}

/* The input rows behind the output rows in `used`, which is NULL for all of them. */
static uint64_t *rows_behind(const gf_step *step, const uint64_t *used, gf_error *err)
{
    uint64_t *rows = gf_alloc_zero(bitmap_bytes(step->in.height), err);
    for (int y = 0, next = 0; rows && y < step->out.height; y++) {
        if (used && !(used[y / WORD] >> y % WORD & 1))
            continue;
        const gf_rows reads = gf_step_reads(step, (gf_rows){y, y + 1});
        for (next = GF_MAX(next, reads.top); next < reads.bottom; next++)
            rows[next / WORD] |= UINT64_C(1) << next % WORD;
    }
    return rows;
}

static bool open_check(const gf_step *step, const uint64_t *used, gf_error *err)
{
    gf_range_check *check = step->check;
    const size_t bytes = bitmap_bytes(step->in.height);
    if (!(check->progress = gf_alloc(sizeof *check->progress + bytes, err)))
        return false;
    pthread_mutex_init(&check->progress->lock, NULL);
    memcpy(check->progress->pending, used, bytes);
    check->tally = gf_empty_tally();
    return true;
}

bool gf_range_open(const gf_plan *plan, gf_error *err)
{
    int first = 0;
    while (first < plan->count && !plan->steps[first].check)
        first++;
    uint64_t *used = NULL;
    bool ok = true;
    for (int i = plan->count - 1; ok && i >= first; i--) {
        const gf_step *step = &plan->steps[i];
        uint64_t *behind = rows_behind(step, used, err);
        free(used);
        used = behind;
        ok = used && (!step->check || open_check(step, used, err));
    }
    free(used);
    return ok;
}

void gf_range_close(const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        gf_range_check *check = plan->steps[i].check;
        if (!check || !check->progress)
            continue;
        pthread_mutex_destroy(&check->progress->lock);
        free(check->progress);
        check->progress = NULL;
    }
}

/* Takes those of some rows, all in one word, that are still wanted. The first is bit 0. */
static uint64_t claim(const gf_step *step, gf_rows rows)
{
    struct gf_range_progress *progress = step->check->progress;
    const int shift = rows.top % WORD;
    uint64_t *word = &progress->pending[rows.top / WORD], taken = 0;
    pthread_mutex_lock(&progress->lock);
    if (!gf_range_settled(step->check, step->in))
        taken = *word >> shift & UINT64_MAX >> (WORD - (rows.bottom - rows.top));
    *word &= ~(taken << shift);
    pthread_mutex_unlock(&progress->lock);
    return taken;
}

static void add_up(gf_range_check *check, const gf_range_tally *tallies, uint64_t taken)
{
    pthread_mutex_lock(&check->progress->lock);
    for (; taken; taken >>= 1, tallies++)
        if (taken & 1)
            gf_tally_merge(&check->tally, tallies);
    pthread_mutex_unlock(&check->progress->lock);
}

bool gf_range_scan(const gf_backend *backend, gf_stream *stream, const gf_call *call,
                   gf_times *times, gf_error *err)
{
    const gf_step step = gf_tally_step(call->step->in);
    const gf_rows rows = gf_step_reads(call->step, (gf_rows){call->out.top, call->out.bottom});
    for (int top = rows.top, bottom; top < rows.bottom; top = bottom) {
        bottom = GF_MIN(GF_ROUND_UP(top + 1, WORD), rows.bottom);
        const uint64_t taken = claim(call->step, (gf_rows){top, bottom});
        if (!taken)
            continue;
        gf_range_tally tallies[WORD];
        const gf_view host = {step.out, top, bottom, (uint8_t *)tallies, sizeof *tallies};
        const gf_call tally = {&step, call->in,
                               .out = {step.out, top, bottom, call->scratch, STRIDE}};
        if (!backend->run(stream, &tally, err) ||
            !backend->download(stream, &host, &tally.out, err) ||
            !backend->wait(stream, times, err))
            return false;
        add_up(call->step->check, tallies, taken);
    }
    return true;
}

bool gf_range_scan_image(gf_device *cpu, const gf_step *step, const gf_view *in, gf_times *times,
                         gf_error *err)
{
    uint8_t scratch[GF_CHECK_SCRATCH];
    const gf_call call = {step, *in, .out.bottom = step->out.height, .scratch = scratch};
    gf_stream *stream = cpu->backend->open_stream(cpu, err);
    if (!stream)
        return false;
    const bool ok = gf_range_scan(cpu->backend, stream, &call, times, err);
    cpu->backend->close_stream(stream);
    return ok;
}

bool gf_range_finish(const gf_plan *plan, gf_error *err)
{
    for (int i = 0; i < plan->count; i++)
        if (plan->steps[i].check && !gf_range_conclude(plan->steps[i].check, err))
            return false;
    return true;
}
