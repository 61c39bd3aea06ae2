#include "filters/geometry/geometry.h"

#include "filters/op.h"
#include "filters/tile.h"

static void move_ref(const gf_call *call, bool transposed)
{
    const gf_move_args *move = call->step->args;
    const size_t bytes = gf_pixel_bytes(call->in.shape);
    for (int v = call->out.top; v < call->out.bottom; v++) {
        for (int u = 0; u < call->out.shape.width; u++) {
            const int x = move->x + (transposed ? v : u) * move->dx;
            const int y = move->y + (transposed ? u : v) * move->dy;
            memcpy(gf_row(&call->out, v) + u * bytes, gf_row(&call->in, y) + x * bytes, bytes);
        }
    }
}

void gf_copy_ref(const gf_call *call)
{
    move_ref(call, false);
}

void gf_transpose_ref(const gf_call *call)
{
    move_ref(call, true);
}

static gf_rows copy_reads(const gf_step *step, gf_rows out)
{
    const gf_move_args *move = step->args;
    return (gf_rows){move->y + out.top, move->y + out.bottom};
}

static bool transposes(const gf_step *step)
{
    return step->kernels->ref == gf_transpose_ref;
}

/* Where an extent comes from. `*origin` then counts from there. */
static gf_extent moved_from(gf_extent out, int *origin, int direction)
{
    const int start = direction > 0 ? *origin + out.start : *origin - (out.end - 1);
    *origin = direction > 0 ? 0 : gf_length(out) - 1;
    return (gf_extent){start, start + gf_length(out)};
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_move_args *move = gf_tile_own_args(tile, sizeof *move, err);
    if (!move)
        return false;
    const gf_patch out = tile->out;
    tile->in.x = moved_from(transposes(&tile->step) ? out.y : out.x, &move->x, move->dx);
    tile->in.y = moved_from(transposes(&tile->step) ? out.x : out.y, &move->y, move->dy);
    return true;
}

/* Backwards, the output starts at a pixel's far side. */
static gf_step_map map(const gf_step *step)
{
    const gf_move_args *move = step->args;
    return (gf_step_map){
        .x = move->x + (move->dx < 0),
        .y = move->y + (move->dy < 0),
        .dx = move->dx,
        .dy = move->dy,
        .transposed = transposes(step),
        .crops = !transposes(step) && !gf_same_shape(step->in, step->out),
        .exact = true,
    };
}

static const gf_kernels copy_kernels = {GF_KERNELS(gf_copy), .reads = copy_reads, .tile = cut_tile,
                                        .map = map};
static const gf_kernels transpose_kernels = {GF_KERNELS(gf_transpose), .tile = cut_tile,
                                             .map = map};

enum {
    UPRIGHT = 1,
    MIRRORED,
    HALF_TURN,
    UPSIDE_DOWN,
    TRANSPOSED,
    CLOCKWISE,
    ANTI_TRANSPOSED,
    ANTICLOCKWISE,
};

bool gf_plan_orient(gf_plan *plan, int orientation, gf_error *err)
{
    static const int directions[][2] = {
        [MIRRORED] = {-1, 1},      [HALF_TURN] = {-1, -1}, [UPSIDE_DOWN] = {1, -1},
        [TRANSPOSED] = {1, 1},     [CLOCKWISE] = {1, -1},  [ANTI_TRANSPOSED] = {-1, -1},
        [ANTICLOCKWISE] = {-1, 1},
    };
    if (orientation <= UPRIGHT || orientation > ANTICLOCKWISE)
        return true;
    const gf_shape in = plan->shape;
    const int dx = directions[orientation][0], dy = directions[orientation][1];
    const gf_move_args move = {dx < 0 ? in.width - 1 : 0, dy < 0 ? in.height - 1 : 0, dx, dy};
    const bool transposed = orientation >= TRANSPOSED;
    const gf_shape out = transposed ? (gf_shape){in.height, in.width, in.layout, in.depth} : in;

    gf_step *step = gf_plan_add(plan, transposed ? &transpose_kernels : &copy_kernels, out, &move,
                                sizeof move, err);
    if (!step)
        return false;
    step->only_moves = true;
    step->whole_input = transposed || dy < 0;
    step->band_rows = transposed ? 64 : 0; /* so that whole cache lines of the input are used */
    step->cost = transposed ? 0.5f : 0.1f;
    return true;
}

bool gf_plan_crop(gf_plan *plan, int x, int y, int width, int height, gf_error *err)
{
    const gf_move_args move = {x, y, 1, 1};
    const gf_shape out = {width, height, plan->shape.layout, plan->shape.depth};
    gf_step *step = gf_plan_add(plan, &copy_kernels, out, &move, sizeof move, err);
    if (step)
        step->only_moves = true;
    return step != NULL;
}

static bool plan_transpose(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    return gf_plan_orient(plan, TRANSPOSED, err);
}

const gf_op gf_op_transpose = {
    .name = "transpose",
    .summary = "Swap rows and columns",
    .details = "out(x, y) = in(y, x). Exact.",
    .examples = (const char *const[]){"", NULL},
    .plan = plan_transpose,
};

static bool plan_flip(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return gf_plan_orient(plan, values[0].integer == 0 ? MIRRORED : UPSIDE_DOWN, err);
}

const gf_op gf_op_flip = {
    .name = "flip",
    .summary = "Mirror",
    .details = "A horizontal flip swaps left and right; a vertical one, top and bottom. Exact.",
    .params = (const gf_param[]){{"axis", GF_PARAM_CHOICE,
                                  .help = "The direction that is reversed.", .required = true,
                                  .choices = (const char *const[]){"horizontal", "vertical", NULL}},
                                 {0}},
    .examples = (const char *const[]){"--axis horizontal", "--axis vertical", NULL},
    .plan = plan_flip,
};
