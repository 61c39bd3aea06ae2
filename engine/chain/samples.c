#include "engine/chain/samples.h"

#include "engine/chain/mapping.h"
#include "io/contents.h"
#include "io/format.h"

/* Few programs read halves from TIFF, and whole numbers cannot hold a result from 0 to 1. */
static gf_sample_type choose_type(const gf_file_info *info, const gf_plan *plan,
                                  const gf_format *format)
{
    const gf_sample_type type = info->sample_type;
    const bool widened = type == GF_SAMPLES_FLOAT16 ? strcmp(info->format, format->name) != 0
                                                    : type != GF_SAMPLES_FLOAT64 && plan->fractions;
    return widened || plan->chose_depth ? GF_SAMPLES_AS_HELD : type;
}

static bool can_stay_premultiplied(const gf_plan *plan, const gf_format *format)
{
    return (strcmp(format->name, "exr") == 0 || strcmp(format->name, "npy") == 0) &&
           gf_plan_mapping(plan).exact;
}

/* An array says nothing of its alpha, so floats pass between it and OpenEXR as they stand. */
static gf_alpha_kind settle_alpha(gf_reader *reader, const gf_plan *plan, const gf_format *format,
                                  bool unread)
{
    const gf_file_info *info = gf_reader_info(reader);
    if (strcmp(info->format, "npy") == 0 && info->shape.depth == GF_F32)
        return GF_ALPHA_PREMULTIPLIED;
    if (unread && can_stay_premultiplied(plan, format))
        gf_reader_keep_premultiplied(reader);
    return info->alpha;
}

void gf_choose_sample_storage(gf_reader *reader, bool unread, const gf_plan *plan,
                              const gf_format *format, gf_write_options *options)
{
    const gf_file_info *info = gf_reader_info(reader);
    options->sample_type = choose_type(info, plan, format);
    options->alpha = settle_alpha(reader, plan, format, unread);
    options->chromaticities = info->chromaticities;
}

static bool ends_in(const gf_chain *chain, const char *name)
{
    int count = chain ? chain->count : 0;
    while (count > 0 && chain->operations[count - 1].path) /* a tee changes nothing */
        count--;
    return count > 0 && strcmp(chain->operations[count - 1].op->name, name) == 0;
}

gf_packing gf_choose_packing(const gf_file_info *input, const gf_chain *chain, const gf_plan *plan)
{
    if (ends_in(chain, "threshold") && plan->shape.layout == GF_GRAY)
        return plan->shape.depth == GF_U8 ? GF_BILEVEL : GF_FEWEST_BITS;
    if (ends_in(chain, "quantize"))
        return GF_FEWEST_BITS;
    const bool chose_form = ends_in(chain, "convert") && (plan->chose_layout || plan->chose_depth);
    if (!input || input->indexed || chose_form)
        return GF_UNPACKED;
    if (input->bilevel && !input->converted && gf_plan_only_moves(plan) && !plan->added.present)
        return GF_BILEVEL;
    return input->bilevel || input->palette.count > 0 ? GF_FEWEST_BITS : GF_UNPACKED;
}

bool gf_keeps_palette(const gf_file_info *info, const gf_plan *plan, const gf_format *format,
                      const gf_write_options *options)
{
    const gf_part_set stores = gf_storable_parts(format, options);
    return info->palette.count > 0 && gf_plan_only_moves(plan) && !info->indexed &&
           !plan->chose_layout && !plan->chose_depth && gf_has_part(stores, GF_PART_PALETTE) &&
           (!info->metadata.icc.size || (gf_has_part(stores, GF_PART_PROFILE) &&
                                         info->metadata.origin != GF_PROFILE_TONE_MAPS)) &&
           (!gf_has_alpha(info->shape.layout) || gf_has_part(stores, GF_PART_ALPHA)) &&
           (info->shape.depth == GF_U8 || gf_has_part(stores, GF_PART_DEPTH));
}

bool gf_wants_stored_samples(const gf_file_info *info, const gf_plan *plan, const gf_format *format,
                             const gf_write_options *options)
{
    return gf_keeps_palette(info, plan, format, options) ||
           (info->linear && gf_has_alpha(info->shape.layout) &&
            can_stay_premultiplied(plan, format));
}

bool gf_extend_palette(gf_palette *copy, const gf_palette *palette, gf_added_color *added)
{
    *copy = *palette;
    if (!added->present)
        return true;
    int index = 0;
    while (index < copy->count &&
           (added->rgba[3] ? memcmp(copy->rgba[index], added->rgba, sizeof added->rgba) != 0
                           : copy->rgba[index][3] > 0))
        index++;
    if (index == GF_PALETTE_MAX)
        return false;
    if (index == copy->count)
        memcpy(copy->rgba[copy->count++], added->rgba, sizeof added->rgba);
    added->indexed = true;
    added->index = (uint8_t)index;
    return true;
}
