#include "tools/comparison.h"

#include <inttypes.h>
#include <math.h>

static void print_number(const char *key, double value)
{
    printf(", \"%s\": ", key);
    isfinite(value) ? printf("%.9g", value) : printf("null");
}

void write_regions(FILE *file, const gf_comparison *r)
{
    fputs(", \"regions\": [", file);
    for (int i = 0; i < r->region_count; i++) {
        const gf_area *area = &r->regions[i].area;
        fprintf(file, "%s{\"x\": %d, \"y\": %d, \"width\": %d, \"height\": %d}", i ? ", " : "",
                area->x, area->y, area->width, area->height);
    }
    fputc(']', file);
}

void print_comparison(const gf_comparison *r)
{
    printf("\"same\": %s, \"metric\": \"%s\"", r->same ? "true" : "false", r->metric);
    printf(", \"a\": {\"width\": %d, \"height\": %d}, \"b\": {\"width\": %d, \"height\": %d}",
           r->a.width, r->a.height, r->b.width, r->b.height);
    printf(", \"compared_pixels\": %" PRId64 ", \"diff_pixels\": %" PRId64
           ", \"excused_pixels\": %" PRId64,
           r->compared_pixels, r->diff_pixels, r->excused_pixels);
    print_number("max_delta", r->max_delta);
    print_number("psnr", r->psnr);
    if (!isnan(r->ssim))
        print_number("ssim", r->ssim);
    write_regions(stdout, r);
    printf(", \"moves\": [");
    for (int i = 0; i < r->move_count; i++) {
        const gf_move *move = &r->moves[i];
        printf("%s{\"lines\": \"%s\", \"from\": %d, \"count\": %d, \"by\": %d}", i ? ", " : "",
               move->columns ? "columns" : "rows", move->from, move->count, move->by);
    }
    putchar(']');
}
