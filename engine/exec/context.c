#include "engine/exec/context.h"

#include "device/driver.h"

bool gf_context_open(gf_context *context, int threads, gf_error *err)
{
    *context = (gf_context){
        .least_offload_bytes = 256 << 10,
        .most_held_bytes = 256 << 20,
        .gpu_present = gf_nvidia_gpu_present,
        .count_gpus = gf_cuda_count,
        .open_gpu = gf_cuda_open,
    };
    context->pool = gf_pool_create(threads > 0 ? threads : gf_cpu_count(), err);
    context->cpu = context->pool ? gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err) : NULL;
    return context->cpu != NULL;
}

void gf_context_close(gf_context *context)
{
    gf_device_close(context->cpu);
    gf_pool_destroy(context->pool);
    *context = (gf_context){0};
}
