/*
 * The median of a 3x3 or 5x5 window by comparisons alone, for whatever a file's keys are.
 *
 * The file that includes this first defines the type `keys`, the functions `lesser` and `greater`
 * of two of them and a depth, and GF_NETWORK, the qualifiers of an inline function.
 */
#ifndef GF_FILTERS_RANK_NETWORK_H
#define GF_FILTERS_RANK_NETWORK_H

#include "core/image.h"

GF_NETWORK void gf_order(keys *a, keys *b, gf_depth depth)
{
    const keys low = lesser(*a, *b, depth);
    *b = greater(*a, *b, depth);
    *a = low;
}

GF_NETWORK keys gf_middle(keys a, keys b, keys c, gf_depth depth)
{
    gf_order(&a, &b, depth);
    return greater(a, lesser(b, c, depth), depth);
}

/* Sorts 3 or 5. The compiler drops whatever leads to places that go unused. */
GF_NETWORK void gf_sort(keys *v, int size, gf_depth depth)
{
    gf_order(v, v + 1, depth);
    if (size == 3) {
        gf_order(v + 1, v + 2, depth);
        gf_order(v, v + 1, depth);
        return;
    }
    gf_order(v + 3, v + 4, depth);
    gf_order(v + 2, v + 4, depth);
    gf_order(v + 2, v + 3, depth);
    gf_order(v, v + 3, depth);
    gf_order(v + 1, v + 4, depth);
    gf_order(v, v + 2, depth);
    gf_order(v + 1, v + 3, depth);
    gf_order(v + 1, v + 2, depth);
}

/*
 * `v[k]` holds the kth least of each of the window's lines, whose sorting neighbours can share.
 * Once the other direction is sorted too, the median lies on or beside the antidiagonal.
 */
GF_NETWORK keys gf_median_of_sorted(keys v[][5], int size, gf_depth depth)
{
    gf_sort(v[0], size, depth);
    gf_sort(v[1], size, depth);
    gf_sort(v[2], size, depth);
    if (size == 3)
        return gf_middle(v[0][2], v[1][1], v[2][0], depth);
    gf_sort(v[3], size, depth);
    gf_sort(v[4], size, depth);

    const keys below =
        greater(greater(v[0][3], v[1][2], depth), greater(v[2][1], v[3][0], depth), depth);
    const keys above =
        lesser(lesser(v[1][4], v[2][3], depth), lesser(v[3][2], v[4][1], depth), depth);
    /* The least and the greatest of four of the antidiagonal's five are not its median. */
    gf_order(&v[0][4], &v[1][3], depth);
    gf_order(&v[3][1], &v[4][0], depth);
    const keys on = gf_middle(greater(v[0][4], v[3][1], depth), lesser(v[1][3], v[4][0], depth),
                              v[2][2], depth);
    return gf_middle(below, on, above, depth);
}

#endif
