/* The reference for the kernels that encode PNG strips: one byte after another. */
#include "io/png/gpu/strips.h"

#include <zlib.h>

#include "io/png/kernels.h"
#include "io/png/repeats.h"

static void filter_strip(uint8_t *out, const gf_view *strip)
{
    const size_t size = gf_row_bytes(strip->shape);
    for (int y = strip->top; y < strip->bottom; y++, out += size + 1) {
        gf_png_filter_row_baseline(out, gf_row(strip, y),
                                   y > strip->top ? gf_row(strip, y - 1) : NULL, size,
                                   gf_pixel_bytes(strip->shape), true);
        gf_reorder_samples(out + 1, size, gf_sample_bytes(strip->shape.depth), true);
    }
}

/* Moves past a literal or a run. After the last byte, it gives the block's end. */
static gf_token next_token(const uint8_t *data, int size, int *at)
{
    int run = 0;
    while (*at > 0 && *at + run < size && run < GF_LONGEST_RUN && data[*at + run] == data[*at - 1])
        run++;
    if (run >= GF_SHORTEST_RUN) {
        *at += run;
        return gf_run_token(run);
    }
    return gf_plain_token((*at)++ < size ? data[*at - 1] : GF_END_OF_BLOCK);
}

static int count_repeats(const gf_view *strip, int bytes)
{
    int repeating = 0;
    for (int i = 0; i < GF_PNG_SAMPLES; i++) {
        const gf_png_sample sample = gf_png_sample_of(strip, i, bytes);
        bool repeats = false;
        for (int k = 0; k < GF_PNG_NEIGHBOURS; k++) {
            const uint8_t *neighbour = gf_png_neighbour(strip, sample, k);
            repeats |= neighbour && memcmp(neighbour, sample.bytes, sample.size) == 0;
        }
        repeating += repeats;
    }
    return repeating;
}

static bool looks_drawn(const gf_view *strip)
{
    const gf_view image = gf_band(strip, 0, strip->shape.height);
    return gf_png_has_few_colours(strip) ||
           (count_repeats(&image, GF_PNG_IMAGE_SAMPLE_BYTES) >= GF_PNG_IMAGE_REPEATS &&
            count_repeats(strip, GF_PNG_SAMPLE_BYTES) >= GF_PNG_STRIP_REPEATS);
}

static int find_period(const uint8_t *data, int size, gf_match_steps steps)
{
    int gains[GF_DITHER_SLANTS] = {0};
    for (int probe = 0; probe < GF_DITHER_PROBES; probe++)
        for (int slant = 0; slant < GF_DITHER_SLANTS; slant++)
            gains[slant] += gf_slant_gain(data, size, steps, probe, slant);
    return gf_best_period(steps, gains);
}

static uint32_t rank_match(const uint8_t *data, int at, int end, int distance)
{
    const int longest = gf_match_reaches(distance, at) ? GF_MIN(end - at, GF_LONGEST_RUN) : 0;
    const int length = gf_match_length(data + at, distance, longest);
    return length < GF_SHORTEST_MATCH ? 0 : gf_match_rank(length, distance);
}

static int search_segment(gf_png_strip *state, int size, int segment, gf_match_steps steps)
{
    const uint8_t *data = gf_png_filtered(state);
    const int end = gf_png_segment_start(size, segment + 1);
    uint16_t *items = gf_png_items(state, size, segment), places[2 << GF_PNG_HASH_BITS] = {0};
    int count = 0, last = 0;
    for (int at = gf_png_segment_start(size, segment);
         at < end && count < gf_png_item_limit(size);) {
        const uint64_t bytes = gf_load_ordered(data + at, 8, false);
        uint16_t *colour = &places[gf_match_slot(bytes, false, steps, GF_PNG_HASH_BITS)];
        uint16_t *whole = &places[gf_match_slot(bytes, true, steps, GF_PNG_HASH_BITS)];
        uint32_t best = 0;
        for (int i = 0; i < GF_MATCH_CANDIDATES; i++) {
            const uint32_t rank = rank_match(
                data, at, end, gf_match_candidate(i, steps, last, at - *colour, at - *whole));
            best = GF_MAX(best, rank);
        }
        *colour = *whole = at;
        if (!best) {
            items[count++] = data[at++];
            continue;
        }
        last = gf_ranked_distance(best);
        items[count++] = gf_length_item(gf_ranked_length(best));
        items[count++] = gf_distance_item(last);
        at += gf_ranked_length(best);
    }
    return count;
}

/* False if a segment has too few matches. */
static bool search_strip(gf_png_strip *state, const gf_view *strip)
{
    const int size = gf_png_filtered_size(strip);
    uint8_t *data = gf_png_filtered(state);
    for (int at = 0; at < size + GF_PNG_PADDING; at++)
        data[at] = at < size ? gf_png_unfiltered(strip, at) : 0;
    state->unfiltered_checksum = adler32(0, data, size);

    gf_match_steps steps =
        gf_match_steps_of(gf_pixel_bytes(strip->shape), gf_row_bytes(strip->shape) + 1);
    steps.period = find_period(data, size, steps);
    for (int segment = 0; segment < GF_PNG_SEGMENTS; segment++) {
        state->items[segment] = search_segment(state, size, segment, steps);
        if (state->items[segment] >= gf_png_item_limit(size))
            return false;
        for (int i = 0; i < state->items[segment]; i++)
            state->counts[1][gf_item_token(gf_png_items(state, size, segment)[i]).symbol]++;
    }
    state->counts[1][GF_END_OF_BLOCK] = 1;
    return true;
}

static gf_strip_summary measure_strip(gf_png_strip *state, const gf_view *strip)
{
    memset(state->counts, 0, sizeof state->counts);
    state->matched = looks_drawn(strip) && search_strip(state, strip);

    uint8_t *data = gf_png_filtered(state);
    const int size = gf_png_filtered_size(strip);
    filter_strip(data, strip);
    for (int at = 0; at <= size;)
        state->counts[0][next_token(data, size, &at).symbol]++;
    const gf_strip_summary runs = {
        .size = gf_png_plan_chunk(&state->book, state->counts[0], false, strip->top == 0),
        .checksum = adler32(0, data, size)};
    if (!state->matched)
        return runs;

    gf_png_codebook book;
    const uint32_t matched = gf_png_plan_chunk(&book, state->counts[1], true, strip->top == 0);
    if (!(state->matched = matched < runs.size))
        return runs;
    state->book = book;
    return (gf_strip_summary){.size = matched, .checksum = state->unfiltered_checksum};
}

void gf_png_measure_ref(const gf_call *call)
{
    const gf_strips *strips = call->step->args;
    gf_strip_summary *summaries = (gf_strip_summary *)call->out.data;
    for (int i = 0; i < gf_strip_count(strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(strips, &call->in, i);
        summaries[i] = measure_strip(gf_png_strip_of(strips, call->scratch, i), &strip);
    }
}

static void put_token(gf_bit_writer *w, const gf_png_strip *state, gf_token token)
{
    gf_add_bits(w, state->book.codes[token.symbol], state->book.lengths[token.symbol]);
    gf_put_bits(w, token.extra, gf_png_bits_after(token.symbol, state->matched));
}

static void put_matches(gf_bit_writer *w, gf_png_strip *state, int size)
{
    for (int segment = 0; segment < GF_PNG_SEGMENTS; segment++)
        for (int i = 0; i < state->items[segment]; i++)
            put_token(w, state, gf_item_token(gf_png_items(state, size, segment)[i]));
    put_token(w, state, gf_plain_token(GF_END_OF_BLOCK));
}

static uint8_t *put_chunk(uint8_t *chunk, gf_png_strip *state, int size)
{
    const gf_png_codebook *book = &state->book;
    const int whole = book->prefix_bits / 8;
    gf_bit_writer w = {mempcpy(chunk, book->prefix, whole), book->prefix[whole],
                       book->prefix_bits % 8};
    if (state->matched)
        put_matches(&w, state, size);
    else
        for (int at = 0; at <= size;)
            put_token(&w, state, next_token(gf_png_filtered(state), size, &at));
    /* The stored block is written by bytes, since a bit writer would run past the chunk's end. */
    const int rest = GF_DIV_UP(w.count + 3, 8);
    w.out = mempcpy(w.out + rest, "\0\0\xFF\xFF", 4);
    gf_store_be(w.out, GF_PNG_CRC_BYTES, crc32(0, chunk + 4, w.out - chunk - 4));
    return w.out + GF_PNG_CRC_BYTES;
}

void gf_png_emit_ref(const gf_call *call)
{
    const gf_strips *strips = call->step->args;
    uint8_t *out = call->out.data;
    for (int i = 0; i < gf_strip_count(strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(strips, &call->in, i);
        out =
            put_chunk(out, gf_png_strip_of(strips, call->scratch, i), gf_png_filtered_size(&strip));
    }
}

gf_gpu_encoder gf_png_gpu_encoder(gf_strips *args, gf_shape shape, int strip_rows)
{
    static const gf_kernels measure = {GF_CODEC_KERNELS(gf_png_measure)},
                            emit = {GF_CODEC_KERNELS(gf_png_emit)};
    const size_t size = (gf_row_bytes(shape) + 1) * strip_rows;
    const size_t used = (gf_row_bytes(shape) + 1) * GF_MIN(strip_rows, shape.height);
    if (size >> GF_HUFFMAN_COUNT_BITS)
        return (gf_gpu_encoder){0};
    const size_t scratch = gf_png_items_offset((int)used, GF_PNG_SEGMENTS);
    *args = (gf_strips){strip_rows, GF_ROUND_UP(scratch, GF_GPU_ALIGN)};
    return (gf_gpu_encoder){args, &measure, .emit = &emit};
}
