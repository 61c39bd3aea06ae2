/*
 * Connected components, by union-find over the runs of set pixels in each row.
 *
 * Rows become bit masks, and runs are numbered in reading order, so a pixel's run follows from a
 * population count. A run's parent is always an earlier run, which makes a component's root its
 * first, whatever order threads join them in. No phase is repeated, so a spiral costs no more than
 * any other shape with as many runs.
 */
#ifndef GF_FILTERS_COMPONENTS_H
#define GF_FILTERS_COMPONENTS_H

#include "filters/rgba.h"

GF_BEGIN_C

enum { GF_WEAK_EDGE = 160, GF_STRONG_EDGE = 255 };

/* In 8-bit grey, keeps each GF_STRONG_EDGE, and whitens the areas of weak ones that touch one. */
bool gf_plan_hysteresis(gf_plan *plan, gf_error *err);

/* In order. A phase gets all rows, or only the first if it says "once". */
typedef enum gf_components_phase {
    GF_FIND_RUNS,
    GF_SUM_RUNS,    /* once */
    GF_JOIN_STRIPS, /* joins each row to the one above, within strips that no two threads share */
    GF_JOIN_SEAMS,  /* once */
    GF_MARK_STRONG, /* only for hysteresis */
    GF_COUNT_ROOTS, /* this and the next two, only for labels */
    GF_SUM_ROOTS,   /* once */
    GF_NUMBER_ROOTS,
    GF_PAINT_RUNS,
} gf_components_phase;

enum { GF_STRIP_ROWS = 64 };

typedef struct gf_components_args {
    bool diagonal, hysteresis;
    gf_components_phase phase;
} gf_components_args;

/* The parts of the workspace. */
typedef struct gf_components {
    int height;
    int across;             /* words in a row */
    uint64_t *set, *strong; /* a bit a pixel, the leftmost lowest */
    uint32_t *ranks;        /* for each word, the runs that start before it in its row */
    uint32_t *runs, *roots; /* for each row and the end: its count, and then the sum before it */
    uint32_t *parents;      /* for each run */
    uint16_t *values;       /* for each root, what its component is painted */
} gf_components;

GF_DECLARE_KERNELS(gf_components);

GF_INLINE size_t gf_most_runs(gf_shape shape)
{
    return (size_t)GF_DIV_UP(shape.width, 2) * shape.height;
}

GF_INLINE gf_components gf_components_of(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    gf_components c;
    c.height = shape.height;
    c.across = GF_DIV_UP(shape.width, 64);
    const size_t words = (size_t)c.across * shape.height;
    c.set = (uint64_t *)call->scratch;
    c.strong = c.set + words;
    c.ranks = (uint32_t *)(c.strong + words);
    c.runs = c.ranks + words;
    c.roots = c.runs + shape.height + 1;
    c.parents = c.roots + shape.height + 1;
    c.values = (uint16_t *)(c.parents + gf_most_runs(shape));
    return c;
}

/* Neither black nor transparent; or for hysteresis, a weak edge, since strong ones need no joining.
 */
GF_INLINE bool gf_is_set(gf_rgba pixel, bool hysteresis, gf_depth depth)
{
    if (hysteresis)
        return pixel.v[0] - GF_WEAK_EDGE < GF_STRONG_EDGE - GF_WEAK_EDGE;
    bool lit[4];
    for (int c = 0; c < 4; c++)
        lit[c] = depth == GF_F32 ? gf_bits_float(pixel.v[c]) > 0.0f : pixel.v[c] > 0;
    return (lit[GF_RED] | lit[GF_GREEN] | lit[GF_BLUE]) & lit[GF_ALPHA];
}

GF_INLINE int gf_count_bits(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

/* The lowest set bit and all below it. */
GF_INLINE uint64_t gf_through_lowest(uint64_t bits)
{
    return bits ^ (bits - 1);
}

/* 64 pixels of a row. */
typedef struct gf_mask_word {
    uint64_t set, after_set, starts; /* a pixel is set; its left neighbour is; a run starts there */
    size_t index;
} gf_mask_word;

GF_INLINE gf_mask_word gf_mask_word_at(const gf_components *c, int i, int y)
{
    gf_mask_word word;
    word.index = (size_t)y * c->across + i;
    word.set = c->set[word.index];
    word.after_set = word.set << 1 | (i > 0 ? c->set[word.index - 1] >> 63 : 0);
    word.starts = word.set & ~word.after_set;
    return word;
}

/* The last run that starts no later than the pixels of `through`, in a word of row `y`. */
GF_INLINE uint32_t gf_run_at(const gf_components *c, gf_mask_word word, int y, uint64_t through)
{
    return c->runs[y] + c->ranks[word.index] + gf_count_bits(word.starts & through) - 1;
}

/* Threads race for these, but all that they write is as good: any ancestor, or the same value. */
#ifdef __CUDA_ARCH__
#define GF_RACING_LOAD(place) (place)
#define GF_RACING_STORE(place, value) ((place) = (value))
#else
#define GF_RACING_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define GF_RACING_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#endif

/* Halves the path for later searches. */
GF_INLINE uint32_t gf_root_of(const gf_components *c, uint32_t run)
{
    uint32_t parent = GF_RACING_LOAD(c->parents[run]);
    for (uint32_t above; (above = GF_RACING_LOAD(c->parents[parent])) != parent; parent = above) {
        GF_RACING_STORE(c->parents[run], above);
        run = parent;
    }
    return parent;
}

GF_INLINE void gf_join_runs(const gf_components *c, uint32_t a, uint32_t b)
{
    for (;;) {
        a = gf_root_of(c, a);
        b = gf_root_of(c, b);
        const uint32_t first = GF_MIN(a, b), last = GF_MAX(a, b);
#ifdef __CUDA_ARCH__
        a = first;
        if (first == last || (b = atomicCAS(&c->parents[last], last, first)) == last)
            return;
#else
        c->parents[last] = first;
        return;
#endif
    }
}

/* Joins the runs in a word to those that they touch in the row above, once for each pair. */
GF_INLINE void gf_join_word(const gf_components *c, int i, int y, bool diagonal)
{
    const gf_mask_word here = gf_mask_word_at(c, i, y), above = gf_mask_word_at(c, i, y - 1);
    const uint64_t here_reach = here.set | (diagonal ? here.after_set : 0);
    const uint64_t above_reach = above.set | (diagonal ? above.after_set : 0);
    uint64_t contacts = (here.starts & above_reach) | (above.starts & here_reach);
    for (; contacts; contacts &= contacts - 1) {
        const uint64_t through = gf_through_lowest(contacts);
        gf_join_runs(c, gf_run_at(c, here, y, through), gf_run_at(c, above, y - 1, through));
    }
}

/* The pixels of a word that have a strong one among their neighbours. */
GF_INLINE uint64_t gf_near_strong(const gf_components *c, int i, int y)
{
    uint64_t near = 0;
    for (int v = GF_MAX(y - 1, 0); v <= GF_MIN(y + 1, c->height - 1); v++) {
        const uint64_t *strong = c->strong + (size_t)v * c->across + i;
        near |= *strong | *strong << 1 | *strong >> 1;
        near |= (i > 0 ? strong[-1] >> 63 : 0) | (i + 1 < c->across ? strong[1] << 63 : 0);
    }
    return near;
}

/* Marks the components that touch a strong pixel in a word. A run's first such pixel starts a
 * carry, which leaves only that one clear in the sum. */
GF_INLINE void gf_mark_word(const gf_components *c, int i, int y)
{
    const gf_mask_word word = gf_mask_word_at(c, i, y);
    const uint64_t touching = word.set ? word.set & gf_near_strong(c, i, y) : 0;
    for (uint64_t seeds = touching & ~(word.set + touching); seeds; seeds &= seeds - 1) {
        const uint32_t root = gf_root_of(c, gf_run_at(c, word, y, gf_through_lowest(seeds)));
        if (!GF_RACING_LOAD(c->values[root]))
            GF_RACING_STORE(c->values[root], GF_STRONG_EDGE);
    }
}

/* What the run at the last pixel of `through` is painted. */
GF_INLINE uint32_t gf_run_value(const gf_components *c, gf_mask_word word, int y, uint64_t through)
{
    return c->values[gf_root_of(c, gf_run_at(c, word, y, through))];
}

GF_END_C

#endif
