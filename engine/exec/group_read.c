/* The GPU decodes the files that it gains on. The thread decodes the others in the meantime. */
#include "core/clock.h"
#include "engine/exec/group_state.h"
#include "engine/exec/render.h"
#include "engine/exec/share_decoding.h"

typedef struct reading {
    gf_group *group;
    bool for_host[GF_MOST_MEMBERS]; /* and not read yet */
    bool ok;
    gf_error *err;
} reading;

static bool upload_in_bands(gf_group *g, gf_source source, gf_view *image)
{
    gf_plan copy = gf_plan_start(image->shape);
    return gf_render(g->context, g->device, &copy, source,
                     (gf_sink){.image = *image, .on_device = true}, &g->times, &(gf_error){0});
}

/* A member whose file is damaged is left without an image. */
static bool upload(gf_group *g, int index, gf_error *err)
{
    const gf_source source = g->members[index].task->source;
    const gf_shape shape = g->members[index].usage->uploaded = gf_source_shape(&source);
    gf_view *image = &g->images[index], staged;
    if (!gf_is_staged_whole(shape)) {
        if (!gf_device_image_alloc(g->arena, image, shape, err))
            return false;
        if (!upload_in_bands(g, source, image))
            gf_device_image_free(g->arena, image);
        return true;
    }
    if (!(gf_group_can_stage(g, shape) || gf_group_wait(g, err)) ||
        !gf_group_stage(g, shape, &staged, err))
        return false;
    const double start = gf_now();
    if (!source.reader)
        gf_copy_rows(&staged, &source.image);
    else if (!gf_reader_read(source.reader, &staged, &(gf_error){0}))
        return true;
    g->times.decode += gf_now() - start;
    return gf_device_image_alloc(g->arena, image, shape, err) &&
           g->device->backend->upload(g->stream, image, &staged, err);
}

static void read_on_host(void *arg)
{
    reading *r = arg;
    for (int i = 0; r->ok && i < r->group->count; i++) {
        if (r->for_host[i])
            r->ok = !gf_interrupted(r->group->context) && upload(r->group, i, r->err);
        r->for_host[i] = false;
    }
}

bool gf_group_read(gf_group *g, gf_error *err)
{
    reading r = {g, .ok = true, err};
    gf_reader *readers[GF_MOST_MEMBERS];
    gf_view images[GF_MOST_MEMBERS];
    int owners[GF_MOST_MEMBERS], offered = 0;
    for (int i = 0; i < g->count; i++)
        readers[i] = g->members[i].task->source.reader;
    gf_share_decoding(g->context, readers, g->count);
    for (int i = 0; i < g->count; i++) {
        if (!(r.for_host[i] = !readers[i])) {
            owners[offered] = i;
            readers[offered++] = readers[i];
        }
    }

    gf_times all = {0}; /* with the host's, in the meantime */
    const double before = g->times.decode;
    const bool decoded =
        offered == 0 || gf_read_to_device(g->arena, readers, images, offered,
                                          &(gf_idle_work){read_on_host, &r}, &all, err);
    g->times.decode = before + all.decode;
    r.ok &= decoded;
    for (int k = 0; k < offered; k++) {
        g->images[owners[k]] = images[k];
        g->members[owners[k]].usage->gpu_decoded = images[k].data != NULL;
        r.for_host[owners[k]] = !images[k].data;
    }
    read_on_host(&r);
    r.ok = r.ok && (g->staged == 0 || gf_group_wait(g, err));
    g->times.upload = 0; /* the stream's clock ran on while the host decoded */
    return r.ok;
}
