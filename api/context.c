#include "api/context.h"

#include <unistd.h>

#include "api/boundary.h"

enum { MAX_THREADS = 1024, MAX_PIXELS = 1 << 30, QUALITY = 90, COMPRESSION = 1 };

const char *gf_version(void)
{
    return GF_VERSION;
}

gf_job gf_library_job(gf_library *library, const gf_chain *chain)
{
    const int threads = gf_pool_threads(library->context.pool);
    return (gf_job){
        .chain = (gf_chain *)chain, /* which has all its inputs, and so is not changed */
        .reading = {.read = {.max_pixels = library->max_pixels, .threads = threads},
                    .orient = true},
        .writing = {.quality = QUALITY, .compression = COMPRESSION, .threads = threads},
        .session = &library->session,
    };
}

bool gf_check_chain(const gf_library *library, const gf_chain *chain, gf_error *err)
{
    return (gf_library_of_chain(chain) == library && !gf_chain_generates(chain)) ||
           gf_fail(err, "the chain must be of the same context, and read an image");
}

/* auto weighs a process's start-up against one job, which says nothing of a program that stays. */
static bool parse_device(const char *name, gf_choice *choice, gf_error *err)
{
    return (gf_parse_choice(name, choice, err) && choice->kind != GF_AUTO &&
            choice->other_count == 0) ||
           gf_fail(err, "the device must be cpu, ref, cuda or cuda:N, not '%.100s'", name);
}

static bool open_for_callers(gf_library *library, int gpu, gf_error *err)
{
    enum { LEAST_DIRECT_BYTES = 16 << 20 }; /* a guess at what is copied in three launches' time */
    enum { MOST_SPARE_BYTES = 1 << 30 };
    library->least_direct_bytes = LEAST_DIRECT_BYTES;
    library->queue = gf_cuda_queue_open(gpu);
    gf_device *device = library->context.open_gpu(gpu, err);
    if (device) /* only the queue can wait for a spare's last owner */
        gf_results_open(&library->results, device, library->queue ? MOST_SPARE_BYTES : 0);
    return device != NULL;
}

/* A GPU keeps its buffers from call to call, and may use all its memory. The CPU keeps nothing. */
static bool open_library(gf_library *library, const gf_context_options *given, gf_error *err)
{
    gf_context_options options;
    gf_choice choice;
    library->process = getpid();
    if (!GF_READ_STRUCT(gf_context_options, max_pixels, &options, given, err) ||
        !gf_check_range("threads", options.threads, 0, MAX_THREADS, err) ||
        !gf_check_range("max_pixels", options.max_pixels, 0, INT64_MAX, err) ||
        !parse_device(options.device ? options.device : "cpu", &choice, err))
        return false;
    library->max_pixels = options.max_pixels ? options.max_pixels : MAX_PIXELS;
    choice.memory = SIZE_MAX;
    const bool gpu = choice.kind == GF_CUDA;
    return gf_context_open(&library->context, options.threads, err) &&
           gf_session_open(&library->session, &library->context, choice,
                           gpu ? GF_MANY_IMAGES : GF_ONE_IMAGE, err) &&
           gf_session_start(&library->session, false, err) &&
           (!gpu || open_for_callers(library, choice.gpu, err));
}

gf_context *gf_context_create(const gf_context_options *options, gf_failure *why)
{
    gf_error err = {0};
    gf_library *library = gf_alloc_zero(sizeof *library, &err);
    if (library && open_library(library, options, &err))
        return &library->context;
    const bool gpu_failed = library && library->session.choice.kind == GF_CUDA;
    gf_set_failure(why, &err, gpu_failed ? GF_FAILED_DEVICE : GF_FAILED_ARGUMENT);
    gf_context_destroy((gf_context *)library);
    return NULL;
}

void gf_context_destroy(gf_context *context)
{
    gf_library *library = gf_library_of(context);
    if (!library || library->process != getpid())
        return;
    if (library->queue)
        library->queue->close(library->queue);
    gf_results_close(&library->results);
    gf_session_close(&library->session);
    gf_context_close(context);
    free(library);
}
