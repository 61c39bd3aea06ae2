#include "tools/command.h"
#include "tools/text.h"

/* `problem` is NULL for a device that works. */
static void print_device(const char *name, const char *model, const char *problem, bool json,
                         bool first)
{
    if (!json) {
        printf("%-7s %s%s\n", name, problem ? "unavailable: " : "", problem ? problem : model);
        return;
    }
    printf("%s{\"device\": \"%s\", \"available\": %s, \"%s\": ", first ? "" : ", ", name,
           problem ? "false" : "true", problem ? "error" : "model");
    print_json(problem ? problem : model);
    putchar('}');
}

static void print_choice(gf_context *context, gf_choice choice, const char *name, bool json)
{
    gf_error err;
    gf_device *device = gf_open_choice(context, choice, &err);
    print_device(name, device ? device->model : NULL, device ? NULL : err.text, json,
                 choice.kind == GF_REF);
    gf_device_close(device);
}

static void print_devices(gf_context *context, bool json)
{
    print_choice(context, (gf_choice){.kind = GF_REF}, "ref", json);
    print_choice(context, (gf_choice){.kind = GF_CPU}, "cpu", json);
    gf_error err;
    const int gpus = context->count_gpus(&err);
    if (gpus == 0)
        print_device("cuda", NULL, err.text, json, false);
    for (int i = 0; i < gpus; i++) {
        char name[24];
        snprintf(name, sizeof name, "cuda:%d", i);
        print_choice(context, (gf_choice){.kind = GF_CUDA, .gpu = i}, name, json);
    }
}

static int devices(invocation *call, gf_error *err)
{
    const bool json = wants_json(call);
    gf_context context;
    const bool ok = open_context(call->groups, &context, err);
    if (ok) {
        printf("%s", json ? "{\"devices\": [" : "");
        print_devices(&context, json);
        printf(json ? "], \"threads\": %d}\n" : "threads %d\n", gf_pool_threads(context.pool));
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
