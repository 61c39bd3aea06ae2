#include "tools/command.h"
#include "tools/json.h"
#include "tools/text.h"

/* `problem` is NULL for a device that works, and `out` for text. */
static void print_device(const char *name, const char *model, const char *problem, json *out)
{
    if (!out) {
        printf("%-7s %s%s\n", name, problem ? "unavailable: " : "", problem ? problem : model);
        return;
    }
    json_object(out, NULL);
    json_string(out, "device", name);
    json_bool(out, "available", !problem);
    json_string(out, problem ? "error" : "model", problem ? problem : model);
    json_end_object(out);
}

static void print_choice(gf_context *context, gf_choice choice, const char *name, json *out)
{
    gf_error err;
    gf_device *device = gf_open_choice(context, choice, &err);
    print_device(name, device ? device->model : NULL, device ? NULL : err.text, out);
    gf_device_close(device);
}

static void print_devices(gf_context *context, json *out)
{
    print_choice(context, (gf_choice){.kind = GF_REF}, "ref", out);
    print_choice(context, (gf_choice){.kind = GF_CPU}, "cpu", out);
    gf_error err;
    const int gpus = context->count_gpus(&err);
    if (gpus == 0)
        print_device("cuda", NULL, err.text, out);
    for (int i = 0; i < gpus; i++) {
        char name[24];
        snprintf(name, sizeof name, "cuda:%d", i);
        print_choice(context, (gf_choice){.kind = GF_CUDA, .gpu = i}, name, out);
    }
}

static int devices(invocation *call, gf_error *err)
{
    gf_context context;
    const bool ok = open_context(call->groups, &context, err);
    if (ok && wants_json(call)) {
        json out = {.file = stdout};
        json_object(&out, NULL);
        json_array(&out, "devices");
        print_devices(&context, &out);
        json_end_array(&out);
        json_integer(&out, "threads", gf_pool_threads(context.pool));
        json_end_object(&out);
    } else if (ok) {
        print_devices(&context, NULL);
        printf("threads %d\n", gf_pool_threads(context.pool));
    }
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command devices_command = {
    .name = "devices",
    .arguments = "",
    .summary = "List the devices that can run operations",
    .details = "Also says why there is no GPU, if there is none, and how many threads are used.",
    .example = "devices --json",
    .groups = 1 << REPORTING | 1 << THREADING,
    .run = devices,
};
