/* Each register is a batch of pixels, so a term is one short vector loop. */
#include "filters/expr/expr.h"

/* Loops run over whole groups, and so never reach their scalar tails. */
enum { GROUP = 32, BATCH = 8 * GROUP };

typedef struct plane {
    _Alignas(64) float v[BATCH];
} plane;

#define EACH(value)                                                                                \
    for (int i = 0; i < groups * GROUP; i++) {                                                     \
        const float a = as[i], b = bs[i], c = cs[i];                                               \
        (void)a, (void)b, (void)c;                                                                 \
        to[i] = value;                                                                             \
    }

#define LOOP(name)                                                                                 \
    static void name(float *restrict to, const float *as, const float *bs, const float *cs,        \
                     int groups)

typedef void loop(float *restrict to, const float *as, const float *bs, const float *cs,
                  int groups);

#define STRAIGHT_LOOP(id, name, operands, cost, value)                                             \
    LOOP(each_##id)                                                                                \
    {                                                                                              \
        EACH(value)                                                                                \
    }

/* One rare operand sends its whole batch the slow way. */
#define GUARDED_LOOP(id, is_rare, usual)                                                           \
    LOOP(each_##id)                                                                                \
    {                                                                                              \
        int rare = 0;                                                                              \
        EACH((rare |= (is_rare), usual))                                                           \
        if (rare)                                                                                  \
            EACH(gf_apply(GF_F_##id, a, b, c))                                                     \
    }

GF_STRAIGHT_FUNCTIONS(STRAIGHT_LOOP)
GUARDED_LOOP(SIN, gf_is_large_angle(a), gf_sin_of(gf_reduce_small(a)))
GUARDED_LOOP(COS, gf_is_large_angle(a), gf_cos_of(gf_reduce_small(a)))
GUARDED_LOOP(TAN, gf_is_large_angle(a), gf_tan_of(gf_reduce_small(a)))
GUARDED_LOOP(MOD, gf_is_hard_mod(a, b), gf_plain_mod(a, b))

/* A group iterates until its last point escapes, looking only every few steps. */
static void mandelbrot_group(float *restrict to, const float *x, const float *y, int limit)
{
    enum { STEPS = 4 };
    float real[GROUP] = {0}, imaginary[GROUP] = {0};
    int count[GROUP] = {0}, escaped[GROUP] = {0};
    for (int done = 0, all_escaped = 0; done < limit && !all_escaped; done += STEPS) {
        all_escaped = 1;
        for (int i = 0; i < GROUP; i++) {
            for (int k = 0; k < STEPS; k++) {
                escaped[i] |= !gf_orbit(&real[i], &imaginary[i], x[i], y[i]);
                count[i] += escaped[i];
            }
            count[i] -= STEPS;
            all_escaped &= escaped[i];
        }
    }
    for (int i = 0; i < GROUP; i++)
        to[i] = (float)GF_MIN(-count[i], limit);
}

LOOP(each_MANDELBROT)
{
    for (int i = 0; i < groups * GROUP; i += GROUP)
        mandelbrot_group(to + i, as + i, bs + i, (int)cs[0]);
}

#define ENTRY(id, ...) each_##id,
static loop *const loops[] = {GF_FUNCTIONS(ENTRY)};

typedef struct machine {
    /* A term writes to the spare plane and then trades it, so that no loop's arrays overlap. */
    plane *registers[GF_MAX_REGISTERS], *spare;
    plane x, y, in[4], with[4], out[4], temporaries[GF_MAX_REGISTERS - GF_INPUT_COUNT + 1];
} machine;

static void fill(plane *p, float value, int groups)
{
    for (int i = 0; i < groups * GROUP; i++)
        p->v[i] = value;
}

static const plane *run(machine *m, const gf_formula *formula, int groups)
{
    plane **r = m->registers;
    for (const gf_term *t = formula->terms; t < formula->terms + formula->length; t++) {
        plane *to = m->spare;
        if (t->function == GF_F_CONSTANT)
            fill(to, t->constant, groups);
        else
            loops[t->function](to->v, r[t->from[0]]->v, r[t->from[1]]->v, r[t->from[2]]->v, groups);
        m->spare = r[t->to];
        r[t->to] = to;
    }
    return r[formula->result];
}

/* Moves `count` pixels between a row and planes: into the planes, unless `storing`. */
GF_INLINE void move_channels(plane *restrict p, uint8_t *restrict row, int count, bool storing,
                             gf_depth depth, int channels)
{
    for (int x = 0; !storing && x < count; x++)
        for (int c = 0; c < channels; c++)
            p[c].v[x] = gf_load_unit(row, x * channels + c, depth);
    for (int x = 0; storing && x < count; x++)
        for (int c = 0; c < channels; c++)
            gf_store(row, x * channels + c, depth, gf_sample_of_unit(p[c].v[x], depth));
}

GF_INLINE void move_depth(plane *p, uint8_t *row, int count, bool storing, int channels,
                          gf_depth depth)
{
    GF_WITH_CHANNELS(channels, move_channels, p, row, count, storing, depth);
}

static void move(plane *p, const gf_view *view, int x, int y, int count, bool storing)
{
    const gf_shape shape = view->shape;
    GF_WITH_DEPTH(shape.depth, move_depth, p, gf_row(view, y) + x * gf_pixel_bytes(shape), count,
                  storing, gf_channels(shape.layout));
}

static void make_batch(machine *m, const gf_call *call, int x, int y, int count)
{
    const gf_formula *formula = call->table;
    const gf_axes axes = *(const gf_axes *)call->step->args;
    const gf_expr_kind kind = gf_expr_kind_of(call->step);
    const int groups = GF_DIV_UP(count, GROUP);
    if (formula->inputs & 1 << GF_IN_X)
        for (int i = 0; i < groups * GROUP; i++)
            m->x.v[i] = gf_coordinate(axes.x, x + i);
    if (kind.in_channels)
        move(m->in, &call->in, x, y, count, false);
    if (kind.with_channels)
        move(m->with, &call->with, x, y, count, false);

    const plane *result = NULL;
    for (int c = 0; c < kind.channels; c++) {
        m->registers[GF_IN_SAMPLE] = &m->in[c];
        m->registers[GF_IN_OTHER] = &m->with[c];
        if (c == kind.colors)
            result = &m->in[c];
        else if (c == 0 || formula->inputs & GF_PER_COLOR_INPUTS)
            result = run(m, formula, groups);
        memcpy(&m->out[c], result, count * sizeof(float));
    }
    move(m->out, &call->out, x, y, count, true);
}

void GF_ISA_NAME(gf_expr_cpu)(const gf_call *call)
{
    const gf_axes *axes = call->step->args;
    const int width = call->out.shape.width;
    machine m = {.registers = {&m.x, &m.y}, .spare = m.temporaries};
    for (int c = 0; c < 4; c++)
        m.registers[GF_IN_CHANNEL + c] = &m.in[c];
    for (int i = GF_INPUT_COUNT; i < GF_MAX_REGISTERS; i++)
        m.registers[i] = &m.temporaries[i - GF_INPUT_COUNT + 1];

    for (int y = call->out.top; y < call->out.bottom; y++) {
        fill(&m.y, gf_coordinate(axes->y, y), GF_DIV_UP(GF_MIN(width, BATCH), GROUP));
        for (int x = 0; x < width; x += BATCH)
            make_batch(&m, call, x, y, GF_MIN(BATCH, width - x));
    }
}
