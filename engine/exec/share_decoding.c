#include "engine/exec/share_decoding.h"

/* Times in the units of a core decoding one byte of a file. */
typedef struct cost {
    double cpu;
    double gpu; /* 0 if the whole GPU shares the file */
} cost;

static cost cost_of(const gf_reader *reader)
{
    enum { SAMPLES_A_BYTE = 12 }; /* that take a core as long */
    const size_t samples = gf_reader_gpu_samples(reader);
    const double cpu = (double)gf_reader_file(reader)->size + (double)samples / SAMPLES_A_BYTE;
    return (cost){cpu, samples > 0 ? cpu * gf_reader_gpu_slowdown(reader) : INFINITY};
}

/*
 * The GPU takes as long as its slowest file. This is the longest wait that the files within it
 * repay well, or negative if none is. So one large file does not hold up many small ones.
 */
static double longest_wait(const cost *costs, int count, double overhead)
{
    const double least_gain = 2.5;
    double longest = -1;
    for (int i = 0; i < count; i++) {
        double saved = 0;
        for (int k = 0; k < count; k++)
            saved += costs[k].gpu <= costs[i].gpu ? costs[k].cpu : 0;
        if (saved >= least_gain * costs[i].gpu + overhead)
            longest = fmax(longest, costs[i].gpu);
    }
    return longest;
}

void gf_share_decoding(const gf_context *context, gf_reader **readers, int count)
{
    cost costs[GF_MOST_MEMBERS];
    for (int i = 0; i < count; i++)
        costs[i] = readers[i] ? cost_of(readers[i]) : (cost){0, INFINITY};
    const double wait = longest_wait(costs, count, (double)context->least_offload_bytes);
    double idle = wait;
    for (int i = 0; i < count; i++) {
        if (costs[i].gpu > wait) {
            readers[i] = NULL;
            idle -= costs[i].cpu;
        }
    }
    for (int i = 0; i < count; i++) {
        if (readers[i] && costs[i].gpu > 0 && costs[i].cpu <= idle) {
            readers[i] = NULL;
            idle -= costs[i].cpu;
        }
    }
}
