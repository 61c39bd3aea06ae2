/* Calls every function of the C library that allocates, for tests/cli/test_library.py to starve. */
#include <stdio.h>

#include "include/gpufilter.h"

static bool load_tensor(gf_context *context, gf_bytes file, gf_failure *why)
{
    gf_tensor_item item = {.size = sizeof item, .bytes = file.data, .byte_count = file.count};
    const gf_tensor_options options = {.size = sizeof options, .shorter_side = 9};
    gf_tensor tensor = {.size = sizeof tensor, .element = GF_ELEMENT_F16, .planar = 1};
    const bool loaded = gf_tensor_load(context, &item, 1, &options, &tensor, why);
    if (loaded)
        *why = item.failure;
    gf_tensor_release(&tensor);
    return loaded && item.failure.code == 0;
}

int main(int argc, char **argv)
{
    (void)argc, (void)argv;
    const gf_context_options one_thread = {.size = sizeof one_thread, .threads = 1};
    const gf_diff_options rules = {sizeof rules, "--ssim --ignore 2x2+1+1", "out/diff.png"};
    gf_image in = {.size = sizeof in}, out = in, shape = in;
    gf_difference found = {.size = sizeof found};
    gf_bytes file = {0};
    const gf_save_options as_jpeg = {.size = sizeof as_jpeg, .format = "jpeg"};
    gf_image decoded = in;
    gf_failure why;

    gf_context *context = gf_context_create(&one_thread, &why);
    gf_chain *chain = context ? gf_chain_create(context, "box | mix --with in.png", &why) : NULL;
    const bool ok = chain && gf_image_load(context, "in.png", &in, NULL, &why) &&
                    gf_chain_describe(chain, &in, &shape, &why) &&
                    gf_chain_run(chain, &in, &out, &why) && gf_chain_run(chain, &out, &out, &why) &&
                    gf_image_save(context, "out/result.png", &out, NULL, &why) &&
                    gf_image_compare(context, &in, &out, &rules, &found, &why) &&
                    gf_image_encode(context, &in, &as_jpeg, &file, &why) &&
                    gf_image_decode(context, file.data, file.count, &decoded, NULL, &why) &&
                    load_tensor(context, file, &why);
    if (!ok)
        fprintf(stderr, "gpufilter: %s\n",
                why.code == GF_FAILED_MEMORY ? why.message : "the failure has another code");
    gf_bytes_release(&file);
    gf_image_release(&decoded);
    gf_image_release(&out);
    gf_image_release(&in);
    gf_chain_destroy(chain);
    gf_context_destroy(context);
    return ok ? 0 : 2;
}
