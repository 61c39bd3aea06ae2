/* The GPU encodes the results that it can. The others are downloaded, several at a time. */
#include "core/clock.h"
#include "device/shares.h"
#include "engine/exec/group_state.h"
#include "engine/exec/render.h"
#include "engine/exec/schedule.h"

/* Which files share a group varies from run to run, and their bytes must not. */
bool gf_group_encodes(const gf_context *context, const gf_device *device, const gf_task *task)
{
    const gf_writer *writer = task->sink.writer;
    return writer && (gf_writer_same_on_devices(writer) ||
                      gf_schedule_encodes(context, device, task->plan, writer));
}

static bool encode(gf_group *g, gf_error *err)
{
    gf_writer *writers[GF_MOST_MEMBERS];
    gf_view images[GF_MOST_MEMBERS];
    int owners[GF_MOST_MEMBERS], count = 0;
    for (int i = 0; i < g->count; i++) {
        const gf_task *task = g->members[i].task;
        if (g->images[i].data && gf_group_encodes(g->context, g->device, task)) {
            writers[count] = task->sink.writer;
            images[count] = g->images[i];
            owners[count++] = i;
        }
    }
    if (count > 0 &&
        !gf_write_from_device(g->arena, writers, images, count,
                              gf_share_of(g->device, GF_ENCODER_SCRATCH_SHARE), &g->times, err))
        return false;
    for (int k = 0; k < count; k++)
        g->members[owners[k]].done = g->members[owners[k]].usage->gpu_encoded = true;
    return true;
}

static bool download_in_bands(gf_group *g, int index)
{
    gf_plan copy = gf_plan_start(g->images[index].shape);
    return gf_render(g->context, g->device, &copy,
                     (gf_source){.image = g->images[index], .on_device = true},
                     g->members[index].task->sink, &g->times, &(gf_error){0});
}

static bool deliver(gf_group *g, const gf_sink *sink, const gf_view *image)
{
    if (!sink->writer) {
        gf_copy_rows(&sink->image, image);
        return true;
    }
    const double start = gf_now();
    const bool ok = gf_writer_write(sink->writer, image, &(gf_error){0});
    g->times.encode += gf_now() - start;
    return ok;
}

/* Takes the members from `*next` on, as far as the staging buffer reaches. */
static bool download_some(gf_group *g, int *next, gf_error *err)
{
    gf_view staged[GF_MOST_MEMBERS] = {0};
    for (; *next < g->count; ++*next) {
        const gf_view *image = &g->images[*next];
        if (!image->data || g->members[*next].done)
            continue;
        if (!gf_is_staged_whole(image->shape))
            g->members[*next].done = download_in_bands(g, *next);
        else if (!gf_group_can_stage(g, image->shape))
            break;
        else if (!gf_group_stage(g, image->shape, &staged[*next], err) ||
                 !g->device->backend->download(g->stream, &staged[*next], image, err))
            return false;
    }
    if (g->staged > 0 && !gf_group_wait(g, err))
        return false;
    for (int i = 0; i < *next; i++)
        if (staged[i].data && !gf_interrupted(g->context))
            g->members[i].done = deliver(g, &g->members[i].task->sink, &staged[i]);
    return true;
}

bool gf_group_write(gf_group *g, gf_error *err)
{
    bool ok = encode(g, err);
    for (int next = 0; ok && next < g->count;)
        ok = download_some(g, &next, err);
    return ok;
}
