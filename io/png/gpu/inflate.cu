// A thread block inflates a file, so it always knows where a deflate block starts. Within that, it
// takes a window of the stream at a time, and each thread a subsequence of the window. A thread
// first guesses that a symbol starts where its subsequence does. Huffman codes soon synchronise, so
// it probably ends in the right place anyway; it decodes again from where its neighbour ended,
// until no start moves. A prefix sum then gives each thread its place in the output.
#include <cub/block/block_scan.cuh>

#include "device/launch.cuh"
#include "io/png/gpu/decode_steps.h"
#include "io/png/gpu/inflate_output.cuh"

namespace
{

constexpr int THREADS = 256, SUBSEQUENCE_BITS = 160;

// As many blocks as shared memory holds: Turing has 64 KiB, and Hopper 228.
#if __CUDA_ARCH__ < 800
constexpr int RESIDENT_BLOCKS = 1;
#else
constexpr int RESIDENT_BLOCKS = 5;
#endif

// The window starts within its first word, its last match may overrun, and a reader loads ahead.
constexpr int WINDOW_WORDS = THREADS * SUBSEQUENCE_BITS / 32 + 6;

using Output = gf::InflateOutput<THREADS>;
using Scan = cub::BlockScan<uint64_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// What some bits hold, from a given start.
struct Span {
    uint32_t end, bytes;
    uint32_t stop; // GF_STOP_..., or 0 if the block goes on
};

struct HeaderState {
    uint32_t words[GF_HEADER_WORDS];
    gf_block_header header;
    uint32_t end, used_entries;
    gf_canonical codes[2];
    uint32_t counts[2][32];
};

struct Shared {
    Output::Shared output;
    uint32_t table[GF_TABLE_ENTRIES];
    union {
        HeaderState head;
        uint32_t window[WINDOW_WORDS];
    };
    uint32_t end_of_warp[THREADS / 32];
    Scan::TempStorage scan;
    Span whole_window;
};

// By one warp.
__device__ void sort_codes(gf_canonical &code, uint32_t *counts, const uint8_t *lengths, int count)
{
    const int lane = threadIdx.x % 32;
    counts[lane] = 0;
    __syncwarp();
    for (int i = lane; i < count; i += 32)
        atomicAdd(&counts[lengths[i]], 1);
    __syncwarp();
    if (lane == 0)
        gf_count_codes(&code, counts);
    __syncwarp();
    uint32_t next = code.first[lane % 16]; // for the length that is the lane's number
    for (int i = lane; i - lane < count; i += 32) {
        const uint32_t length = i < count ? lengths[i] : 0;
        uint32_t alike = ~0u, mine = ~0u; // the lanes with the same length, and with that length
        for (int bit = 1; bit <= GF_LONGEST_CODE; bit *= 2) {
            const uint32_t set = __ballot_sync(~0u, length & bit);
            alike &= length & bit ? set : ~set;
            mine &= lane & bit ? set : ~set;
        }
        const uint32_t rank = __shfl_sync(~0u, next, length) + __popc(alike & ((1u << lane) - 1));
        if (length)
            code.sorted[rank] = i;
        next += __popc(mine);
    }
    __syncwarp();
}

// By one warp, whose first lane has the reader.
__device__ bool read_dynamic_lengths(HeaderState &s, gf_bit_reader &in, uint32_t *table)
{
    sort_codes(s.codes[0], s.counts[0], s.header.lengths, GF_LENGTH_CODES);
    if (!gf_is_complete(&s.codes[0]))
        return false;
    for (int i = threadIdx.x; i < GF_LENGTH_TABLE; i += 32)
        table[i] = gf_length_entry(&s.codes[0], i);
    __syncwarp();
    return threadIdx.x != 0 || gf_read_code_lengths(&s.header, &in, table);
}

// By one warp.
__device__ bool parse_header(HeaderState &s, uint32_t start, uint32_t *table)
{
    gf_bit_reader in = gf_read_bits_at(s.words, start);
    if (threadIdx.x == 0)
        gf_begin_block_header(&s.header, &in);
    __syncwarp();
    const gf_block_kind kind = s.header.kind;
    if (kind == GF_FIXED)
        for (int i = threadIdx.x; i < GF_COUNT(s.header.lengths); i += 32)
            s.header.lengths[i] = gf_fixed_length(i);
    const bool valid =
        kind == GF_DYNAMIC ? read_dynamic_lengths(s, in, table) : kind != GF_INVALID_BLOCK;
    if (threadIdx.x == 0) {
        s.end = in.at;
        s.used_entries = GF_ROOT_ENTRIES;
    }
    return valid;
}

__device__ bool build_table(HeaderState &s, uint32_t *table)
{
    const gf_block_header &h = s.header;
    const int warp = threadIdx.x / 32;
    if (warp < 2)
        sort_codes(s.codes[warp], s.counts[warp], h.lengths + warp * h.literals,
                   warp ? h.distances : h.literals);
    __syncthreads();
    if (!gf_codes_are_usable(&s.codes[0], &s.codes[1]))
        return false;
    for (int i = threadIdx.x; i < GF_ROOT_ENTRIES; i += THREADS) {
        const bool distance = i >> GF_LITERAL_ROOT;
        uint32_t entry = gf_root_entry(&s.codes[distance], distance, i);
        if (gf_is_link(entry))
            entry += atomicAdd(&s.used_entries, gf_subtable_entries(entry)) << GF_ENTRY_SHIFT;
        table[i] = entry;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < GF_COUNT(h.lengths); i += THREADS) {
        const bool distance = i >= GF_LITERAL_CODES;
        gf_enter_long_code(table, &s.codes[distance], distance, h.lengths + distance * h.literals,
                           i % GF_LITERAL_CODES);
    }
    return true;
}

// Decodes the literals and matches that start before `limit`, and keeps only their size.
__device__ Span measure(const Shared &shared, uint32_t start, uint32_t limit)
{
    gf_bit_reader in = gf_read_bits_at(shared.window, start);
    // An entry's top bits tell a length, which makes it negative, and a stop, well before its
    // symbol is known. Set in the position, they make one comparison go on or end.
    constexpr uint32_t KINDS = uint32_t(GF_LENGTH | GF_STOP) << GF_ENTRY_SHIFT;
    int entry = 0;
    uint32_t bytes = 0;
    do {
        const uint32_t bits = in.bits;
        entry = gf_read_entry(&in, shared.table, entry < 0);
        bytes += entry < 0 ? gf_entry_symbol(entry, bits) - GF_LENGTH - 1 : 1; // 1 for a distance
    } while (int(in.at | (entry & KINDS)) < int(limit));
    const uint32_t stop = entry & KINDS ? gf_entry_symbol(entry, 0) : 0;
    return {in.at, stop ? bytes - 1 : bytes, stop};
}

// Every thread of the block makes every call, and gets the same result.
class Inflater
{
  public:
    __device__ Inflater(Shared &shared, const gf_png_image &image, const uint8_t *stream,
                        uint8_t *out)
        : shared(shared), stream(stream), stream_bytes(image.stream_bytes),
          output(shared.output, out, gf_png_filtered_bytes(&image)),
          blocks_left(gf_most_blocks(gf_png_filtered_bytes(&image))),
          rounds_left(most_rounds(gf_png_filtered_bytes(&image)))
    {
    }

    __device__ bool run()
    {
        if (!gf_is_zlib_header(stream))
            return false;
        for (bool final = false; !final;)
            if (blocks_left-- == 0 || !is_within_stream() || !inflate_block(final))
                return false;
        const uint32_t end = GF_DIV_UP(at, 8);
        return end + GF_ADLER_BYTES == stream_bytes &&
               output.finish(gf_load_be(stream + end, GF_ADLER_BYTES));
    }

  private:
    // Codes that are all of one length may never synchronise, and then a round settles only one
    // thread. A long stream of those would hold up its group, so it is left for the CPU.
    static __device__ int most_rounds(uint32_t output_bytes)
    {
        return 16 * THREADS + output_bytes / 256;
    }

    __device__ bool is_within_stream() const
    {
        return at <= 8 * stream_bytes;
    }

    // From the word that `at` is in. Beyond the stream there are zeros.
    template <int COUNT>
    __device__ void load(uint32_t (&to)[COUNT])
    {
        const auto *words = reinterpret_cast<const uint32_t *>(stream) + at / 32;
        const int left = GF_DIV_UP(stream_bytes, 4) - at / 32;
        uint32_t loaded[GF_DIV_UP(COUNT, THREADS)];
        for (int k = 0, i = threadIdx.x; k < GF_COUNT(loaded); k++, i += THREADS)
            loaded[k] = i < min(left, COUNT) ? __ldg(words + i) : 0;
        __syncthreads();
        for (int k = 0, i = threadIdx.x; k < GF_COUNT(loaded); k++, i += THREADS)
            if (i < COUNT)
                to[i] = loaded[k];
        __syncthreads();
    }

    __device__ bool inflate_block(bool &final)
    {
        HeaderState &head = shared.head;
        load(head.words);
        if (__syncthreads_or(threadIdx.x < 32 && !parse_header(head, at % 32, shared.table)))
            return false;
        at += head.end - at % 32;
        final = head.header.final;
        if (head.header.kind == GF_STORED)
            return copy_stored(head.header.stored_bytes);
        if (!build_table(head, shared.table))
            return false;
        uint32_t stop = 0;
        while (!stop)
            stop = is_within_stream() ? inflate_window() : GF_STOP_INVALID;
        return stop == GF_STOP_AT_END;
    }

    __device__ bool copy_stored(uint32_t size)
    {
        const uint8_t *from = stream + at / 8 + threadIdx.x;
        uint32_t to = output.position() + threadIdx.x;
        at += 8 * size;
        return is_within_stream() && output.append(size, [&](uint32_t limit) {
            for (; to < limit; to += THREADS, from += THREADS)
                output.put(to, GF_LITERAL + __ldg(from));
        });
    }

    // Where the thread before this one ended, or 0 if there is none or it stopped.
    __device__ uint32_t neighbours_end(const Span &own)
    {
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const uint32_t end = own.stop ? 0 : own.end, in_warp = __shfl_up_sync(~0u, end, 1);
        if (lane == 31)
            shared.end_of_warp[warp] = end;
        __syncthreads();
        return lane ? in_warp : warp ? shared.end_of_warp[warp - 1] : 0;
    }

    // Afterwards, `start` and the span are right in each thread up to the first that stops.
    __device__ Span synchronise(uint32_t &start)
    {
        const uint32_t limit = start + SUBSEQUENCE_BITS;
        // Few guesses are right, so the first round need not count bytes.
        const Span guess = measure(shared, start, limit);
        const uint32_t first = neighbours_end(guess);
        start = first ? first : start;
        __syncthreads();
        Span own = {};
        bool moved = true;
        do {
            if (moved)
                own = measure(shared, start, limit);
            const uint32_t end = neighbours_end(own);
            moved = end && end != start;
            start = moved ? end : start;
            rounds_left--;
        } while (__syncthreads_or(moved));
        return own;
    }

    // Gives the window's stop, if it has one.
    __device__ uint32_t inflate_window()
    {
        load(shared.window);
        uint32_t start = at % 32 + threadIdx.x * SUBSEQUENCE_BITS;
        const Span own = synchronise(start);

        uint64_t before; // the stops in its upper half, and the bytes in its lower
        Scan(shared.scan).ExclusiveSum(uint64_t(own.stop) << 32 | own.bytes, before);
        const bool in_block = before >> 32 == 0;
        if (in_block && (own.stop || threadIdx.x == THREADS - 1))
            shared.whole_window = {own.end, uint32_t(before) + own.bytes, own.stop};
        __syncthreads();
        const Span whole = shared.whole_window;
        at += whole.end - at % 32;
        if (whole.stop == GF_STOP_INVALID || rounds_left < 0)
            return GF_STOP_INVALID;

        uint32_t to = output.position() + uint32_t(before);
        const uint32_t end = in_block ? to + own.bytes : 0;
        const bool fits = output.append(
            whole.bytes, [&](uint32_t limit) { start = write(start, to, min(end, limit)); });
        return fits ? whole.stop : GF_STOP_INVALID;
    }

    // Decodes what was measured, as far as it starts before `limit`, and gives the next bit.
    __device__ uint32_t write(uint32_t start, uint32_t &to, uint32_t limit)
    {
        gf_bit_reader in = gf_read_bits_at(shared.window, start);
        for (int entry = 0, bytes = 1; to < limit;) {
            const uint32_t bits = in.bits;
            entry = gf_read_entry(&in, shared.table, entry < 0);
            const int symbol = gf_entry_symbol(entry, bits);
            if (entry >= 0) {
                output.put(to, symbol);
                to += bytes;
            }
            bytes = entry < 0 ? symbol - GF_LENGTH : 1;
        }
        return in.at;
    }

    Shared &shared;
    const uint8_t *const stream;
    const uint32_t stream_bytes;
    uint32_t at = GF_ZLIB_HEADER_BITS;
    Output output;
    int blocks_left, rounds_left;
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    inflate(const gf_png_image *images, const uint8_t *streams, uint8_t *filtered, bool *rejected)
{
    __shared__ Shared shared;
    if (rejected[blockIdx.x])
        return;
    const gf_png_image &image = images[blockIdx.x];
    if (!Inflater(shared, image, streams + image.stream, filtered + image.filtered).run())
        rejected[blockIdx.x] = true;
}

} // namespace

void gf_png_inflate_cuda(const gf_call *call)
{
    gf::launch(call, inflate, gf::args_of<gf_png_counts>(call).images, THREADS,
               static_cast<const gf_png_image *>(call->table), call->in.data, call->out.data,
               static_cast<bool *>(call->scratch));
}
