#include "engine/chain/tee.h"

#include "engine/chain/template.h"
#include "engine/chain/writing.h"
#include "io/writer.h"

static bool plan_nothing(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)plan, (void)values, (void)err;
    return true;
}

const gf_op gf_op_tee = {.name = "tee", .params = gf_writing_params, .plan = plan_nothing};

const gf_op *gf_find_stage(const char *name)
{
    return strcmp(name, gf_op_tee.name) == 0 ? &gf_op_tee : gf_find_op(name);
}

bool gf_check_tee(const char *text, const gf_options *options, gf_error *err)
{
    const char *format = options->values[GF_WRITE_FORMAT].text;
    if (!text || !*text)
        return gf_fail(err, "tee: it needs a PATH to write to");
    return (gf_check_writing(options, err) &&
            gf_check_template(text, gf_fields_of_path("").list, err) &&
            ((!format && gf_template_has(text, "ext")) || gf_output_format(text, format, err))) ||
           gf_fail_in(err, "tee");
}

bool gf_tee_path(const char *text, const char *input, gf_path *path, gf_error *err)
{
    return gf_fill_template(path->text, PATH_MAX, text, gf_fields_of_path(input).list, err) ||
           gf_fail_in(err, "tee: %s", text);
}
