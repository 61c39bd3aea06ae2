/* The corner, side or centre against which one rectangle is placed in another. */
#ifndef GF_FILTERS_GRAVITY_H
#define GF_FILTERS_GRAVITY_H

#include "core/param.h"

GF_BEGIN_C

/* Row by row, from northwest to southeast, and ended by NULL. A gravity is an index into these. */
extern const char *const gf_gravity_names[];

enum { GF_CENTER = 4 };

/* The share of the spare room that lies to the left, or above: none, half or all. */
GF_INLINE double gf_gravity_left(int64_t gravity)
{
    return 0.5 * (int)(gravity % 3);
}

GF_INLINE double gf_gravity_top(int64_t gravity)
{
    return 0.5 * (int)(gravity / 3);
}

/* The same in whole pixels. An odd one goes to the right, or below. */
GF_INLINE int gf_gravity_x(int64_t gravity, int room)
{
    return (int)(gf_gravity_left(gravity) * room);
}

GF_INLINE int gf_gravity_y(int64_t gravity, int room)
{
    return (int)(gf_gravity_top(gravity) * room);
}

#define GF_GRAVITY_PARAM(default_name, text)                                                       \
    {                                                                                              \
        "gravity", GF_PARAM_CHOICE, .help = (text), .fallback = (default_name),                    \
                                    .choices = gf_gravity_names                                    \
    }

GF_END_C

#endif
