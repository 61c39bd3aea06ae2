#include "tools/topic.h"

#include <stdio.h>

static void describe_operation(topic *t, const gf_op *op)
{
    const int second = gf_second_input_param(op);
    if (op->generates)
        snprintf(t->arguments, sizeof t->arguments, "%s OUT", op->params[0].placeholder);
    else if (second >= 0)
        snprintf(t->arguments, sizeof t->arguments, "IN [%s] OUT", op->params[second].placeholder);
    snprintf(t->example, sizeof t->example, "%s %s%s%s%sout.png", op->name, op->examples[0],
             *op->examples[0] ? " " : "", op->generates ? "" : "in.png ",
             second >= 0 && op->params[second].required ? "other.png " : "");
}

topic topic_of(const command *what, const gf_op *op)
{
    topic t = {.name = op ? op->name : what->name,
               .summary = op ? op->summary : what->summary,
               .details = op ? op->details : what->details,
               .op = op,
               .in_chains = op || what->is_stage,
               .groups = what->groups | (what->is_stage ? 0 : 1u << GENERAL)};
    snprintf(t.arguments, sizeof t.arguments, "%s", what->arguments);
    if (op)
        describe_operation(&t, op);
    else
        snprintf(t.example, sizeof t.example, "%s", what->example);
    if (what->is_stage)
        snprintf(t.usage, sizeof t.usage, "run '... | %s [OPTIONS] %s | ...' IN OUT", t.name,
                 t.arguments);
    else
        snprintf(t.usage, sizeof t.usage, "%s [OPTIONS]%s%s", t.name, *t.arguments ? " " : "",
                 t.arguments);
    return t;
}

bool topic_at(int index, topic *found)
{
    int operations = 0;
    while (gf_ops[operations])
        operations++;
    if (index < operations)
        *found = topic_of(&operation_command, gf_ops[index]);
    else if (commands[index - operations])
        *found = topic_of(commands[index - operations], NULL);
    else
        return false;
    return true;
}

static int append(option_list *list, int count, const gf_param *params)
{
    for (; params->name; params++)
        list->items[count++] = params;
    return count;
}

option_list list_options(const gf_op *op, unsigned groups)
{
    option_list list = {0};
    int count = op && op->params ? append(&list, 0, op->params + op->generates) : 0;
    for (int g = GENERAL + 1; g < GROUP_COUNT; g++)
        if (groups & 1u << g)
            count = append(&list, count, group_params[g]);
    if (groups & 1u << GENERAL)
        append(&list, count, group_params[GENERAL]);
    return list;
}

const char *placeholder_of(const gf_param *param)
{
    return param->type == GF_PARAM_FLAG ? "" : param->placeholder ? param->placeholder : "NAME";
}

void explain_option(const gf_param *param, char *text, size_t size)
{
    char allowed[256];
    gf_param_describe(param, allowed, sizeof allowed);
    int used = snprintf(text, size, "%s", param->help);
    if (param->type != GF_PARAM_FLAG && param->type != GF_PARAM_TEXT &&
        param->type != GF_PARAM_IMAGE)
        used += snprintf(text + used, size - used, " Takes %s.", allowed);
    if (param->fallback)
        snprintf(text + used, size - used, " Default: %s.", param->fallback);
    else if (param->required)
        snprintf(text + used, size - used, " Required.");
}
