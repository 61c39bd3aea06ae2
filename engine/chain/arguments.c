#include "engine/chain/arguments.h"

#include <stdio.h>
#include <string.h>

#include "core/suggest.h"

bool gf_is_option(const char *word)
{
    return strncmp(word, "--", 2) == 0 && word[2];
}

const char *gf_short_option(const char *word)
{
    static const char *const names[][2] = {
        {"-v", "verbose"}, {"-h", "help"}, {"-0", "null"}, {"-o", "output"}};
    for (int i = 0; i < GF_COUNT(names); i++)
        if (strcmp(word, names[i][0]) == 0)
            return names[i][1];
    return NULL;
}

static const gf_param *find_param(const char *name, gf_options *const *tables, gf_error *err)
{
    gf_suggestion suggestion = {.word = name};
    for (; *tables; tables++) {
        for (const gf_param *param = (*tables)->params; param->name; param++) {
            if (strcmp(param->name, name) == 0)
                return param;
            gf_suggestion_offer(&suggestion, param->name);
        }
    }
    gf_error_unknown(err, "option", "--", &suggestion);
    return NULL;
}

/* Takes the option at words[*at], and its value. */
static bool take_option(char **words, int count, int *at, gf_options *const *tables, gf_error *err)
{
    const char *word = words[*at], *equals = strchr(word, '=');
    char name[64];
    if (gf_is_option(word))
        snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    else
        snprintf(name, sizeof name, "%s", gf_short_option(word));
    const gf_param *param = find_param(name, tables, err);
    if (!param)
        return false;

    const bool flag = param->type == GF_PARAM_FLAG;
    if (flag && equals)
        return gf_fail(err, "--%s takes no value", name);
    if (!flag && !equals && *at + 1 == count)
        return gf_fail(err, "--%s needs a value", name);
    const char *value = flag ? "" : equals ? equals + 1 : words[++*at];

    for (; *tables; tables++) {
        const int index = gf_options_find(*tables, name);
        if (index >= 0 && !gf_options_set(*tables, index, value, err))
            return false;
    }
    return true;
}

int gf_parse_arguments(char **words, int count, gf_options *const *tables, gf_error *err)
{
    int arguments = 0;
    bool ended = false;
    for (int i = 0; i < count; i++) {
        if (!ended && strcmp(words[i], "--") == 0)
            ended = true;
        else if (ended || !(gf_short_option(words[i]) || gf_is_option(words[i])))
            words[arguments++] = words[i];
        else if (!take_option(words, count, &i, tables, err))
            return -1;
    }
    return arguments;
}

/* Such as 50%, -3, 64x64+0+0 or x200. */
static bool looks_numeric(const char *word)
{
    return strpbrk(word, "0123456789") && !word[strspn(word, "0123456789+-.,:%x")];
}

static bool suits(const gf_param *param, const char *word)
{
    if (param->type == GF_PARAM_FLAG || param->type == GF_PARAM_IMAGE)
        return false;
    if (param->type == GF_PARAM_TEXT)
        return looks_numeric(word);
    gf_options trial;
    gf_options_init(&trial, (const gf_param[]){*param, {0}});
    return gf_options_set(&trial, 0, word, &(gf_error){0});
}

const gf_param *gf_param_for_value(const gf_options *options, const char *word)
{
    for (int i = 0; options->params[i].name; i++)
        if (!options->values[i].given && suits(&options->params[i], word))
            return &options->params[i];
    return NULL;
}

bool gf_blame_options(const char *name, gf_error *err)
{
    static const char advice[] = "see 'gpufilter help'";
    char *end = err->text + GF_MAX(strlen(err->text), strlen(advice)) - strlen(advice);
    if (strcmp(end, advice) == 0)
        snprintf(end, err->text + sizeof err->text - end, "see 'gpufilter help %s'", name);
    return gf_fail_in(err, "%s", name);
}
