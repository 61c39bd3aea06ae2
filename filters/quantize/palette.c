/*
 * The cluster with the largest squared error is split until there are enough, and then k-means
 * refines them. Opaque bins keep to opaque clusters, which others may join without changing alpha.
 */
#include "filters/quantize/palette.h"

#include "core/memory.h"

enum { NEIGHBOURS = 16, MOST_ROUNDS = 20 };

typedef struct neighbour {
    float distance; /* squared */
    int index;
} neighbour;

typedef struct cluster {
    float centre[4];
    double weight, sums[4];
    bool opaque;

    /* While splitting: its bins, their squared error, and a direction in which they vary much. */
    int first, end;
    double error, axis[4];

    neighbour neighbours[NEIGHBOURS + 1]; /* nearest first, and ended by an infinite distance */
} cluster;

typedef struct clustering {
    gf_color_bin *bins;
    int bin_count, opaque_bins, count;
    cluster clusters[GF_MOST_COLORS];
    uint8_t owners[]; /* for each bin */
} clustering;

static float distance(const float *a, const float *b)
{
    float d[4];
    for (int c = 0; c < 4; c++)
        d[c] = (a[c] - b[c]) * (a[c] - b[c]);
    return (d[0] + d[2]) + (d[1] + d[3]);
}

static void add_bin(cluster *k, const gf_color_bin *bin)
{
    k->weight += bin->weight;
    for (int c = 0; c < 4; c++)
        k->sums[c] += (double)bin->weight * bin->point[c];
}

/* The axis is the widest channel's row of the covariance: one step of power iteration. */
static cluster describe(const gf_color_bin *bins, int first, int end, bool opaque)
{
    cluster k = {.opaque = opaque, .first = first, .end = end};
    for (int i = first; i < end; i++)
        add_bin(&k, &bins[i]);
    for (int c = 0; c < 4; c++)
        k.centre[c] = (float)(k.sums[c] / k.weight);
    float covariance[4][4] = {{0}}, d[4];
    for (int i = first; i < end; i++) {
        for (int c = 0; c < 4; c++)
            d[c] = bins[i].point[c] - k.centre[c];
        for (int r = 0; r < 4; r++)
            for (int c = 0; c < 4; c++)
                covariance[r][c] += bins[i].weight * d[r] * d[c];
    }
    int widest = 0;
    for (int c = 0; c < 4; c++) {
        k.error += covariance[c][c];
        widest = covariance[c][c] > covariance[widest][widest] ? c : widest;
    }
    for (int c = 0; c < 4; c++)
        k.axis[c] = covariance[widest][c];
    return k;
}

/* Moves the bins on one side of the centre to the front, and returns where they end. */
static int partition(gf_color_bin *bins, const cluster *k)
{
    int middle = k->first;
    for (int i = k->first; i < k->end; i++) {
        const gf_color_bin bin = bins[i];
        double along = 0;
        for (int c = 0; c < 4; c++)
            along += (bin.point[c] - k->centre[c]) * k->axis[c];
        bins[i] = bins[middle];
        bins[middle] = bin;
        middle += along < 0;
    }
    return GF_CLAMP(middle, k->first + 1, k->end - 1);
}

static void split_until(clustering *s, int count)
{
    while (s->count < count) {
        cluster *worst = NULL;
        for (cluster *k = s->clusters; k < s->clusters + s->count; k++)
            if (k->end - k->first > 1 && (!worst || k->error > worst->error))
                worst = k;
        if (!worst)
            return;
        const int middle = partition(s->bins, worst);
        s->clusters[s->count++] = describe(s->bins, middle, worst->end, worst->opaque);
        *worst = describe(s->bins, worst->first, middle, worst->opaque);
    }
}

static void find_neighbours(const clustering *s, cluster *k)
{
    for (int i = 0; i <= NEIGHBOURS; i++)
        k->neighbours[i].distance = INFINITY;
    for (const cluster *other = s->clusters; other < s->clusters + s->count; other++) {
        const float d = distance(k->centre, other->centre);
        int place = NEIGHBOURS - 1;
        if (d >= k->neighbours[place].distance || other == k)
            continue;
        for (; place > 0 && d < k->neighbours[place - 1].distance; place--)
            k->neighbours[place] = k->neighbours[place - 1];
        k->neighbours[place] = (neighbour){d, (int)(other - s->clusters)};
    }
}

/* A centre that is twice as far from the bin's own as the bin is cannot be nearer to it. */
static float reassign(clustering *s, int bin)
{
    const cluster *own = &s->clusters[s->owners[bin]];
    const float *point = s->bins[bin].point;
    float least = distance(point, own->centre);
    const float reach = 4 * least;
    int best = s->owners[bin];
    for (const neighbour *n = own->neighbours; n->distance < reach; n++) {
        const cluster *other = &s->clusters[n->index];
        const float d =
            bin < s->opaque_bins && !other->opaque ? INFINITY : distance(point, other->centre);
        best = d < least ? n->index : best;
        least = GF_MIN(d, least);
    }
    s->owners[bin] = (uint8_t)best;
    return least;
}

/* One round of k-means. Returns the squared error before the centres move. */
static double refine(clustering *s, bool find_again)
{
    double error = 0;
    for (cluster *k = s->clusters; k < s->clusters + s->count; k++) {
        if (find_again)
            find_neighbours(s, k);
        k->weight = k->sums[0] = k->sums[1] = k->sums[2] = k->sums[3] = 0;
    }
    for (int i = 0; i < s->bin_count; i++) {
        error += (double)s->bins[i].weight * reassign(s, i);
        add_bin(&s->clusters[s->owners[i]], &s->bins[i]);
    }
    for (cluster *k = s->clusters; k < s->clusters + s->count; k++)
        for (int c = 0; c < 4 - k->opaque && k->weight > 0; c++)
            k->centre[c] = (float)(k->sums[c] / k->weight);
    return error;
}

static void settle(clustering *s)
{
    const double WORTHWHILE = 0.997; /* 0.013 dB */
    for (int i = 0; i < s->count; i++)
        memset(s->owners + s->clusters[i].first, i, s->clusters[i].end - s->clusters[i].first);
    double before = INFINITY;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const double error = refine(s, round % 2 == 0);
        if (error == 0 || error > WORTHWHILE * before)
            return;
        before = error;
    }
}

/* The colour whose point is nearest. */
static void add_entry(gf_color_table *palette, const float *point)
{
    const uint32_t alpha = gf_sample_of(point[GF_ALPHA], GF_U8);
    uint32_t color = alpha << 24;
    for (int c = 0; c < 3 && alpha > 0; c++)
        color |= gf_sample_of(128 + (point[c] - 128) * (255 / (float)alpha), GF_U8) << 8 * c;
    palette->colors[palette->count] = color;
    palette->points[palette->count++] = gf_point_of(gf_unpack_color(color), true);
}

/* In the channel that differs most, weighted by use. */
static int mean_spacing(const clustering *s)
{
    double sum = 0, weight = 0;
    for (const cluster *k = s->clusters; k < s->clusters + s->count; k++) {
        if (k->neighbours[0].distance == INFINITY)
            continue;
        float gap = 0;
        for (int c = 0; c < 3; c++)
            gap = fmaxf(gap, fabsf(k->centre[c] - s->clusters[k->neighbours[0].index].centre[c]));
        sum += k->weight * gap;
        weight += k->weight;
    }
    return weight > 0 ? (int)(sum / weight + 0.5) : 0;
}

bool gf_choose_colors(gf_color_table *palette, gf_color_histogram *histogram, int most,
                      gf_error *err)
{
    clustering *s = gf_alloc_zero(sizeof *s + histogram->count, err);
    if (!s)
        return false;
    const int opaque = histogram->opaque_count, visible = most - histogram->transparent;
    s->bins = histogram->bins;
    s->opaque_bins = opaque;
    s->bin_count = visible == 1 && opaque > 0 ? opaque : histogram->count;
    if (opaque > 0)
        s->clusters[s->count++] = describe(s->bins, 0, opaque, true);
    if (opaque < s->bin_count)
        s->clusters[s->count++] = describe(s->bins, opaque, s->bin_count, false);
    split_until(s, visible);
    settle(s);

    *palette = (gf_color_table){.spacing = mean_spacing(s)};
    for (int i = 0; i < s->count; i++)
        if (s->clusters[i].opaque)
            add_entry(palette, s->clusters[i].centre);
    palette->opaque_count = palette->count;
    for (int i = 0; i < s->count; i++)
        if (!s->clusters[i].opaque)
            add_entry(palette, s->clusters[i].centre);
    if (histogram->transparent)
        add_entry(palette, (const float[4]){0});
    free(s);
    return true;
}
