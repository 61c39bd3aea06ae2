#include "api/image.h"

#include "api/boundary.h"
#include "device/foreign.h"
#include "engine/exec/band_reader.h"

static const gf_pixel_layout public_layouts[GF_LAYOUT_COUNT] = {
    [GF_GRAY] = GF_LAYOUT_GRAY, [GF_GRAYA] = GF_LAYOUT_GRAYA, [GF_RGB] = GF_LAYOUT_RGB,
    [GF_RGBA] = GF_LAYOUT_RGBA, [GF_BGR] = GF_LAYOUT_BGR,     [GF_BGRA] = GF_LAYOUT_BGRA,
};

void gf_set_shape(gf_image *image, gf_shape shape)
{
    image->width = shape.width;
    image->height = shape.height;
    image->layout = public_layouts[shape.layout];
    image->depth = 8 * gf_sample_bytes(shape.depth);
}

gf_shape gf_stored_as(const gf_image *image, gf_shape shape)
{
    for (gf_layout layout = GF_GRAY; layout < GF_LAYOUT_COUNT; layout++)
        if (image->layout == public_layouts[layout])
            shape.layout = layout;
    for (gf_depth depth = GF_U8; depth < GF_DEPTH_COUNT; depth++)
        if (image->depth == 8 * gf_sample_bytes(depth))
            shape.depth = depth;
    return shape;
}

static bool check_storage(const gf_image *image, bool optional, gf_error *err)
{
    const int depth = image->depth;
    return gf_check_range("layout", image->layout, optional ? GF_LAYOUT_ANY : GF_LAYOUT_GRAY,
                          GF_LAYOUT_BGRA, err) &&
           (depth == 8 || depth == 16 || depth == 32 || (optional && depth == 0) ||
            gf_fail(err, "depth must be 8, 16 or 32, not %d", depth));
}

static bool check_memory(const gf_image *image, const gf_library *library, gf_error *err)
{
    return gf_check_range("memory", image->memory, GF_MEMORY_HOST, GF_MEMORY_CUDA, err) &&
           (image->memory == GF_MEMORY_HOST || library->session.choice.kind == GF_CUDA ||
            gf_fail(err, "CUDA memory needs a context whose device is cuda"));
}

static bool check_image(gf_user_image *user, gf_role role, const gf_library *library, gf_error *err)
{
    const gf_image *image = &user->given;
    if (role == GF_OUTPUT && !image->data)
        return check_storage(image, true, err) && check_memory(image, library, err);
    if (role == GF_INPUT && !image->data)
        return gf_fail(err, "it has no data");
    if ((role != GF_SHAPE_ONLY && !check_memory(image, library, err)) ||
        !check_storage(image, false, err) ||
        !gf_check_size(image->width, image->height, INT64_MAX, err))
        return false;

    const gf_shape shape = gf_stored_as(image, (gf_shape){image->width, image->height, 0, 0});
    const ptrdiff_t row = (ptrdiff_t)gf_row_bytes(shape), stride = image->stride;
    user->view = (gf_view){shape, 0, shape.height, image->data, stride ? stride : row};
    return stride == 0 || stride >= row || stride <= -row ||
           gf_fail(err, "its stride of %td is less than the %td bytes of a row", stride, row);
}

bool gf_user_image_check(gf_user_image *user, const char *name, const gf_image *image, gf_role role,
                         const gf_library *library, gf_error *err)
{
    *user = (gf_user_image){.name = name};
    return (gf_require(image, err) &&
            GF_READ_STRUCT(gf_image, allocation, &user->given, image, err) &&
            check_image(user, role, library, err)) ||
           gf_fail_in(err, "%s", name);
}

static uintptr_t lowest_byte(const gf_view *view)
{
    return (uintptr_t)gf_row(view, view->stride < 0 ? view->bottom - 1 : 0);
}

static uintptr_t end_of_bytes(const gf_view *view)
{
    return (uintptr_t)gf_row(view, view->stride < 0 ? 0 : view->bottom - 1) +
           gf_row_bytes(view->shape);
}

bool gf_user_images_overlap(const gf_user_image *a, const gf_user_image *b)
{
    return a->view.data && b->view.data && lowest_byte(&a->view) < end_of_bytes(&b->view) &&
           lowest_byte(&b->view) < end_of_bytes(&a->view);
}

gf_device *gf_owner_of(const gf_library *library, const gf_user_image *user)
{
    return gf_is_foreign(user) ? gf_session_device(&library->session) : library->context.cpu;
}

bool gf_has_aligned_samples(const gf_view *view)
{
    return ((uintptr_t)view->data | (uintptr_t)view->stride) % gf_sample_bytes(view->shape.depth) ==
           0;
}

/* Kernels that only move samples trust every NaN to be alike already. */
static bool has_odd_nans(const gf_view *view)
{
    const int samples = gf_row_samples(view->shape);
    uint32_t odd = 0;
    for (int y = 0; view->shape.depth == GF_F32 && y < view->bottom && !odd; y++) {
        const float *row = (const float *)gf_row(view, y);
        for (int i = 0; i < samples; i++)
            odd |= gf_canonical_bits(row[i]) ^ gf_float_bits(row[i]);
    }
    return odd != 0;
}

bool gf_staged_input_open(gf_staged_input *staged, gf_library *library, const gf_user_image *in,
                          bool apart, gf_error *err)
{
    const bool foreign = gf_is_foreign(in);
    *staged = (gf_staged_input){.source = {.image = in->view, .on_device = foreign}};
    if (!foreign && !apart && gf_has_aligned_samples(&in->view) && !has_odd_nans(&in->view))
        return true;

    gf_view *copy = &staged->source.image;
    staged->owner = gf_owner_of(library, in);
    if (!gf_device_image_alloc(staged->owner, copy, in->view.shape, err))
        return false;
    if (foreign)
        return gf_foreign_import(library->session.choice.gpu, in->given.stream, copy, &in->view,
                                 err) ||
               gf_fail_in(err, "%s", in->name);
    gf_copy_rows(copy, &in->view);
    if (copy->shape.depth == GF_F32)
        gf_unify_nans(copy);
    return true;
}

void gf_staged_input_close(gf_staged_input *staged)
{
    if (staged->owner)
        gf_device_image_free(staged->owner, &staged->source.image);
}
