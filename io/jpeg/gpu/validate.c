#include "io/jpeg/gpu/validate.h"

#include "io/jpeg/gpu/blocks.h"

enum { SUBSEQUENCE_BITS = 8 * GF_SUBSEQUENCE_BYTES, OVERLAP_BITS = 8 * GF_OVERLAP_BYTES };

size_t gf_most_subsequences(const gf_jpeg_scan *scan, size_t data_size)
{
    enum { LEAST_INTERVAL_BYTES = 3 }; /* with its marker */
    const size_t intervals = GF_DIV_UP(scan->units, scan->restart_interval);
    return 8 * data_size / SUBSEQUENCE_BITS + GF_MIN(intervals, data_size / LEAST_INTERVAL_BYTES);
}

int gf_cut_subsequences(gf_subsequence *subsequences, const gf_jpeg_scan *scan, gf_unescaper *data)
{
    int count = 0;
    for (int left = scan->units, i = 0; left > 0; left -= scan->restart_interval, i++) {
        const int marker = left > scan->restart_interval ? JPEG_RST0 + i % 8 : JPEG_EOI;
        const uint32_t first = 8 * data->size;
        if (gf_unescape_to_marker(data) != marker || 8 * data->size == first)
            return 0;
        for (uint32_t begin = first, end = 8 * data->size; begin < end; begin += SUBSEQUENCE_BITS)
            subsequences[count++] =
                (gf_subsequence){begin - GF_MIN(begin - first, OVERLAP_BITS), begin,
                                 GF_MIN(begin + SUBSEQUENCE_BITS, end), 0};
        subsequences[count - 1].blocks = GF_MIN(left, scan->restart_interval) * scan->block_count;
    }
    return count;
}

void gf_copy_huffman_tables(gf_huffman_tables *tables, const gf_jpeg_scan *scan)
{
    for (int chroma = 0; chroma < 2; chroma++) {
        tables->of[0][chroma] = *scan->blocks[chroma ? scan->block_count - 1 : 0].dc;
        tables->of[1][chroma] = *scan->blocks[chroma ? scan->block_count - 1 : 0].ac;
    }
}

/* Only so that the sums cannot overflow: each block's mean is checked where it is transformed. */
static bool follow_means(int *means, const gf_sync_result *result)
{
    bool plain = true;
    for (int c = 0; c < GF_COUNT(result->means); c++) {
        means[c] += result->means[c];
        plain &= abs(means[c]) <= GF_JPEG_MAX_DC;
    }
    return plain;
}

/* Where a thread had not fallen into step, its subsequence is parsed again, from the true start. */
bool gf_find_sync_points(gf_sync_point *points, const gf_synced_scan *scan)
{
    const gf_jpeg_units units = scan->args.units;
    gf_sync_point at = {0};
    uint32_t interval_start = 0;
    for (int i = 0; i < scan->args.count; i++) {
        const gf_subsequence subsequence = scan->subsequences[i];
        at.end = subsequence.end;
        points[i] = at;
        gf_sync_result result = scan->results[i];
        if (result.start.bit != at.bit || result.start.slot != at.block % units.blocks)
            result = gf_parse_codes(scan->tables, units, scan->data,
                                    (gf_sync_point){at.bit, at.end, .block = at.block}, NULL);
        at.bit = result.stop.bit;
        at.block += result.blocks;
        if (result.flawed || !follow_means(at.means, &result))
            return false;
        if (!subsequence.blocks)
            continue;
        if (at.block - interval_start != subsequence.blocks || at.bit > subsequence.end)
            return false;
        interval_start = at.block;
        at = (gf_sync_point){.bit = subsequence.end, .block = at.block};
    }
    return true;
}
