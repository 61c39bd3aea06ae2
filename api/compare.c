#include "workflows/compare/compare.h"

#include "api/boundary.h"
#include "api/call.h"
#include "api/image.h"
#include "engine/chain/arguments.h"
#include "engine/exec/render.h"

/* The rules point into `words`, which the caller frees even after an error. */
static bool parse_rules(const char *text, gf_words *words, gf_compare_options *rules, gf_error *err)
{
    gf_options given;
    gf_options_init(&given, gf_compare_params);
    if (!gf_split_words(words, text, err))
        return false;
    for (int i = 0; i < words->count; i++)
        if (!words->list[i])
            return gf_fail(err, "unexpected '|' among the rules");
    const int others =
        gf_parse_arguments(words->list, words->count, (gf_options *[]){&given, NULL}, err);
    if (others > 0)
        return gf_fail(err, "unexpected '%.100s' among the rules", words->list[0]);
    return others == 0 && gf_compare_check_unused(&given, err) &&
           gf_compare_configure(&given, rules, err);
}

/* Regions are found and pictures drawn on the host. Close the staged even after an error. */
static bool bring_to_host(gf_staged_input *staged, gf_library *library, const char *name,
                          const gf_image *image, gf_error *err)
{
    gf_user_image in;
    if (!gf_user_image_check(&in, name, image, GF_INPUT, library, err) ||
        !gf_staged_input_open(staged, library, &in, false, err))
        return false;
    if (!staged->source.on_device)
        return true;
    gf_staged_input remote = *staged;
    *staged = (gf_staged_input){.owner = library->context.cpu};
    gf_plan plan = gf_plan_start(in.view.shape);
    const bool ok = gf_render_image(&library->context, gf_session_device(&library->session), &plan,
                                    remote.source, &staged->source.image, &(gf_times){0}, err);
    gf_staged_input_close(&remote);
    return ok;
}

static void report(const gf_comparison *found, gf_difference *result)
{
    gf_difference all = {.same = found->same,
                         .compared_pixels = found->compared_pixels,
                         .diff_pixels = found->diff_pixels,
                         .max_delta = found->max_delta,
                         .psnr = found->psnr,
                         .ssim = found->ssim,
                         .region_count = found->region_count};
    _Static_assert(GF_COUNT(all.regions) >= GF_MAX_CHANGES, "the public array cannot grow");
    for (int i = 0; i < found->region_count; i++) {
        const gf_area area = found->regions[i].area;
        all.regions[i].x = area.x;
        all.regions[i].y = area.y;
        all.regions[i].width = area.width;
        all.regions[i].height = area.height;
    }
    gf_write_struct(result, &all, sizeof all);
}

/* `job` says what is compared. */
static bool compare(gf_api_call *call, gf_compare_job job, const gf_diff_options *given,
                    gf_difference *result)
{
    gf_error *err = &call->err;
    gf_diff_options options;
    if (!gf_require(result, err) ||
        !gf_check_struct(result, GF_FIRST_SIZE(gf_difference, regions), "gf_difference", err) ||
        !GF_READ_STRUCT(gf_diff_options, picture, &options, given, err))
        return false;
    gf_words words = {0};
    gf_compare_options rules;
    gf_comparison found;
    const gf_job defaults = gf_library_job(call->library, NULL);
    job.options = &rules;
    job.reading = defaults.reading;
    job.picture = options.picture;
    job.writing = defaults.writing;
    job.session = defaults.session;
    call->working = parse_rules(options.rules ? options.rules : "", &words, &rules, err);
    const bool ok = call->working && gf_compare_files(&call->context, &job, &found, err);
    if (ok)
        report(&found, result);
    gf_words_free(&words);
    return ok;
}

bool gf_image_compare(gf_context *context, const gf_image *a, const gf_image *b,
                      const gf_diff_options *options, gf_difference *result, gf_failure *why)
{
    gf_api_call call;
    gf_staged_input first = {0}, second = {0};
    const gf_compare_job job = {.a = "image a",
                                .b = "image b",
                                .images = {&first.source.image, &second.source.image},
                                .overwrite = true};
    const bool ok = gf_api_begin(&call, context) &&
                    bring_to_host(&first, call.library, job.a, a, &call.err) &&
                    bring_to_host(&second, call.library, job.b, b, &call.err) &&
                    compare(&call, job, options, result);
    gf_staged_input_close(&second);
    gf_staged_input_close(&first);
    return gf_api_end(&call, ok, why);
}

bool gf_file_compare(gf_context *context, const char *a, const char *b,
                     const gf_diff_options *options, gf_difference *result, gf_failure *why)
{
    gf_api_call call;
    const bool ok = gf_api_begin(&call, context) && gf_require(a, &call.err) &&
                    gf_require(b, &call.err) &&
                    compare(&call, (gf_compare_job){.a = a, .b = b}, options, result);
    return gf_api_end(&call, ok, why);
}
