/*
 * A partition is loaded (one at a time), guessed (any number at once), linked to the partition
 * before it (one at a time), and then read by any number of bands. Only reading touches all of its
 * symbols.
 */
#include "io/png/partitions.h"

#include "io/bytes.h"
#include "io/fs/span.h"
#include "io/isal.h"
#include "io/png/deflate.h"
#include "io/png/inflate.h"

enum { MIN_THREADS = 4, MIN_FILE_BYTES = 1 << 20, MAX_EXPANSION = 12 };
enum { MIN_PARTITION = 32 << 10, MAX_PARTITION = 128 << 10, TYPICAL_SYMBOLS = 256 << 10 };
enum { MAX_SYMBOLS = 832 << 10, MAX_PARTITIONS = 32 }; /* a partition fills one huge page */
enum { ZLIB_HEADER = 2, ZLIB_TRAILER = 4, PARTITION_ALLOCATION = 2 << 20 };

typedef struct partition {
    struct partition *next_spare;
    bool guessed;
    size_t guess;         /* the bit where inflating began */
    gf_inflater inflater; /* and where it stopped */
    size_t input_size, count;

    uint64_t offset; /* of the symbols in the inflated stream */
    size_t unread;
    uint8_t bytes[GF_SYMBOL_KINDS]; /* what they stand for */

    /* Its own bytes, then the next partition's, in which its last block ends. */
    uint8_t input[2 * MAX_PARTITION + 2 * GF_INFLATE_OVERREAD];
    uint16_t symbols[GF_WINDOW + MAX_SYMBOLS + GF_INFLATE_OVERWRITE];
} partition;

_Static_assert(sizeof(partition) <= PARTITION_ALLOCATION, "a partition must fit its allocation");

struct gf_png_partitions {
    gf_png_stream *stream;
    gf_inflate_fn *inflate;
    gf_find_block_fn *find_block;
    gf_resolve_fn *resolve;
    size_t partition_bytes, max_symbols;
    int max_partitions;
    gf_gate *changes;
    uint8_t window[GF_WINDOW]; /* the last bytes linked; it belongs to the thread that links */

    pthread_mutex_t lock; /* guards the rest, and the partitions' `guessed` and `unread` */
    int change_count;
    partition *ring[MAX_PARTITIONS], *spare;
    int64_t retired, linked,
        loaded; /* counts of partitions; the last one linked is never retired */
    bool loading, linking, drained, ended;
    uint64_t inflated, consumed; /* bytes linked, and read */
    uint32_t trailer;
    uint64_t adler_low, adler_high; /* sums that the reads add to, in any order */
};

size_t gf_png_partition_bytes(gf_reader *reader, size_t chunk_bytes)
{
    gf_input *in = &reader->input;
    gf_error ignored; /* the serial path will meet it again */
    if (chunk_bytes <= ZLIB_HEADER || !gf_input_need(in, ZLIB_HEADER + 1, &ignored))
        return 0;
    const uint32_t header = gf_load_be(in->next, ZLIB_HEADER);
    if ((header & 0x8F20) != 0x0800 || header % 31 != 0) /* deflate, without a dictionary */
        return 0;
    if (reader->options.png_partition_bytes)
        return GF_MIN(reader->options.png_partition_bytes, MAX_PARTITION);

    /* A stream that starts with a stored, fixed or final block seldom has any other. */
    if (reader->options.threads < MIN_THREADS || !gf_is_findable(in->next[ZLIB_HEADER]))
        return 0;
    gf_span rest;
    const size_t size = gf_span_of_file(in, &rest) ? rest.size : 0;
    const size_t pixel_bytes = gf_row_bytes(reader->info.shape) * reader->info.shape.height;
    if (size < MIN_FILE_BYTES || size < pixel_bytes / MAX_EXPANSION)
        return 0;
    return GF_CLAMP((double)size / pixel_bytes * TYPICAL_SYMBOLS, MIN_PARTITION, MAX_PARTITION);
}

gf_png_partitions *gf_png_partitions_open(gf_png_stream *stream, size_t partition_bytes,
                                          int threads, gf_gate *changes, gf_error *err)
{
    static gf_inflate_fn *const inflaters[] = GF_ISA_TABLE(gf_inflate);
    static gf_find_block_fn *const finders[] = GF_ISA_TABLE(gf_find_block);
    static gf_resolve_fn *const resolvers[] = GF_ISA_TABLE(gf_resolve);
    gf_png_partitions *s = gf_alloc_zero(sizeof *s, err);
    if (!s)
        return NULL;
    const gf_isa isa = gf_cpu_isa();
    s->stream = stream;
    s->inflate = inflaters[isa];
    s->find_block = finders[isa];
    s->resolve = resolvers[isa];
    s->partition_bytes = partition_bytes;
    s->max_symbols = GF_MIN(partition_bytes * GF_DIV_UP(MAX_SYMBOLS, MIN_PARTITION), MAX_SYMBOLS);
    s->max_partitions = GF_MIN(threads + 2, MAX_PARTITIONS);
    s->changes = changes;
    pthread_mutex_init(&s->lock, NULL);
    return s;
}

static partition *partition_at(const gf_png_partitions *s, int64_t index)
{
    return s->ring[index % MAX_PARTITIONS];
}

void gf_png_partitions_close(gf_png_partitions *s)
{
    if (!s)
        return;
    for (int64_t i = s->retired; i < s->loaded; i++)
        free(partition_at(s, i));
    for (partition *p; (p = s->spare); free(p))
        s->spare = p->next_spare;
    pthread_mutex_destroy(&s->lock);
    free(s);
}

static partition *create_partition(gf_error *err)
{
    partition *p = gf_alloc(PARTITION_ALLOCATION, err);
    if (!p)
        return NULL;
    for (int i = 0; i < 256; i++)
        p->bytes[i] = i;
#pragma GCC unroll 64 /* or a fuzzer, which traces every comparison, spends its time here */
    for (int i = 0; i < GF_WINDOW; i++)
        p->symbols[i] = 256 + i;
    return p;
}

static bool load(const gf_png_partitions *s, partition *p, const partition *before, gf_error *err)
{
    const size_t shared = before ? before->input_size - s->partition_bytes : 0;
    const size_t wanted = 2 * s->partition_bytes + GF_INFLATE_OVERREAD - shared;
    size_t fresh;
    if (before)
        memcpy(p->input, before->input + s->partition_bytes, shared);
    if (!gf_png_stream_gather(s->stream, p->input + shared, wanted, &fresh, err))
        return false;
    p->input_size = shared + fresh;
    memset(p->input + p->input_size, 0, GF_INFLATE_OVERREAD);
    return true;
}

static void inflate_partition(const gf_png_partitions *s, partition *p)
{
    const gf_inflate_bounds bounds = {
        .handover = 8 * s->partition_bytes,
        .last_bit = 8 * GF_MIN(2 * s->partition_bytes, p->input_size),
        .symbols = s->max_symbols,
    };
    p->count = s->inflate(&p->inflater, p->input, p->symbols + GF_WINDOW, bounds);
}

static void guess(const gf_png_partitions *s, partition *p, bool first)
{
    p->guess = first ? 8 * ZLIB_HEADER
                     : s->find_block(p->input, GF_MIN(s->partition_bytes, p->input_size));
    p->inflater = (gf_inflater){.bit = p->guess};
    inflate_partition(s, p);
}

/* Makes a partition go on from where the one before it stopped. */
static void follow(const gf_png_partitions *s, partition *p, const partition *before)
{
    const size_t bit = before->inflater.bit - 8 * s->partition_bytes;
    if (before->inflater.phase == GF_BETWEEN_BLOCKS && bit == p->guess)
        return;
    p->inflater = before->inflater;
    p->inflater.bit = bit;
    inflate_partition(s, p);
}

/* Whether a match reaches back before the first byte of the stream. */
static bool reaches_too_far(const partition *p, uint64_t offset)
{
    const uint16_t missing = GF_WINDOW - GF_MIN(offset, GF_WINDOW);
    uint16_t earliest = UINT16_MAX;
    for (size_t i = 0; missing && i < p->count; i++)
        earliest = GF_MIN(earliest, (uint16_t)(p->symbols[GF_WINDOW + i] - 256));
    return earliest < missing;
}

/* Checks symbols that are known to follow the window, and moves the window past them. */
static bool accept(gf_png_partitions *s, partition *p, gf_error *err)
{
    const bool last = p->inflater.phase == GF_STREAM_ENDED;
    const size_t end = GF_DIV_UP(p->inflater.bit, 8);
    if (end + (last ? ZLIB_TRAILER : 0) > p->input_size)
        return gf_png_stream_fail_short(s->stream, err);
    if (p->inflater.phase == GF_STREAM_INVALID || reaches_too_far(p, s->inflated))
        return gf_fail_png_invalid_data(err);
    if (last)
        s->trailer = gf_load_be(p->input + end, ZLIB_TRAILER);
    memcpy(p->bytes + 256, s->window, GF_WINDOW);
    const size_t missing = GF_WINDOW - GF_MIN(s->inflated + p->count, GF_WINDOW);
    s->resolve(s->window + missing, p->symbols + p->count + missing, GF_WINDOW - missing, p->bytes);
    return true;
}

/*
 * The functions from here on are entered and left with the lock held, and release it while they
 * work. One that fails leaves its stage taken, so the other callers wait until they are cancelled.
 */

static void announce(gf_png_partitions *s)
{
    for (; s->retired + 1 < s->linked && partition_at(s, s->retired)->unread == 0; s->retired++) {
        partition_at(s, s->retired)->next_spare = s->spare;
        s->spare = partition_at(s, s->retired);
    }
    gf_gate_advance(s->changes, ++s->change_count);
}

static bool await_change(gf_png_partitions *s)
{
    const int next = s->change_count + 1;
    pthread_mutex_unlock(&s->lock);
    const bool ok = gf_gate_wait(s->changes, next);
    pthread_mutex_lock(&s->lock);
    return ok;
}

static bool can_load(const gf_png_partitions *s)
{
    return !s->loading && !s->drained && !s->ended && s->loaded - s->retired < s->max_partitions;
}

static bool load_and_guess(gf_png_partitions *s, gf_error *err)
{
    partition *p = s->spare;
    if (p) {
        s->spare = p->next_spare;
    } else {
        /* Fresh pages are slow, so the next partition need not wait for them. */
        pthread_mutex_unlock(&s->lock);
        p = create_partition(err);
        pthread_mutex_lock(&s->lock);
        if (p) {
            p->next_spare = s->spare;
            s->spare = p;
        }
        return p != NULL;
    }
    const partition *before = s->loaded ? partition_at(s, s->loaded - 1) : NULL;
    p->guessed = false;
    s->ring[s->loaded++ % MAX_PARTITIONS] = p;
    s->loading = true;
    pthread_mutex_unlock(&s->lock);
    const bool ok = load(s, p, before, err);
    pthread_mutex_lock(&s->lock);
    if (!ok)
        return false;
    s->loading = false;
    s->drained = p->input_size < s->partition_bytes;
    announce(s);

    pthread_mutex_unlock(&s->lock);
    guess(s, p, !before);
    pthread_mutex_lock(&s->lock);
    p->guessed = true;
    return true;
}

/* The partition that can be linked now, if any. One that ran out of room goes on once it is read.
 */
static partition *linkable(const gf_png_partitions *s)
{
    if (s->linking || s->ended)
        return NULL;
    partition *last = s->linked ? partition_at(s, s->linked - 1) : NULL;
    if (last && last->count >= s->max_symbols)
        return last->unread == 0 ? last : NULL;
    return s->linked < s->loaded && partition_at(s, s->linked)->guessed ? partition_at(s, s->linked)
                                                                        : NULL;
}

static bool link_partition(gf_png_partitions *s, partition *p, gf_error *err)
{
    const partition *last = s->linked ? partition_at(s, s->linked - 1) : NULL;
    s->linking = true;
    pthread_mutex_unlock(&s->lock);
    if (p == last)
        inflate_partition(s, p);
    else if (last)
        follow(s, p, last);
    const bool ok = accept(s, p, err);
    pthread_mutex_lock(&s->lock);
    if (!ok)
        return false;
    p->offset = s->inflated;
    p->unread = p->count;
    s->inflated += p->count;
    s->linked += p != last;
    s->ended = p->inflater.phase == GF_STREAM_ENDED;
    s->linking = false;
    announce(s);
    return true;
}

/* Works or waits until the byte at `offset` is linked, or the stream has ended before it. */
static bool reach(gf_png_partitions *s, uint64_t offset, gf_error *err)
{
    for (bool ok = true; ok;) {
        partition *p = linkable(s);
        if (p)
            ok = link_partition(s, p, err);
        else if (offset < s->inflated || s->ended)
            return true;
        else
            ok = can_load(s) ? load_and_guess(s, err) : await_change(s);
    }
    return false;
}

/* Reads from the partition that holds `offset`, and returns how many bytes that gave. */
static size_t read_partition(gf_png_partitions *s, uint64_t offset, uint8_t *out, size_t size)
{
    int64_t index = s->linked - 1;
    while (partition_at(s, index)->offset > offset)
        index--;
    partition *p = partition_at(s, index);
    const size_t skipped = offset - p->offset;
    size = GF_MIN(size, p->count - skipped);

    pthread_mutex_unlock(&s->lock);
    s->resolve(out, p->symbols + GF_WINDOW + skipped, size, p->bytes);
    const uint32_t sums = gf_adler32(0, out, size), low = sums & 0xFFFF;
    pthread_mutex_lock(&s->lock);

    /* The high sum counts these bytes again for each that follows: the total, less their end. */
    s->adler_low += low;
    s->adler_high += (sums >> 16) + low * (GF_ADLER_MODULUS - (offset + size) % GF_ADLER_MODULUS);
    s->consumed += size;
    if ((p->unread -= size) == 0)
        announce(s);
    return size;
}

bool gf_png_partitions_read(gf_png_partitions *s, uint64_t offset, uint8_t *out, size_t size,
                            gf_error *err)
{
    bool ok = true;
    pthread_mutex_lock(&s->lock);
    for (size_t done = 0; ok && done < size;) {
        ok = reach(s, offset + done, err) &&
             (offset + done < s->inflated || gf_png_stream_fail_short(s->stream, err));
        if (ok)
            done += read_partition(s, offset + done, out + done, size - done);
    }
    pthread_mutex_unlock(&s->lock);
    return ok;
}

bool gf_png_partitions_finish(gf_png_partitions *s, gf_error *err)
{
    uint8_t surplus[4096];
    bool ok;
    pthread_mutex_lock(&s->lock);
    while ((ok = reach(s, s->consumed, err)) && s->consumed < s->inflated)
        read_partition(s, s->consumed, surplus, sizeof surplus);
    const uint64_t low = (s->adler_low + 1) % GF_ADLER_MODULUS;
    const uint64_t high =
        (s->adler_high + low * (s->inflated % GF_ADLER_MODULUS)) % GF_ADLER_MODULUS;
    pthread_mutex_unlock(&s->lock);
    if (ok && (high << 16 | low) != s->trailer)
        return gf_fail_png_checksum(err);
    return ok && gf_png_stream_skip_to_end(s->stream, err);
}
