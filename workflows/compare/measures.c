#include "workflows/compare/measures.h"

#include "filters/compare/ssim.h"

gf_comparison gf_start_result(const gf_compare_options *options, gf_shape a, gf_shape b)
{
    gf_comparison r = {.a = a, .b = b, .psnr = INFINITY, .ssim = NAN};
    r.overlap_only = gf_sizes_differ(&r) && gf_sizes_allowed(options, a, b);
    return r;
}

/* Over the windows that lie inside the image, unless it is smaller than one. */
void gf_add_ssim(gf_measures *sums, const gf_view *ssim, const gf_view *all_marks)
{
    const gf_shape shape = ssim->shape;
    const int left = shape.width < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    const int top = shape.height < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    gf_measures s = *sums;
    for (int y = GF_MAX(top, ssim->top); y < GF_MIN(shape.height - top, ssim->bottom); y++) {
        const float *windows = (const float *)gf_row(ssim, y);
        const uint8_t *marks = gf_row(all_marks, y);
        for (int x = left; x < shape.width - left; x++) {
            if (marks[x] != GF_MARK_IGNORED) {
                s.ssim_loss += 1.0f - windows[x];
                s.ssim_windows++;
            }
        }
    }
    *sums = s;
}

void gf_keep_worst(gf_comparison *r, const gf_measures *sums, bool with_ssim, gf_depth depth,
                   int64_t pixels)
{
    if (with_ssim)
        r->ssim = fmin(r->ssim, 1 - sums->ssim_loss / (double)GF_MAX(sums->ssim_windows, 1));
    if (sums->deltas.largest == 0)
        return;

    /* Three samples a pixel in any layout, so that an opaque alpha channel changes nothing. */
    const double samples = 3.0 * (double)pixels, full = gf_full_value(depth);
    r->max_delta = fmax(r->max_delta, sums->deltas.largest * 255 / full);
    r->psnr = fmin(r->psnr, 10 * log10(full * full * samples / sums->deltas.squares));
}

bool gf_passes(const gf_comparison *r, const gf_compare_options *options)
{
    const double count = (double)r->diff_pixels;
    return gf_sizes_allowed(options, r->a, r->b) && count <= options->max_diff_pixels &&
           (count == 0 || count / (double)r->compared_pixels <= options->max_diff_ratio) &&
           r->psnr >= options->min_psnr && (!options->ssim || r->ssim >= options->min_ssim);
}
