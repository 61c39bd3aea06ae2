#include "workflows/compare/regions.h"

#include <stdlib.h>

static int count_in(const uint8_t *marks, int size, uint8_t mark)
{
    int count = 0;
    for (int i = 0; i < size; i++)
        count += marks[i] == mark;
    return count;
}

int64_t gf_count_marks(const gf_view *marks, gf_mark mark)
{
    int64_t count = 0;
    for (int y = marks->top; y < marks->bottom; y++)
        if (memchr(gf_row(marks, y), mark, marks->shape.width))
            count += count_in(gf_row(marks, y), marks->shape.width, mark);
    return count;
}

int64_t gf_count_compared(const gf_view *marks)
{
    return (int64_t)marks->shape.width * (marks->bottom - marks->top) -
           gf_count_marks(marks, GF_MARK_IGNORED);
}

/* The last box near this one, or -1. */
static int find_near(const gf_region_finder *f, gf_area area)
{
    const gf_area reach = gf_area_grown(area, f->reach);
    int i = f->count - 1;
    while (i >= 0 && gf_area_common(f->boxes[i].area, reach).width == 0)
        i--;
    return i;
}

static void add_box(gf_region_finder *f, gf_change box)
{
    for (int i; (i = find_near(f, box.area)) >= 0;) {
        const gf_change old = f->boxes[i];
        box = (gf_change){gf_area_around(old.area, box.area), old.pixels + box.pixels};
        memmove(&f->boxes[i], &f->boxes[i + 1], (--f->count - i) * sizeof box);
        if (box.area.width == old.area.width && box.area.height == old.area.height)
            break; /* it has come no nearer to the others */
    }
    f->boxes[f->count++] = box;
}

static void widen_reach(gf_region_finder *f)
{
    const gf_region_finder old = *f;
    f->count = 0;
    f->reach *= 2;
    for (int i = 0; i < old.count; i++)
        add_box(f, old.boxes[i]);
}

static void add_row(gf_region_finder *f, const uint8_t *row, int width, int y)
{
    const uint8_t *end = row + width;
    for (const uint8_t *first = row; (first = memchr(first, GF_MARK_DIFFERS, end - first));) {
        const uint8_t *last = first;
        for (const uint8_t *next;
             (next = memrchr(last + 1, GF_MARK_DIFFERS, GF_MIN(f->reach, end - last - 1)));)
            last = next;
        const int size = (int)(last - first) + 1;
        add_box(f, (gf_change){{(int)(first - row), y, size, 1},
                               count_in(first, size, GF_MARK_DIFFERS)});
        while (f->count > GF_MAX_CHANGES)
            widen_reach(f);
        first = last + 1;
    }
}

static int in_reading_order(const void *p, const void *q)
{
    const gf_area a = ((const gf_change *)p)->area, b = ((const gf_change *)q)->area;
    return a.y != b.y ? a.y - b.y : a.x - b.x;
}

void gf_add_to_regions(gf_region_finder *f, const gf_view *marks)
{
    for (int y = marks->top; y < marks->bottom; y++)
        add_row(f, gf_row(marks, y), marks->shape.width, y);
}

void gf_list_regions(gf_region_finder f, gf_comparison *result)
{
    qsort(f.boxes, f.count, sizeof *f.boxes, in_reading_order);
    result->region_count = f.count;
    result->diff_pixels = 0;
    for (int i = 0; i < f.count; i++) {
        result->regions[i] = f.boxes[i];
        result->diff_pixels += f.boxes[i].pixels;
    }
}

void gf_find_regions(const gf_view *marks, gf_comparison *result)
{
    gf_region_finder finder = {.reach = GF_FIRST_REACH};
    gf_add_to_regions(&finder, marks);
    gf_list_regions(finder, result);
}
