#include "api/context.h"

#include "api/boundary.h"

enum { MAX_THREADS = 1024, MAX_PIXELS = 1 << 30, QUALITY = 90, COMPRESSION = 1 };

const char *gf_version(void)
{
    return GF_VERSION;
}

gf_job gf_library_job(gf_library *library, gf_chain *chain)
{
    const int threads = gf_pool_threads(library->context.pool);
    return (gf_job){
        .chain = chain,
        .reading = {.read = {.max_pixels = library->max_pixels, .threads = threads},
                    .orient = true},
        .writing = {.quality = QUALITY, .compression = COMPRESSION, .threads = threads},
        .session = &library->session,
    };
}

/* auto weighs a process's start-up against one job, which says nothing of a program that stays. */
static bool parse_device(const char *name, gf_choice *choice, gf_error *err)
{
    return (gf_parse_choice(name, choice, err) && choice->kind != GF_AUTO &&
            choice->other_count == 0) ||
           gf_fail(err, "the device must be cpu, ref, cuda or cuda:N, not '%.100s'", name);
}

/* A GPU keeps its buffers from call to call, and may use all its memory. The CPU keeps nothing. */
static bool open_library(gf_library *library, const gf_context_options *given, gf_error *err)
{
    gf_context_options options;
    gf_choice choice;
    if (!GF_READ_STRUCT(gf_context_options, max_pixels, &options, given, err) ||
        !gf_check_range("threads", options.threads, 0, MAX_THREADS, err) ||
        !gf_check_range("max_pixels", options.max_pixels, 0, INT64_MAX, err) ||
        !parse_device(options.device ? options.device : "cpu", &choice, err))
        return false;
    library->max_pixels = options.max_pixels ? options.max_pixels : MAX_PIXELS;
    choice.memory = SIZE_MAX;
    return gf_context_open(&library->context, options.threads, err) &&
           gf_session_open(&library->session, &library->context, choice,
                           choice.kind == GF_CUDA ? GF_MANY_IMAGES : GF_ONE_IMAGE, err) &&
           gf_session_start(&library->session, false, err);
}

gf_context *gf_context_create(const gf_context_options *options, gf_failure *why)
{
    gf_error err = {0};
    gf_library *library = gf_alloc_zero(sizeof *library, &err);
    if (gf_conclude(library && open_library(library, options, &err), &err, why))
        return &library->context;
    gf_context_destroy((gf_context *)library);
    return NULL;
}

void gf_context_destroy(gf_context *context)
{
    if (!context)
        return;
    gf_session_close(&gf_library_of(context)->session);
    gf_context_close(context);
    free(context);
}
