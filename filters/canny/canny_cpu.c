#include "filters/canny/canny.h"
#include "filters/rows.h"

/* Each has a column to spare on either side. */
typedef struct gradient_row {
    int *magnitudes;
    int16_t *dx, *dy;
} gradient_row;

/* Rows go round three places. The fourth is half a place, for the sums down three rows of pixels.
 */
static gradient_row row_at(const gf_call *call, int place)
{
    const size_t pitch = gf_canny_pitch(call->in.shape.width);
    int *first = (int *)call->scratch + 2 * pitch * place;
    int16_t *halves = (int16_t *)first;
    return (gradient_row){first + pitch + 1, halves + 1, halves + pitch + 1};
}

static gradient_row find_gradients(const gf_call *call, int y)
{
    const int width = call->in.shape.width;
    const gradient_row row = row_at(call, (y + 3) % 3);
    row.magnitudes[-1] = row.magnitudes[width] = 0;
    if (y < 0 || y >= call->in.shape.height) {
        memset(row.magnitudes, 0, width * sizeof(int));
        return row;
    }
    const uint8_t *above = gf_border_row(&call->in, y - 1, GF_REPLICATE);
    const uint8_t *below = gf_border_row(&call->in, y + 1, GF_REPLICATE);
    const uint8_t *middle = gf_row(&call->in, y);
    int16_t *smooth = row_at(call, 3).dx, *slope = row_at(call, 3).dy;
    GF_INDEPENDENT
    for (int x = 0; x < width; x++) {
        smooth[x] = (int16_t)(above[x] + 2 * middle[x] + below[x]);
        slope[x] = (int16_t)(below[x] - above[x]);
    }
    gf_pad_row(smooth, width, 1, sizeof *smooth, GF_REPLICATE);
    gf_pad_row(slope, width, 1, sizeof *slope, GF_REPLICATE);
    GF_INDEPENDENT
    for (int x = 0; x < width; x++) {
        const int16_t dx = (int16_t)(smooth[x + 1] - smooth[x - 1]);
        const int16_t dy = (int16_t)(slope[x - 1] + 2 * slope[x] + slope[x + 1]);
        row.dx[x] = dx;
        row.dy[x] = dy;
        row.magnitudes[x] = dx * dx + dy * dy;
    }
    return row;
}

/* Most stretches of a photograph have no gradient that could be an edge. */
GF_INLINE void find_edges(uint8_t *restrict out, const gradient_row *rows, int first, int count,
                          gf_canny_args args)
{
    int any = 0;
    for (int i = 0; i < count; i++)
        any |= args.low - rows[1].magnitudes[first + i];
    if (any >= 0) {
        memset(out + first, 0, count);
        return;
    }
    for (ptrdiff_t x = first; x < first + (ptrdiff_t)count; x++)
        out[x] = gf_canny_edge(rows[1].dx[x], rows[1].dy[x], rows[0].magnitudes + x,
                               rows[1].magnitudes + x, rows[2].magnitudes + x, args);
}

void GF_ISA_NAME(gf_canny_cpu)(const gf_call *call)
{
    enum { CHUNK = 64 };
    const gf_canny_args args = *(const gf_canny_args *)call->step->args;
    const int width = call->in.shape.width, top = call->out.top;
    gradient_row rows[3] = {{0}, find_gradients(call, top - 1), find_gradients(call, top)};
    for (int y = top; y < call->out.bottom; y++) {
        rows[0] = rows[1];
        rows[1] = rows[2];
        rows[2] = find_gradients(call, y + 1);
        uint8_t *out = gf_row(&call->out, y);
        for (int x = 0; x + CHUNK <= width; x += CHUNK)
            find_edges(out, rows, x, CHUNK, args);
        find_edges(out, rows, width - width % CHUNK, width % CHUNK, args);
    }
}
