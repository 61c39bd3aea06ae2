#include "core/memory.h"
#include "filters/point/point.h"

static bool can_join(const gf_step *first, const gf_step *second)
{
    if (first->kernels != &gf_point_kernels || second->kernels != &gf_point_kernels ||
        second->adapt || second->check)
        return false;
    const gf_program *head = first->args, *tail = second->args;
    return head->length + tail->length <= GF_MAX_INSTRUCTIONS;
}

/* Turns two lookups in a row into one, by sending the first's table through the second's. */
static bool compose(gf_step *first, const gf_step *second)
{
    const gf_program *head = first->args, *tail = second->args;
    if (first->adapt || head->length == 0 || tail->length != 1)
        return false;
    const gf_instruction *before = &head->code[head->length - 1], *after = tail->code;
    if (!gf_has_one_table(before) || !gf_has_one_table(after) || after->depth == GF_F32)
        return false;
    uint8_t *table = (uint8_t *)first->table + before->arg[0];
    const uint8_t *next = (uint8_t *)second->table + after->arg[0];
    for (int i = 0; i < gf_bin_count(after->depth); i++)
        gf_store(table, i, after->depth,
                 gf_look_up(gf_load(table, i, after->depth), next, after->depth));
    return true;
}

static bool append(gf_step *first, const gf_step *second, gf_error *err)
{
    const size_t base = first->table_size;
    gf_buffer tables = {first->table, base, base};
    if (!gf_buffer_append(&tables, second->table, second->table_size, err))
        return false;
    first->table = tables.data;
    first->table_size = tables.size;

    gf_program *head = first->args;
    const gf_program *tail = second->args;
    for (int i = 0; i < tail->length; i++) {
        gf_instruction op = tail->code[i];
        for (int c = 0; op.opcode == GF_OP_LOOKUP && c < 3; c++)
            op.arg[c] += base;
        head->code[head->length++] = op;
    }
    first->cost += second->cost;
    return true;
}

bool gf_plan_fuse(gf_plan *plan, gf_error *err)
{
    for (int i = plan->sealed + 1; i < plan->count;) {
        gf_step *first = &plan->steps[i - 1], *second = first + 1;
        if (!can_join(first, second)) {
            i++;
            continue;
        }
        if (!compose(first, second) && !append(first, second, err))
            return false;
        first->out = second->out;
        gf_plan_remove(plan, i);
    }
    return true;
}
