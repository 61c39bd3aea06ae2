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

int gf_count_tees(const gf_chain *chain)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += chain->operations[i].op == &gf_op_tee;
    return count;
}

const gf_operation *gf_nth_tee(const gf_chain *chain, int number)
{
    const gf_operation *operation = chain->operations;
    while (operation->op != &gf_op_tee || number-- > 0)
        operation++;
    return operation;
}

bool gf_check_tee(const gf_operation *tee, gf_error *err)
{
    const char *format = tee->options.values[GF_WRITE_FORMAT].text;
    if (!tee->path || !*tee->path)
        return gf_fail(err, "tee: it needs a PATH to write to");
    return (gf_check_writing(&tee->options, err) &&
            gf_check_template(tee->path, gf_fields_of_path("").list, err) &&
            ((!format && gf_template_has(tee->path, "ext")) ||
             gf_output_format(tee->path, format, err))) ||
           gf_fail_in(err, "tee");
}

bool gf_tee_path(const gf_operation *tee, const char *input, gf_path *path, gf_error *err)
{
    return gf_fill_template(path->text, PATH_MAX, tee->path, gf_fields_of_path(input).list, err) ||
           gf_fail_in(err, "tee: %s", tee->path);
}
