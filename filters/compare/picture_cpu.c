#include "filters/compare/picture.h"

#include "filters/compare/tuned.h"

static const uint8_t RED[] = {255, 0, 0}, AMBER[] = {255, 200, 0}, MAGENTA[] = {200, 0, 200};
static const uint8_t PALE_BLUE[] = {190, 220, 255}, PALE_RED[] = {255, 150, 150};

/* A quarter of the contrast leaves text legible, and any colour stands out from it. */
GF_INLINE void fade(uint8_t *restrict out, const uint8_t *row, int from, int to, gf_storage s)
{
    for (ptrdiff_t x = from; x < to; x++) {
        const gf_rgba p = gf_rgba_at(row, (int)x, s);
        uint8_t ink;
        if (s.depth == GF_U8) {
            ink = 255 - (uint8_t)((uint16_t)(77 * p.red + 150 * p.green + 29 * p.blue) >> 8);
            ink = s.channels % 2 ? ink : (uint16_t)(ink * p.alpha + 255) >> 8;
        } else {
            ink = 255 - gf_sample_of(gf_gray_on_white(p, s.depth), GF_U8);
        }
        out[3 * x] = out[3 * x + 1] = out[3 * x + 2] = 255 - (ink >> 2);
    }
}

static int width_at(const gf_view *image, int y)
{
    return y < image->shape.height ? image->shape.width : 0;
}

/* B, then A where there is no B, then white. */
static void draw_ground(uint8_t *out, const gf_picture_args *args, int y)
{
    const gf_view *layers[] = {&args->b, &args->a};
    int x = 0;
    for (int i = 0; i < GF_COUNT(layers); i++) {
        const int end = width_at(layers[i], y);
        if (end > x)
            GF_WITH_STORAGE(layers[i]->shape, fade, out, gf_row(layers[i], y), x, end);
        x = GF_MAX(x, end);
    }
    memset(out + 3 * x, 255, 3 * (size_t)(args->marks.shape.width - x));
}

static void paint(uint8_t *out, int from, int to, int width)
{
    for (int x = GF_MAX(from, 0); x < GF_MIN(to, width); x++)
        memcpy(out + 3 * x, MAGENTA, 3);
}

/* Frames grow with the image, so that one changed pixel shows when all of it is on a screen. They
 * stay within the gap that keeps regions apart, and so hide no difference. */
static void draw_frames(uint8_t *out, const gf_picture_args *args, int y)
{
    const int width = args->marks.shape.width, pen = GF_CLAMP(width / 800, 1, 3);
    for (int i = 0; i < args->region_count; i++) {
        const gf_area inner = gf_area_grown(args->regions[i], 2 * pen + 1);
        const gf_area outer = gf_area_grown(inner, pen);
        if (y < outer.y || y >= outer.y + outer.height)
            continue;
        const bool sides = y >= inner.y && y < inner.y + inner.height;
        paint(out, outer.x, sides ? inner.x : inner.x + inner.width, width);
        paint(out, inner.x + inner.width, outer.x + outer.width, width);
    }
}

GF_INLINE uint8_t choose(bool which, uint8_t yes, uint8_t no)
{
    return no ^ ((yes ^ no) & (uint8_t)-which);
}

/* Without branches, since marks come in no order that could be predicted. */
GF_INLINE void color(uint8_t *restrict out, const uint8_t *marks, int from, int to, bool shared)
{
    for (ptrdiff_t x = from; x < to; x++) {
        const uint8_t mark = marks[x];
        const bool ignored = mark == GF_MARK_IGNORED;
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++) {
            const uint8_t gray = out[3 * x + c];
            const uint8_t tinted =
                (uint16_t)(gray * choose(ignored, PALE_BLUE[c], PALE_RED[c]) + 255) >> 8;
            const uint8_t solid = choose(mark == GF_MARK_DIFFERS, RED[c], AMBER[c]);
            out[3 * x + c] =
                choose(mark == GF_MARK_SAME, gray, choose(shared & !ignored, solid, tinted));
        }
    }
}

static bool any_marked(const uint8_t *marks, int count)
{
    uint8_t any = 0;
    for (int i = 0; i < count; i++)
        any |= marks[i];
    return any != GF_MARK_SAME;
}

static void draw_marks(uint8_t *out, const gf_picture_args *args, int y)
{
    enum { SPAN = 64 };
    const uint8_t *marks = gf_row(&args->marks, y);
    const int width = GF_MAX(width_at(&args->a, y), width_at(&args->b, y));
    const int shared = GF_MIN(width_at(&args->a, y), width_at(&args->b, y));
    for (int x = 0; x < shared; x += SPAN)
        if (any_marked(marks + x, GF_MIN(SPAN, shared - x)))
            color(out, marks, x, GF_MIN(x + SPAN, shared), true);
    color(out, marks, shared, width, false);
}

void GF_ISA_NAME(gf_picture_cpu)(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++) {
        uint8_t *out = gf_row(&call->out, y);
        draw_ground(out, call->step->args, y);
        draw_marks(out, call->step->args, y);
        draw_frames(out, call->step->args, y);
    }
}
