#include "tests/support/jpeg_files.h"

#include "tests/support/files.h"

j_compress_ptr compressor_open(compressor *c, gf_shape shape)
{
    *c = (compressor){0};
    j_compress_ptr jpeg = &c->jpeg;
    jpeg->err = jpeg_std_error(&c->errors);
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, &c->data, &c->size);
    jpeg->image_width = shape.width;
    jpeg->image_height = shape.height;
    jpeg->input_components = gf_channels(shape.layout);
    jpeg->in_color_space = shape.layout == GF_GRAY  ? JCS_GRAYSCALE
                           : shape.layout == GF_RGB ? JCS_RGB
                                                    : JCS_CMYK;
    jpeg_set_defaults(jpeg);
    return jpeg;
}

gf_buffer compressor_finish(compressor *c)
{
    jpeg_finish_compress(&c->jpeg);
    jpeg_destroy_compress(&c->jpeg);
    return (gf_buffer){c->data, c->size, c->size};
}

gf_buffer libjpeg_encode(const gf_view *image, recipe how)
{
    compressor made;
    j_compress_ptr jpeg = compressor_open(&made, image->shape);
    if (how.ycck)
        jpeg_set_colorspace(jpeg, JCS_YCCK);
    jpeg_set_quality(jpeg, how.quality, TRUE);
    jpeg->comp_info[0].h_samp_factor = how.across;
    jpeg->comp_info[0].v_samp_factor = how.down;
    jpeg->restart_interval = how.restart_interval;
    jpeg->optimize_coding = how.optimized;
    jpeg->arith_code = how.arithmetic;
    if (how.progressive)
        jpeg_simple_progression(jpeg);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){gf_row(image, y)}, 1);
    return compressor_finish(&made);
}

gf_buffer encode_noise(rng *r, gf_shape shape, recipe how)
{
    gf_view image = random_image(r, shape, random_int(r, 0, TEXTURE_SMOOTH));
    const gf_buffer file = libjpeg_encode(&image, how);
    gf_image_free(&image);
    return file;
}

gf_buffer random_file(rng *r, int limit)
{
    static const int factors[][2] = {{1, 1}, {2, 1}, {2, 2}, {2, 2},
                                     {1, 2}, {4, 1}, {4, 2}, {1, 3}};
    const int *sampling = factors[random_int(r, 0, GF_COUNT(factors) - 1)];
    const gf_shape shape = {random_int(r, 1, limit), random_int(r, 1, limit),
                            random_int(r, 0, 3) ? GF_RGB : GF_GRAY, GF_U8};
    const recipe how = {
        .quality = random_int(r, 5, 100),
        .across = sampling[0],
        .down = sampling[1],
        .restart_interval = random_int(r, 0, 1) * random_int(r, 1, limit / 4),
        .optimized = random_int(r, 0, 1),
        .progressive = random_int(r, 0, 9) == 0,
    };
    return encode_noise(r, shape, how);
}
