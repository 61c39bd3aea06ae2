#include "workflows/verify/verify.h"

#include <inttypes.h>

#include "tools/command.h"
#include "tools/json.h"
#include "tools/text.h"

typedef struct tally {
    json *out; /* NULL for text */
    bool same;
    int devices;
} tally;

static void print_line(const gf_device_result *v, bool first)
{
    printf("%-7s %9.2f ms (kernels %9.2f)  ", v->device->name, v->seconds * 1000,
           v->times.kernels * 1000);
    if (v->differing)
        printf("DIFFERENT in %" PRId64 " samples, first at %d,%d", v->differing, v->x, v->y);
    else
        printf("%-10s", first ? "reference" : "same bytes");
    printf("  %s\n", v->device->model);
}

static void print_object(json *out, const gf_device_result *v, bool first)
{
    if (first) {
        json_object(out, NULL);
        json_array(out, "devices");
    }
    json_object(out, NULL);
    json_string(out, "device", v->device->name);
    json_string(out, "model", v->device->model);
    json_number(out, "ms", v->seconds * 1000, 6);
    json_number(out, "kernel_ms", v->times.kernels * 1000, 6);
    json_bool(out, "same", v->differing == 0);
    json_integer(out, "diff_samples", v->differing);
    json_end_object(out);
}

static void take_verdict(void *arg, const gf_device_result *outcome)
{
    tally *t = arg;
    const bool first = t->devices++ == 0;
    if (t->out)
        print_object(t->out, outcome, first);
    else
        print_line(outcome, first);
    t->same &= outcome->differing == 0;
}

static int verify(invocation *call, gf_error *err)
{
    json out = {.file = stdout};
    tally t = {.out = wants_json(call) ? &out : NULL, .same = true};
    gf_chain chain;
    gf_context context = {0};
    bool ok = take_chain(call, &chain, 1, err) && open_context(call->groups, &context, err);
    if (ok) {
        const gf_input_options options = input_options(call->groups, gf_pool_threads(context.pool));
        ok = gf_verify(&context, &chain, call->count == 2 ? call->arguments[1] : NULL, &options,
                       take_verdict, &t, err);
    }
    if (t.out && t.devices > 0) {
        json_end_array(&out);
        json_bool(&out, "same", ok && t.same);
        json_end_object(&out);
    }
    gf_context_close(&context);
    gf_chain_free(&chain);
    return !ok ? EXIT_ERROR : t.same ? EXIT_DONE : EXIT_DIFFERENT;
}

const command verify_command = {
    .name = "verify",
    .arguments = "CHAIN IN",
    .summary = "Run a chain on every device and compare the bytes",
    .details =
        "Prints each device's time from memory to memory, the time in its kernels over all "
        "threads, and whether its result is the reference's. The status is 1 if any differs. "
        "IN is left out if the chain starts with field.",
    .example = "verify 'box --radius 9 | sobel' in.png",
    .groups = 1 << REPORTING | 1 << THREADING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = 2,
    .run = verify,
};
