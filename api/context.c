#include "api/context.h"

#include "api/boundary.h"
#include "device/buffer_cache.h"

enum { MAX_THREADS = 1024, MAX_PIXELS = 1 << 30, QUALITY = 90, COMPRESSION = 1 };

const char *gf_version(void)
{
    return GF_VERSION;
}

gf_device *gf_session_open_device(gf_session *session, gf_error *err)
{
    gf_device *device = gf_open_choice(&session->context, session->choice, err);
    return session->choice.kind == GF_CUDA ? gf_buffer_cache_open(device, err) : device;
}

gf_input_options gf_session_reading(const gf_session *session)
{
    const int threads = gf_pool_threads(session->context.pool);
    return (gf_input_options){.read = {.max_pixels = session->max_pixels, .threads = threads},
                              .orient = true};
}

gf_write_options gf_session_writing(const gf_session *session)
{
    return (gf_write_options){.quality = QUALITY,
                              .compression = COMPRESSION,
                              .threads = gf_pool_threads(session->context.pool)};
}

gf_plan gf_session_plan(const gf_session *session, gf_shape input)
{
    gf_plan plan = gf_plan_start(input);
    plan.max_pixels = session->max_pixels;
    return plan;
}

/* auto weighs a process's start-up against one job, which says nothing of a program that stays. */
static bool parse_device(const char *name, gf_choice *choice, gf_error *err)
{
    return (gf_parse_choice(name, choice, err) && choice->kind != GF_AUTO &&
            choice->other_count == 0) ||
           gf_fail(err, "the device must be cpu, ref, cuda or cuda:N, not '%.100s'", name);
}

static bool open_session(gf_session *session, const gf_context_options *given, gf_error *err)
{
    gf_context_options options;
    if (!GF_READ_STRUCT(gf_context_options, max_pixels, &options, given, err) ||
        !gf_check_range("threads", options.threads, 0, MAX_THREADS, err) ||
        !gf_check_range("max_pixels", options.max_pixels, 0, INT64_MAX, err) ||
        !parse_device(options.device ? options.device : "cpu", &session->choice, err))
        return false;
    session->max_pixels = options.max_pixels ? options.max_pixels : MAX_PIXELS;
    return gf_context_open(&session->context, options.threads, err) &&
           (session->device = gf_session_open_device(session, err));
}

gf_context *gf_context_create(const gf_context_options *options, gf_failure *why)
{
    gf_error err = {0};
    gf_session *session = gf_alloc_zero(sizeof *session, &err);
    if (gf_conclude(session && open_session(session, options, &err), &err, why))
        return &session->context;
    gf_context_destroy((gf_context *)session);
    return NULL;
}

void gf_context_destroy(gf_context *context)
{
    if (!context)
        return;
    gf_device_close(gf_session_of(context)->device);
    gf_context_close(context);
    free(context);
}
