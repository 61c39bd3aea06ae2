#include "api/results.h"

#include <string.h>

void gf_results_open(gf_results *results, gf_device *gpu, size_t most_bytes)
{
    *results = (gf_results){gpu, .most_bytes = most_bytes};
    pthread_mutex_init(&results->lock, NULL);
}

void gf_results_close(gf_results *results)
{
    if (!results->gpu)
        return;
    gf_results_trim(results);
    gf_device_close(results->gpu);
    pthread_mutex_destroy(&results->lock);
}

static void *remove_spare(gf_results *results, int index)
{
    gf_result_block *spare = &results->spares[index];
    void *data = spare->data;
    memmove(spare, spare + 1, (--results->count - index) * sizeof *spare);
    return data;
}

static void free_block(const gf_results *results, void *data)
{
    results->gpu->backend->release(results->gpu, GF_ON_DEVICE, data);
}

void gf_results_trim(gf_results *results)
{
    pthread_mutex_lock(&results->lock);
    while (results->count > 0)
        free_block(results, remove_spare(results, 0));
    pthread_mutex_unlock(&results->lock);
}

void *gf_results_take(gf_results *results, size_t size, gf_error *err)
{
    gf_device *gpu = results->gpu;
    void *data = NULL;
    pthread_mutex_lock(&results->lock);
    for (int i = 0; i < results->count && !data; i++)
        if (results->spares[i].size == size)
            data = remove_spare(results, i);
    pthread_mutex_unlock(&results->lock);
    if (data || (data = gpu->backend->alloc(gpu, GF_ON_DEVICE, size, &(gf_error){0})))
        return data;
    gf_results_trim(results);
    return gpu->backend->alloc(gpu, GF_ON_DEVICE, size, err);
}

static bool has_room(const gf_results *results, size_t size)
{
    for (int i = 0; i < results->count; i++)
        size += results->spares[i].size;
    return results->count < GF_MOST_SPARE_RESULTS && size <= results->most_bytes;
}

void gf_results_give(gf_results *results, gf_result_block block)
{
    if (block.size > results->most_bytes) {
        free_block(results, block.data);
        return;
    }
    pthread_mutex_lock(&results->lock);
    while (!has_room(results, block.size))
        free_block(results, remove_spare(results, 0));
    results->spares[results->count++] = block;
    pthread_mutex_unlock(&results->lock);
}
