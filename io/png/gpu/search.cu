// Searches the strips of drawn pictures for matches. A block takes a strip, and leaves at once if
// the samples look like a photograph's. Otherwise each warp goes through a segment, with four lanes
// to measure each candidate.
#include "device/launch.cuh"
#include "io/png/gpu/strips.h"

namespace
{

constexpr int WARP = 32, THREADS = GF_PNG_SEGMENTS * WARP, SHARERS = WARP / GF_MATCH_CANDIDATES;
constexpr unsigned ALL_LANES = ~0u;

__device__ bool is_repeated(const gf_view &strip, gf_png_sample sample, int index)
{
    const uint8_t *neighbour = gf_png_neighbour(&strip, sample, index);
    int same = 0;
    while (neighbour && same < sample.size && neighbour[same] == sample.bytes[same])
        same++;
    return same == sample.size;
}

// All threads get the answer.
__device__ int count_repeats(const gf_view &strip, int bytes)
{
    constexpr int SEARCHERS = THREADS / GF_PNG_SAMPLES;
    const gf_png_sample sample = gf_png_sample_of(&strip, threadIdx.x / SEARCHERS, bytes);
    int repeats = 0;
    for (int i = threadIdx.x % SEARCHERS; i < GF_PNG_NEIGHBOURS && !repeats; i += SEARCHERS)
        repeats = is_repeated(strip, sample, i);
    for (int other = 1; other < SEARCHERS; other *= 2)
        repeats |= __shfl_xor_sync(ALL_LANES, repeats, other);
    return __syncthreads_count(repeats) / SEARCHERS;
}

// A thread takes a column of the patch.
__device__ bool has_few_colours(const gf_view &strip)
{
    static_assert(GF_PNG_PATCH_WIDTH <= THREADS);
    __shared__ uint32_t seen[(1 << GF_PNG_COLOUR_BITS) / 32];
    for (int i = threadIdx.x; i < GF_COUNT(seen); i += THREADS)
        seen[i] = 0;
    __syncthreads();
    const gf_view patch = gf_png_patch_of(&strip);
    const int x = threadIdx.x + 1, step = gf_pixel_bytes(patch.shape);
    int edges = 0, colours = 0;
    for (int y = patch.top; y < patch.bottom; y++) {
        const int colour = x < patch.shape.width
                               ? gf_png_colour_after_edge(gf_row(&patch, y) + x * step, step)
                               : -1;
        const uint32_t bit = 1u << (colour & 31);
        edges += __syncthreads_count(colour >= 0);
        colours += __syncthreads_count(colour >= 0 && !(atomicOr(&seen[colour / 32], bit) & bit));
    }
    return gf_png_colours_are_few(edges, colours);
}

__device__ bool looks_drawn(const gf_view &strip)
{
    const gf_view image = gf_band(&strip, 0, strip.shape.height);
    return has_few_colours(strip) ||
           (count_repeats(image, GF_PNG_IMAGE_SAMPLE_BYTES) >= GF_PNG_IMAGE_REPEATS &&
            count_repeats(strip, GF_PNG_SAMPLE_BYTES) >= GF_PNG_STRIP_REPEATS);
}

// Adds the thread's share to Adler's two sums.
__device__ void copy_unfiltered(uint8_t *data, const gf_view &strip, int size, uint32_t *sums)
{
    uint64_t low = 0, high = 0;
    for (int at = threadIdx.x; at < size + GF_PNG_PADDING; at += THREADS) {
        const uint8_t byte = data[at] = at < size ? gf_png_unfiltered(&strip, at) : 0;
        low += byte;
        high += uint64_t(max(size - at, 0)) * byte;
    }
    atomicAdd(&sums[0], unsigned(low % GF_ADLER_MODULUS));
    atomicAdd(&sums[1], unsigned(high % GF_ADLER_MODULUS));
}

// Eight bytes from any place in aligned data.
__device__ uint64_t load_bytes(const uint8_t *data, int at)
{
    const uint32_t *words = reinterpret_cast<const uint32_t *>(data) + at / 4;
    const unsigned shift = at % 4 * 8;
    return uint64_t(__funnelshift_r(words[1], words[2], shift)) << 32 |
           __funnelshift_r(words[0], words[1], shift);
}

// A thread takes one slant of one probe. All threads get the answer.
__device__ int find_period(const uint8_t *data, int size, gf_match_steps steps)
{
    static_assert(GF_DITHER_PROBES * GF_DITHER_SLANTS <= THREADS);
    __shared__ int gains[GF_DITHER_SLANTS];
    const int probe = threadIdx.x / GF_DITHER_SLANTS, slant = threadIdx.x % GF_DITHER_SLANTS;
    if (probe == 0)
        gains[slant] = 0;
    __syncthreads();
    if (probe < GF_DITHER_PROBES)
        atomicAdd(&gains[slant], gf_slant_gain(data, size, steps, probe, slant));
    __syncthreads();
    return gf_best_period(steps, gains);
}

// The lanes that share a candidate take turns at eight bytes. All lanes get the best rank.
__device__ uint32_t best_match(const uint8_t *data, int at, int longest, int distance)
{
    int length = 0;
    if (gf_match_reaches(distance, at)) {
        length = longest;
        for (int i = threadIdx.x % SHARERS * 8; i < length; i += SHARERS * 8)
            if (const uint64_t changes =
                    load_bytes(data, at + i) ^ load_bytes(data, at + i - distance))
                length = min(length, i + (__ffsll(changes) - 1) / 8);
    }
    for (int other = 1; other < SHARERS; other *= 2)
        length = min(length, __shfl_xor_sync(ALL_LANES, length, other));
    uint32_t rank = length < GF_SHORTEST_MATCH ? 0 : gf_match_rank(length, distance);
    for (int other = SHARERS; other < WARP; other *= 2)
        rank = max(rank, __shfl_xor_sync(ALL_LANES, rank, other));
    return rank;
}

// Returns how many items it wrote. `places` are the warp's own hash tables.
__device__ int search_segment(gf_png_strip *state, int size, gf_match_steps steps, uint16_t *places)
{
    const uint8_t *data = gf_png_filtered(state);
    const int segment = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const int end = gf_png_segment_start(size, segment + 1), limit = gf_png_item_limit(size);
    uint16_t *items = gf_png_items(state, size, segment);
    int count = 0, last = 0;
    for (int at = gf_png_segment_start(size, segment); at < end && count < limit;) {
        const uint64_t bytes = load_bytes(data, at);
        uint16_t &colour = places[gf_match_slot(bytes, false, steps, GF_PNG_HASH_BITS)];
        uint16_t &whole = places[gf_match_slot(bytes, true, steps, GF_PNG_HASH_BITS)];
        const int distance =
            gf_match_candidate(lane / SHARERS, steps, last, at - colour, at - whole);
        const uint32_t best = best_match(data, at, min(end - at, int(GF_LONGEST_RUN)), distance);
        const int length = best ? gf_ranked_length(best) : 1;
        last = best ? gf_ranked_distance(best) : last;
        __syncwarp();
        if (lane == 0) {
            colour = whole = at;
            items[count] = best ? gf_length_item(length) : uint8_t(bytes);
            if (best)
                items[count + 1] = gf_distance_item(last);
        }
        __syncwarp();
        count += best ? 2 : 1;
        at += length;
    }
    return count;
}

struct Search : gf::Groupable<THREADS> {
    gf_strips strips;
    gf_view band;
    void *scratch;

    __device__ void operator()() const
    {
        const gf_view strip = gf_strip_of(&strips, &band, blockIdx.x);
        gf_png_strip *state = gf_png_strip_of(&strips, scratch, blockIdx.x);
        const bool matched = looks_drawn(strip) && search(state, strip);
        if (threadIdx.x == 0)
            state->matched = matched;
    }

    // False if a segment has too few matches.
    __device__ static bool search(gf_png_strip *state, const gf_view &strip)
    {
        __shared__ uint16_t places[GF_PNG_SEGMENTS][2 << GF_PNG_HASH_BITS];
        __shared__ uint32_t counts[GF_ALL_SYMBOLS], sums[2];
        const int segment = threadIdx.x / WARP, lane = threadIdx.x % WARP;
        for (int i = lane; i < GF_COUNT(places[0]); i += WARP)
            places[segment][i] = 0;
        for (int i = threadIdx.x; i < GF_ALL_SYMBOLS; i += THREADS)
            counts[i] = i == GF_END_OF_BLOCK;
        if (threadIdx.x < 2)
            sums[threadIdx.x] = 0;
        __syncthreads();
        const int size = gf_png_filtered_size(&strip);
        copy_unfiltered(gf_png_filtered(state), strip, size, sums);
        __syncthreads();

        gf_match_steps steps =
            gf_match_steps_of(gf_pixel_bytes(strip.shape), gf_row_bytes(strip.shape) + 1);
        steps.period = find_period(gf_png_filtered(state), size, steps);
        const int count = search_segment(state, size, steps, places[segment]);
        if (__syncthreads_or(count >= gf_png_item_limit(size)))
            return false;
        for (int i = lane; i < count; i += WARP)
            atomicAdd(&counts[gf_item_token(gf_png_items(state, size, segment)[i]).symbol], 1);
        __syncthreads();

        for (int i = threadIdx.x; i < GF_ALL_SYMBOLS; i += THREADS)
            state->counts[1][i] = counts[i];
        if (lane == 0)
            state->items[segment] = count;
        if (threadIdx.x == 0)
            state->unfiltered_checksum =
                sums[1] % GF_ADLER_MODULUS << 16 | sums[0] % GF_ADLER_MODULUS;
        return true;
    }
};

} // namespace

void gf_png_search_cuda(const gf_call *call)
{
    const auto &strips = gf::args_of<gf_strips>(call);
    gf::launch_groupable(call, gf_strip_count(&strips, &call->in),
                         Search{{}, strips, call->in, call->scratch});
}
