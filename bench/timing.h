// What the kernel benchmark's parts share.
#ifndef GF_BENCH_TIMING_H
#define GF_BENCH_TIMING_H

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/image.h"

// The median seconds of one run. `timed(n)` makes n runs back to back and returns their seconds.
inline double median_seconds(const std::function<double(int)> &timed, double batch_seconds)
{
    constexpr int BATCHES = 7;
    constexpr double LONG_RUN = 0.5;
    timed(1); // warms up
    const double once = timed(1);
    if (once > LONG_RUN)
        return once;
    const int runs = std::max(1, int(batch_seconds / once));
    std::vector<double> batches(BATCHES);
    for (double &seconds : batches)
        seconds = timed(runs) / runs;
    std::sort(batches.begin(), batches.end());
    return batches[BATCHES / 2];
}

constexpr double GPU_BATCH_SECONDS = 0.003;

// Seconds for one of NPP's functions, or for a plain device "copy", on images in GPU memory; NaN if
// there is no such function. `out` has the shape of our result, and `size` is a radius or the like.
double time_rival(const std::string &name, int size, gf_view in, gf_view with, gf_view out);

#endif
