#include "engine/exec/schedule.h"

#include <stdio.h>

#include "device/budget.h"
#include "device/shares.h"
#include "engine/exec/bands.h"
#include "filters/tile.h"

enum {
    MAX_CODEC_BYTES = 256 << 20, /* a GPU's codecs take whole images; larger ones go in bands */
    SMALL_OVERLAP = 32,          /* rows that are never worth holding an image for */
};

/* The source, or a stage's output. */
typedef struct image {
    int stage;
    gf_location location;
    gf_shape shape;
    size_t bytes; /* of GF_IMAGES_SHARE, which are free again once it has been read */
} image;

typedef struct scheduler {
    const gf_context *context;
    const gf_device *device;
    gf_location near; /* where the device's kernels can read */
    size_t tapped;    /* the bytes of an image that waits while a tap's stages run */
    gf_buffer stages;
    bool ok;
    gf_error *err;
} scheduler;

static size_t bytes_of(gf_shape shape)
{
    return gf_stride(shape) * shape.height;
}

bool gf_worth_decoding_on_gpu(const gf_context *context, const gf_reader *reader)
{
    return gf_reader_gpu_samples(reader) > 8 * context->least_offload_bytes &&
           gf_reader_gpu_slowdown(reader) == 0 &&
           bytes_of(gf_reader_info(reader)->shape) <= MAX_CODEC_BYTES;
}

bool gf_worth_encoding_on_gpu(const gf_context *context, gf_shape shape)
{
    return gf_row_bytes(shape) * shape.height >= context->least_offload_bytes &&
           bytes_of(shape) <= MAX_CODEC_BYTES;
}

static bool has_room_for_codecs(const gf_device *device, const gf_plan *plan)
{
    size_t largest = bytes_of(plan->shape);
    for (int i = 0; i < plan->count; i++)
        largest = GF_MAX(largest, bytes_of(plan->steps[i].in));
    return device->remote && largest <= gf_share_of(device, GF_ENCODED_SHARE);
}

/* A PNG's bytes depend on its encoder, so that choice rests on nothing that varies. */
bool gf_schedule_encodes(const gf_context *context, const gf_device *device, const gf_plan *plan,
                         const gf_writer *writer)
{
    return has_room_for_codecs(device, plan) && gf_writer_suits_devices(writer) &&
           gf_worth_encoding_on_gpu(context, plan->shape);
}

static int stage_count(const scheduler *s)
{
    return (int)(s->stages.size / sizeof(gf_stage));
}

static image add(scheduler *s, gf_stage stage, image in, gf_location to)
{
    stage.input = in.stage;
    stage.shape = stage.count ? stage.steps[stage.count - 1].out : in.shape;
    stage.to = to;
    s->ok = s->ok && gf_buffer_append(&s->stages, &stage, sizeof stage, s->err);
    const bool counts = to == GF_IN_DEVICE && stage.kind != GF_DECODE;
    return (image){stage_count(s) - 1, to, stage.shape,
                   counts ? gf_footprint(bytes_of(stage.shape)) : 0};
}

static image copy(scheduler *s, image in, gf_location to)
{
    const bool on_cpu = s->device->remote && in.location != GF_IN_DEVICE && to != GF_IN_DEVICE;
    return add(s, (gf_stage){GF_BANDS, .on_cpu = on_cpu}, in, to);
}

static image bring(scheduler *s, image in, gf_location to)
{
    return in.location == to ? in : copy(s, in, to);
}

/* Whether the steps can be one stage on the device, beside `more` bytes of images. */
static bool fits(const scheduler *s, const gf_step *steps, int count, image in, size_t more)
{
    if (!s->device->budget)
        return true;
    size_t images = s->tapped + in.bytes + more;
    for (int i = 0; i < count; i++)
        images += gf_footprint(steps[i].table_size) + gf_footprint(bytes_of(steps[i].with_shape));
    const bool whole = count > 0 && steps->kernels->run_whole;
    if (whole)
        images += gf_footprint(bytes_of(steps->out)) +
                  gf_footprint(gf_step_scratch(steps, s->device->tier, steps->out.height));
    const gf_source source = {.image.shape = in.shape, .on_device = in.location == GF_IN_DEVICE};
    const gf_pass pass = {NULL, (gf_device *)s->device, source, .steps = steps, .count = count};
    return images <= gf_share_of(s->device, GF_IMAGES_SHARE) &&
           (whole || gf_band_bytes(&pass, 1) <= gf_share_of(s->device, GF_WINDOW_SHARE));
}

static bool fits_uploaded(const scheduler *s, const gf_step *steps, int count, gf_shape shape)
{
    const image uploaded = {0, GF_IN_DEVICE, shape, gf_footprint(bytes_of(shape))};
    return fits(s, steps, GF_MIN(count, 1), uploaded, 0);
}

/* An overlap that dwarfs a thread's share of the rows would be made again by every thread. */
static bool wants_whole_input(const scheduler *s, const gf_step *step)
{
    const int share = step->in.height / gf_pool_threads(s->context->pool);
    return step->whole_input || step->adapt ||
           (2 * step->halo > SMALL_OVERLAP && step->band_rows > share);
}

/* Expensive fields vary in cost by row, and a writer's strips are too tall to share that fairly.
 * So the field is finished first, unless it is large enough to have plenty of strips. */
static bool is_expensive_field(const gf_step *step)
{
    enum { EXPENSIVE_NS = 20, LARGE_PIXELS = 64 << 20 };
    return step->in.height == 0 && step->cost > EXPENSIVE_NS &&
           (int64_t)step->out.width * step->out.height <= LARGE_PIXELS;
}

/* How many of the steps should share a pass. Overlaps add up, as bands.c explains. */
static int pass_length(const scheduler *s, const gf_step *steps, int most)
{
    const int threads = gf_pool_threads(s->context->pool);
    if (steps->kernels->run_whole || is_expensive_field(steps))
        return 1;
    int count = 1;
    for (double rows = 0, part = 0; count < most && !wants_whole_input(s, &steps[count]); count++) {
        const double overlap = gf_step_overlap(&steps[count]);
        rows += overlap;
        part += overlap / steps[count].out.height;
        if (rows > SMALL_OVERLAP && 2 * part * threads > 1)
            break;
    }
    return count;
}

/* The longest stage that the device can run from there. It has no steps if there is none. */
static gf_stage longest_stage(const scheduler *s, gf_step *steps, int most, image in)
{
    int count = steps->whole_input && in.location != s->near ? 0 : pass_length(s, steps, most);
    while (count > 0 && !fits(s, steps, count, in, 0))
        count--;
    return (gf_stage){steps->kernels->run_whole ? GF_WHOLE : GF_BANDS, .steps = steps,
                      .count = count};
}

/* Finds the stage that starts with these steps, and brings its input to where that needs it. */
static gf_stage next_stage(scheduler *s, gf_step *steps, int most, image *in)
{
    if (in->shape.height > 0 && in->location != s->near && wants_whole_input(s, steps))
        *in = bring(s, *in, fits_uploaded(s, steps, 1, in->shape) ? s->near : GF_IN_HOST);
    gf_stage stage = longest_stage(s, steps, most, *in);
    if (stage.count == 0 && in->location == GF_IN_DEVICE) {
        *in = copy(s, *in, GF_IN_HOST);
        stage = longest_stage(s, steps, most, *in);
    }
    if (stage.count > 0)
        return stage;
    if (!gf_can_tile(steps))
        return (gf_stage){stage.kind, .on_cpu = true, .steps = steps, .count = 1};
    *in = bring(s, *in, GF_IN_HOST);
    return (gf_stage){GF_TILES, .steps = steps, .count = 1};
}

/* Where a stage leaves its output: at `goal`, if that is given and within its reach. */
static gf_location destination(const scheduler *s, const gf_stage *stage, image in,
                               const gf_location *goal)
{
    const bool on_host = stage->on_cpu || stage->kind == GF_TILES;
    if (stage->kind == GF_BANDS && goal && !(on_host && *goal == GF_IN_DEVICE))
        return *goal;
    const size_t bytes = gf_footprint(bytes_of(stage->steps[stage->count - 1].out));
    return !on_host && (stage->kind == GF_WHOLE || fits(s, stage->steps, stage->count, in, bytes))
               ? s->near
               : GF_IN_HOST;
}

static image add_steps(scheduler *s, const gf_plan *plan, int first, int end, image in,
                       const gf_location *goal)
{
    while (first < end) {
        const gf_stage stage = next_stage(s, plan->steps + first, end - first, &in);
        first += stage.count;
        in = add(s, stage, in, destination(s, &stage, in, first == end ? goal : NULL));
    }
    return in;
}

/*
 * A band is at least one of the writer's strips, of which a small image has too few for the
 * threads. Unless the work is slight, such an image is finished in memory, and then encoded.
 */
static bool has_too_few_strips(const scheduler *s, const gf_plan *plan, int first,
                               const gf_writer *writer)
{
    enum { SLIGHT_NS = 500000, SMALL_BYTES = 32 << 20 };
    const int threads = gf_pool_threads(s->context->pool);
    const int strips = GF_DIV_UP(plan->shape.height, gf_writer_strip_rows(writer));
    if (s->device->remote || threads == 1 || strips >= 2 * threads ||
        bytes_of(plan->shape) > SMALL_BYTES)
        return false;
    double ns = 0;
    for (int i = first; i < plan->count; i++) {
        const gf_step *step = &plan->steps[i];
        ns += (double)step->cost * gf_image_samples(step->out);
        if (i == 0) /* decoding takes at least a nanosecond a sample */
            ns += gf_image_samples(step->in);
    }
    return ns > SLIGHT_NS;
}

static void add_branch(scheduler *s, const gf_plan *plan, int first, image in, const gf_sink *sink)
{
    const bool encodes =
        sink->writer && gf_schedule_encodes(s->context, s->device, plan, sink->writer);
    const gf_location goal = encodes || sink->on_device ? s->near
                             : sink->writer             ? GF_IN_FILE
                                                        : GF_IN_HOST;
    const bool waits = goal == GF_IN_FILE && has_too_few_strips(s, plan, first, sink->writer);
    const image out = add_steps(s, plan, first, plan->count, in, waits ? NULL : &goal);
    if (encodes)
        add(s, (gf_stage){.kind = GF_ENCODE}, bring(s, out, goal), GF_IN_FILE);
    else if (first >= plan->count || out.location != goal)
        copy(s, out, goal);
    if (s->stages.data)
        ((gf_stage *)s->stages.data)[stage_count(s) - 1].sink = sink;
}

/* The image waits whole, and on the device if that leaves room for the tap's first step. */
static image add_tap(scheduler *s, const gf_tap *tap, image in)
{
    if (in.location != s->near)
        in = bring(s, in,
                   fits_uploaded(s, tap->plan->steps, tap->plan->count, in.shape) ? s->near
                                                                                  : GF_IN_HOST);
    s->tapped = in.bytes;
    add_branch(s, tap->plan, 0, (image){in.stage, in.location, in.shape, 0}, &tap->sink);
    s->tapped = 0;
    return in;
}

static image add_source(scheduler *s, const gf_task *task, bool may_decode)
{
    const gf_source *source = &task->source;
    const gf_location location = source->reader      ? GF_IN_FILE
                                 : source->on_device ? s->near
                                                     : GF_IN_HOST;
    const image in = {GF_FROM_SOURCE, location, gf_source_shape(source), 0};
    const bool decodes = may_decode && source->reader &&
                         has_room_for_codecs(s->device, task->plan) &&
                         bytes_of(in.shape) <= gf_share_of(s->device, GF_DECODED_SHARE) &&
                         gf_worth_decoding_on_gpu(s->context, source->reader);
    return decodes ? add(s, (gf_stage){.kind = GF_DECODE}, in, GF_IN_DEVICE) : in;
}

bool gf_schedule_make(gf_schedule *schedule, const gf_context *context, const gf_device *device,
                      const gf_task *task, bool may_decode, gf_error *err)
{
    scheduler s = {context, device, device->remote ? GF_IN_DEVICE : GF_IN_HOST, .ok = true,
                   .err = err};
    image trunk = add_source(&s, task, may_decode);
    int position = 0;
    for (int i = 0; i < task->tap_count; position = task->taps[i++].position) {
        trunk = add_steps(&s, task->plan, position, task->taps[i].position, trunk, NULL);
        trunk = add_tap(&s, &task->taps[i], trunk);
    }
    const int after_taps = stage_count(&s);
    add_branch(&s, task->plan, position, trunk, &task->sink);
    *schedule = (gf_schedule){(gf_stage *)s.stages.data, stage_count(&s), after_taps};
    return s.ok;
}

bool gf_schedule_print(const gf_schedule *schedule, gf_buffer *text, gf_error *err)
{
    static const char *const kinds[] = {"decode", "bands", "tiles", "whole", "encode"};
    static const char *const locations[] = {"file", "host", "device"};
    for (int i = 0; i < schedule->count; i++) {
        const gf_stage *stage = &schedule->stages[i];
        char line[160], input[16] = "source";
        if (stage->input != GF_FROM_SOURCE)
            snprintf(input, sizeof input, "%d", stage->input);
        snprintf(line, sizeof line, "%d: %s(%d)%s, %s -> %s%s, %dx%d\n", i, kinds[stage->kind],
                 stage->count, stage->on_cpu ? " on the CPU" : "", input, locations[stage->to],
                 stage->sink ? " sink" : "", stage->shape.width, stage->shape.height);
        if (!gf_buffer_append(text, line, strlen(line), err))
            return false;
    }
    return true;
}
