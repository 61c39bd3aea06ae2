#include "engine/session/decode_group.h"

bool gf_decode_group_has_room(const gf_decode_group *group, const gf_session *session, int files)
{
    return group->count + files <= GF_MOST_MEMBERS &&
           group->bytes + files * group->latest < gf_group_room(session);
}

void gf_decode_group_add(gf_decode_group *group, const gf_session *session, const char *path,
                         const gf_read_options *options, gf_view *image)
{
    gf_read_options quiet = *options;
    quiet.threads = 1;
    quiet.warn = NULL;
    gf_reader *reader = gf_reader_open(path, &quiet, &(gf_error){0});
    gf_plan copy = gf_plan_start(reader ? gf_reader_info(reader)->shape : (gf_shape){0});
    const size_t bytes = reader && gf_reader_gpu_samples(reader) > 0
                             ? gf_member_bytes(session->context, gf_session_device(session),
                                               &(gf_task){&copy, .source.reader = reader})
                             : SIZE_MAX;
    if (group->count == GF_MOST_MEMBERS || bytes == SIZE_MAX ||
        group->bytes + bytes > gf_group_room(session) ||
        !gf_image_alloc(image, copy.shape, &(gf_error){0})) {
        gf_reader_close(reader);
        return;
    }
    group->readers[group->count] = reader;
    group->images[group->count++] = image;
    group->bytes += group->latest = bytes;
}

typedef struct copying {
    gf_plan plan;
    gf_task task;
    gf_usage usage;
} copying;

int gf_decode_group_run(gf_decode_group *group, gf_session *session)
{
    if (group->count == 0)
        return 0;
    gf_error ignored;
    gf_member members[GF_MOST_MEMBERS] = {0};
    gf_context alone = *session->context;
    copying *all = gf_alloc_zero(group->count * sizeof *all, &ignored);
    alone.pool = all ? gf_pool_create(1, &ignored) : NULL;
    for (int i = 0; alone.pool && i < group->count; i++) {
        all[i].plan = gf_plan_start(group->images[i]->shape);
        all[i].task = (gf_task){&all[i].plan, .source.reader = group->readers[i],
                                .sink.image = *group->images[i]};
        members[i] = (gf_member){&all[i].task, &all[i].usage, false};
    }
    if (alone.pool)
        gf_run_group(session, &alone, members, group->count, group->bytes);
    int decoded = 0;
    for (int i = 0; i < group->count; i++) {
        decoded += members[i].done && all[i].usage.gpu_decoded;
        gf_reader_close(group->readers[i]);
        if (!members[i].done)
            gf_image_free(group->images[i]);
    }
    gf_pool_destroy(alone.pool);
    free(all);
    *group = (gf_decode_group){0};
    return decoded;
}
