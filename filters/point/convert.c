/* convert, gray and swizzle: the operations that change layout or depth. */
#include "filters/background.h"
#include "filters/expr/light.h"
#include "filters/op.h"
#include "filters/point/point.h"
#include "filters/range/range.h"

/* A background that is translucent itself lies on white. */
static gf_instruction flatten_onto(gf_background background, bool gray, gf_depth depth)
{
    gf_instruction op = {.opcode = GF_OP_FLATTEN, .depth = depth};
    const double alpha = background.given ? background.rgba[3] : 0;
    for (int c = 0; c < 3; c++) {
        const double color = background.rgba[c] * alpha + (1 - alpha);
        op.arg[c] = gf_sample_of((float)(color * gf_full_value(depth)), depth);
    }
    if (gray)
        op.arg[0] = op.arg[1] = op.arg[2] = gf_gray_of(op.arg[0], op.arg[1], op.arg[2], depth);
    return op;
}

static bool convert_onto(gf_plan *plan, gf_layout layout, gf_depth depth, gf_background background,
                         gf_error *err)
{
    const gf_shape in = plan->shape;
    if (layout == in.layout && depth == in.depth)
        return true;

    if (depth != GF_F32 && !gf_plan_encode_light(plan, err))
        return false;
    plan->light = gf_light_of(plan);

    /* Colours are mixed at the greater depth. */
    const gf_depth working = GF_MAX(depth, in.depth);
    gf_program program = {0};
    if (in.depth < working)
        program.code[program.length++] = (gf_instruction){GF_OP_DEPTH, in.depth, .arg = {working}};
    if (gf_colors(layout) < gf_colors(in.layout))
        program.code[program.length++] = (gf_instruction){.opcode = GF_OP_GRAY, .depth = working};
    if (gf_has_alpha(in.layout) && !gf_has_alpha(layout))
        program.code[program.length++] = flatten_onto(background, gf_colors(layout) == 1, working);
    if (depth < working)
        program.code[program.length++] = (gf_instruction){GF_OP_DEPTH, working, .arg = {depth}};
    return gf_plan_program(plan, &program, layout, depth, err) != NULL;
}

bool gf_plan_convert(gf_plan *plan, gf_layout layout, gf_depth depth, gf_error *err)
{
    return convert_onto(plan, layout, depth, plan->background, err);
}

enum { LAYOUT, DEPTH, BACKGROUND };

static const gf_param convert_params[] = {
    [LAYOUT] = {"layout", GF_PARAM_CHOICE, .help = "The channels, in storage order.",
                .choices = gf_layout_names},
    [DEPTH] = {"depth", GF_PARAM_CHOICE, "BITS", .help = "Bits in a sample; 32 is float.",
               .choices = gf_depth_names},
    [BACKGROUND] = {"background", GF_PARAM_COLOR, "COLOUR",
                    .help = "What alpha is flattened onto when it goes.", .fallback = "white"},
    {0},
};

static bool plan_convert(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_value *layout = &values[LAYOUT], *depth = &values[DEPTH];
    const gf_depth to = depth->given ? (gf_depth)depth->integer : plan->shape.depth;
    plan->chose_layout |= layout->given;
    plan->chose_depth |= depth->given;
    return gf_plan_check_depth(plan, to, err) &&
           convert_onto(plan, layout->given ? (gf_layout)layout->integer : plan->shape.layout, to,
                        gf_background_of(&values[BACKGROUND], plan->background), err);
}

const gf_op gf_op_convert = {
    .name = "convert",
    .summary = "Change layout, depth or file format",
    .details =
        "Grey is 0.299 R + 0.587 G + 0.114 B. 16 bits become 8 as round(v / 257), and 8 "
        "become 16 as 257 v. Without options, only the file format changes. "
        "Floats far outside 0 to 1 need normalize before they become integers. Within 1 level.",
    .params = convert_params,
    .examples = (const char *const[]){"--layout graya --depth 16", "--background '#204060'", "",
                                      "--background 0.1,0.5,0.9", NULL},
    .plan = plan_convert,
};

static bool plan_gray(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    const gf_layout layout = gf_has_alpha(plan->shape.layout) ? GF_GRAYA : GF_GRAY;
    plan->chose_layout |= layout != plan->shape.layout;
    return gf_plan_convert(plan, layout, plan->shape.depth, err);
}

const gf_op gf_op_gray = {
    .name = "gray",
    .summary = "Turn colour into grey",
    .details = "0.299 R + 0.587 G + 0.114 B. Alpha is kept. Within 1 level.",
    .examples = (const char *const[]){"", NULL},
    .plan = plan_gray,
};

static bool plan_swizzle(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const char letters[] = "rgba";
    const char *order = values[0].text;
    const size_t count = strspn(order, letters);
    if (count > 4 || order[count])
        return gf_fail(
            err, "--order must be one to four of the letters r, g, b and a, not '%.100s'", order);

    const gf_shape in = plan->shape;
    const gf_layout named = gf_layout_of(count > 2 ? 3 : 1, count % 2 == 0, false);
    gf_program program = {1, {{.opcode = GF_OP_PICK, .depth = in.depth}}};
    for (int c = 0; c < 4; c++) {
        const int position = gf_channel_position(named, c);
        program.code[0].arg[c] =
            position < 0 ? GF_OPAQUE : strchr(letters, order[position]) - letters;
    }
    const gf_layout layout =
        gf_layout_of(gf_colors(named), gf_has_alpha(named), gf_is_bgr(in.layout));
    plan->chose_layout = true;
    return gf_plan_program(plan, &program, layout, in.depth, err) != NULL;
}

const gf_op gf_op_swizzle = {
    .name = "swizzle",
    .summary = "Reorder, repeat or pick channels",
    .details = "One letter makes grey, two grey and alpha, three colour, and four colour and "
               "alpha. Letters name colours rather than storage positions: in a grey image r, g "
               "and b are all the grey, and without alpha a is opaque. Exact.",
    .params =
        (const gf_param[]){{"order", GF_PARAM_TEXT, "LETTERS",
                            "Where each new channel comes from: r, g, b or a.", .required = true},
                           {0}},
    .examples = (const char *const[]){"--order bgr", "--order bgra", "--order a", "--order gr",
                                      "--order aarb", "--order ggg", NULL},
    .plan = plan_swizzle,
};
