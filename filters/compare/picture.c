#include "filters/compare/picture.h"

#include <string.h>

void gf_picture_colors(uint8_t colors[GF_PICTURE_COLORS][3])
{
    static const uint8_t tints[][3] = {{255, 255, 255}, {190, 220, 255}, {255, 150, 150}};
    static const uint8_t solid[][3] = {{255, 0, 0}, {255, 200, 0}, {200, 0, 200}};
    for (int i = 0; i < GF_PICTURE_DIFFERS; i++)
        for (int c = 0; c < 3; c++)
            colors[i][c] =
                ((255 - i % GF_PICTURE_SHADES) * tints[i / GF_PICTURE_SHADES][c] + 255) >> 8;
    memcpy(colors[GF_PICTURE_DIFFERS], solid, sizeof solid);
}

bool gf_plan_picture(gf_plan *plan, const gf_picture_args *args, bool indexed, gf_error *err)
{
    static const gf_kernels kernels = {.cpu = GF_ISA_TABLE(gf_picture_cpu)};
    const gf_shape out = {args->marks.shape.width, args->marks.shape.height,
                          indexed ? GF_GRAY : GF_RGB, GF_U8};
    return gf_plan_add(plan, &kernels, out, args, sizeof *args, err) != NULL;
}
