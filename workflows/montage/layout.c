#include "workflows/montage/layout.h"

#include "filters/gravity.h"

typedef struct grid {
    int columns, rows;
    int *widths, *heights;
    int label_height;
    double font_size;
} grid;

static gf_shape richer(gf_shape a, gf_shape b)
{
    const int colors = GF_MAX(gf_colors(a.layout), gf_colors(b.layout));
    return (gf_shape){
        .layout = gf_layout_of(colors, gf_has_alpha(a.layout) || gf_has_alpha(b.layout), false),
        .depth = GF_MAX(a.depth, b.depth)};
}

/* Labels grow with the cells, so that they stay legible when the sheet is seen whole. */
static void size_labels(grid *g)
{
    enum { LEAST_SIZE = 12, LARGEST_SIZE = 400, EMS_ACROSS = 24 };
    int narrowest = GF_MAX_SIDE;
    for (int c = 0; c < g->columns; c++)
        narrowest = GF_MIN(narrowest, g->widths[c]);
    const int size = GF_CLAMP(narrowest / EMS_ACROSS, LEAST_SIZE, LARGEST_SIZE);
    g->font_size = size;
    g->label_height = size * 3 / 2;
}

static void measure(const gf_montage *m, const gf_cell *cells, grid *g)
{
    for (int i = 0; i < m->count; i++) {
        int *width = &g->widths[i % g->columns], *height = &g->heights[i / g->columns];
        *width = GF_MAX(*width, cells[i].shape.width);
        *height = GF_MAX(*height, cells[i].shape.height);
    }
    for (int c = 0; c < g->columns; c++)
        g->widths[c] = GF_MAX(g->widths[c], m->cell_width);
    for (int r = 0; r < g->rows; r++)
        g->heights[r] = GF_MAX(g->heights[r], m->cell_height);
    if (m->labels)
        size_labels(g);
}

static int64_t total(const int *sides, int count, int gap, int extra)
{
    int64_t sum = -gap;
    for (int i = 0; i < count; i++)
        sum += (int64_t)sides[i] + extra + gap;
    return sum;
}

static void place(const gf_montage *m, gf_cell *cells, const grid *g)
{
    for (int i = 0, x = 0, y = 0; i < m->count; i++) {
        gf_cell *cell = &cells[i];
        const int width = g->widths[i % g->columns], height = g->heights[i / g->columns];
        const int left = x + gf_gravity_x(m->gravity, width - cell->shape.width);
        const int top = y + gf_gravity_y(m->gravity, height - cell->shape.height);
        cell->image = (gf_patch){{left, left + cell->shape.width}, {top, top + cell->shape.height}};
        cell->label = (gf_patch){{x, x + width}, {y + height, y + height + g->label_height}};
        cell->font_size = g->font_size;
        const bool ends_row = (i + 1) % g->columns == 0;
        x = ends_row ? 0 : x + width + m->gap;
        y = ends_row ? cell->label.y.end + m->gap : y;
    }
}

bool gf_lay_out(const gf_montage *m, gf_cell *cells, gf_shape *sheet, gf_error *err)
{
    grid g = {.columns = m->columns ? m->columns : (int)ceil(sqrt(m->count))};
    g.columns = GF_MIN(g.columns, m->count);
    g.rows = GF_DIV_UP(m->count, g.columns);
    if (!(g.widths = gf_alloc_zero((g.columns + g.rows) * sizeof *g.widths, err)))
        return false;
    g.heights = g.widths + g.columns;
    measure(m, cells, &g);
    const int64_t width = total(g.widths, g.columns, m->gap, 0),
                  height = total(g.heights, g.rows, m->gap, g.label_height);
    const bool ok = gf_check_size(width, height, m->job.reading.read.max_pixels, err) ||
                    gf_fail_in(err, "%s", m->job.output);
    if (ok)
        place(m, cells, &g);
    free(g.widths);

    *sheet = (gf_shape){0};
    for (int i = 0; i < m->count; i++)
        *sheet = richer(*sheet, cells[i].shape);
    sheet->width = (int)width;
    sheet->height = (int)height;
    return ok;
}
