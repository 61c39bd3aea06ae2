#include "workflows/regress/settings.h"

#include <stdio.h>
#include <string.h>

#include "core/memory.h"
#include "core/suggest.h"
#include "io/fs/paths.h"
#include "workflows/regress/glob_index.h"
#include "workflows/regress/json.h"

enum { VERSION = 1 }; /* the newest that is understood; older files must open for good */

/* Options to lay over others. */
typedef struct layer {
    gf_options options;
    unsigned reset; /* a bit for each option that goes back to its default */
} layer;

typedef struct file_id {
    dev_t device;
    ino_t inode;
} file_id;

enum { DEFAULTS, COMMAND_LINE, FIRST_RULE };

struct gf_settings {
    const char *file;
    gf_cjson json;       /* loaded only if there is a file */
    cJSON *root, *texts; /* what the layers borrow: the file, and an array of strings made since */
    layer *layers;
    int count;
    gf_glob_index globs; /* numbered by layer */
    gf_buffer masks;     /* their file_ids, sorted */
};

static bool lay_over(gf_options *options, const layer *top, gf_error *err)
{
    gf_options fresh;
    gf_options_init(&fresh, gf_compare_params);
    const gf_options *const sources[] = {options, &top->options};
    for (int i = 0; gf_compare_params[i].name; i++) {
        for (int s = top->reset >> i & 1; s < GF_COUNT(sources); s++) {
            const char *texts[GF_MAX_REPEATS + 1];
            gf_options_list(sources[s], i, texts);
            for (const char **text = texts; *text; text++)
                if (!gf_options_set(&fresh, i, *text, err))
                    return false;
            if (sources[s]->values[i].given)
                fresh.values[i] = sources[s]->values[i];
        }
    }
    *options = fresh;
    return true;
}

bool gf_settings_for(const gf_settings *settings, const char *path, gf_compare_options *options,
                     gf_error *err)
{
    bool *applies = gf_alloc_zero(settings->count, err);
    if (!applies)
        return false;
    applies[DEFAULTS] = applies[COMMAND_LINE] = true;
    gf_glob_index_match(&settings->globs, path, applies);
    gf_options merged;
    gf_options_init(&merged, gf_compare_params);
    const bool *end = applies + settings->count;
    bool ok = true;
    for (const bool *at = applies; ok && (at = memchr(at, true, end - at)); at++)
        ok = lay_over(&merged, &settings->layers[at - applies], err);
    free(applies);
    return ok && gf_compare_configure(&merged, options, err);
}

static int by_id(const void *p, const void *q)
{
    const file_id *a = p, *b = q;
    return a->device != b->device ? (a->device > b->device ? 1 : -1)
                                  : (a->inode > b->inode) - (a->inode < b->inode);
}

bool gf_settings_use_mask(const gf_settings *settings, const struct stat *file)
{
    const file_id id = {file->st_dev, file->st_ino};
    return settings->masks.size > 0 &&
           bsearch(&id, settings->masks.data, settings->masks.size / sizeof id, sizeof id, by_id);
}

static bool note_mask(gf_settings *s, const char *path, gf_error *err)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return gf_fail_errno(err, path);
    const file_id id = {file.st_dev, file.st_ino};
    return gf_buffer_append(&s->masks, &id, sizeof id, err);
}

/* Finds what can be wrong with a layer on its own, so that no image need match it first. */
static bool check_layer(gf_settings *s, const layer *l, bool metric_is_final, gf_error *err)
{
    gf_compare_options options;
    return gf_compare_configure(&l->options, &options, err) &&
           (!metric_is_final || gf_compare_check_unused(&l->options, err)) &&
           (!options.mask || note_mask(s, options.mask, err));
}

static const cJSON *member_of(const gf_settings *s, const cJSON *object, const char *key)
{
    return s->json.cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *keep(const gf_settings *s, const char *text, gf_error *err)
{
    cJSON *copy = s->json.cJSON_CreateString(text);
    if (s->json.cJSON_AddItemToArray(s->texts, copy))
        return copy->valuestring;
    gf_error_set(err, "out of memory");
    return NULL;
}

/* A file's name is relative to the settings, wherever the command runs. */
static const char *beside_file(const gf_settings *s, const char *name, gf_error *err)
{
    gf_path directory, path;
    snprintf(directory.text, sizeof directory.text, "%.*s", (int)(gf_base_name(s->file) - s->file),
             s->file);
    return keep(s, gf_join(&path, *directory.text ? directory.text : ".", name), err);
}

/* The value as a user would type it after the option. */
static const char *text_of(const gf_settings *s, const gf_param *param, const cJSON *value,
                           gf_error *err)
{
    const bool flag = param->type == GF_PARAM_FLAG;
    const bool numeric = param->type == GF_PARAM_INTEGER || param->type == GF_PARAM_NUMBER;
    if (!(flag      ? s->json.cJSON_IsTrue(value)
          : numeric ? s->json.cJSON_IsNumber(value)
                    : s->json.cJSON_IsString(value))) {
        gf_error_set(err, "\"%s\" must be %s", param->name,
                     flag             ? "true or false"
                     : numeric        ? "a number"
                     : param->repeats ? "a string or a list of strings"
                                      : "a string");
        return NULL;
    }
    if (param->type == GF_PARAM_IMAGE && *value->valuestring)
        return beside_file(s, value->valuestring, err);
    if (!numeric)
        return flag ? "" : value->valuestring;
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value->valuedouble);
    if (strtod(digits, NULL) != value->valuedouble)
        snprintf(digits, sizeof digits, "%.17g", value->valuedouble);
    return keep(s, digits, err);
}

static bool set_option(const gf_settings *s, layer *l, int index, const cJSON *value, gf_error *err)
{
    const char *text = text_of(s, &gf_compare_params[index], value, err);
    return text && gf_options_set(&l->options, index, text, err);
}

static bool read_option(const gf_settings *s, layer *l, const cJSON *member, gf_error *err)
{
    const int index = gf_options_find(&l->options, member->string);
    if (index < 0) {
        gf_suggestion suggestion = {.word = member->string};
        for (const gf_param *param = gf_compare_params; param->name; param++)
            gf_suggestion_offer(&suggestion, param->name);
        gf_error_unknown(err, "option", "", &suggestion);
        return false;
    }
    const gf_param *param = &gf_compare_params[index];
    if (s->json.cJSON_IsNull(member) ||
        (param->type == GF_PARAM_FLAG && s->json.cJSON_IsFalse(member))) {
        l->reset |= 1u << index;
        return true;
    }
    if (!param->repeats || !s->json.cJSON_IsArray(member))
        return set_option(s, l, index, member, err);
    for (const cJSON *value = member->child; value; value = value->next)
        if (!set_option(s, l, index, value, err))
            return false;
    return true;
}

static bool read_globs(gf_settings *s, const layer *l, const cJSON *member, gf_error *err)
{
    const bool list = s->json.cJSON_IsArray(member);
    const cJSON *glob = list ? member->child : member;
    do {
        if (!s->json.cJSON_IsString(glob) || !*glob->valuestring)
            return gf_fail(err,
                           "a rule needs a \"glob\", such as \"charts/*.png\", or a list of them");
        if (!gf_glob_index_add(&s->globs, glob->valuestring, (int)(l - s->layers), err))
            return false;
    } while (list && (glob = glob->next));
    return true;
}

static bool check_object(const gf_settings *s, const cJSON *object, gf_error *err)
{
    if (!s->json.cJSON_IsObject(object))
        return gf_fail(err, "expected an object, in braces");
    /* Where there are more than this, some are unknown. */
    const cJSON *member = object->child;
    for (int i = 0; member && i <= GF_MAX_PARAMS; i++, member = member->next)
        if (member_of(s, object, member->string) != member)
            return gf_fail(err, "\"%.100s\" is given twice", member->string);
    return true;
}

static bool read_layer(gf_settings *s, layer *l, const cJSON *object, bool rule, gf_error *err)
{
    const cJSON *globs = rule ? member_of(s, object, "glob") : NULL;
    if (!check_object(s, object, err) || (rule && !read_globs(s, l, globs, err)))
        return false;
    for (const cJSON *member = object->child; member; member = member->next)
        if (member != globs && !read_option(s, l, member, err))
            return false;
    return check_layer(s, l, rule && member_of(s, object, "metric"), err);
}

static bool check_version(const gf_settings *s, gf_error *err)
{
    const double version = s->json.cJSON_GetNumberValue(member_of(s, s->root, "version"));
    if (version > VERSION)
        return gf_fail(err, "version %g needs a newer gpufilter; this one reads version %d",
                       version, VERSION);
    return version == VERSION || gf_fail(err, "it needs \"version\": %d", VERSION);
}

static bool check_outline(const gf_settings *s, gf_error *err)
{
    static const char *const keys[] = {"version", "defaults", "rules"};
    if (!check_object(s, s->root, err) || !check_version(s, err))
        return false;
    for (const cJSON *member = s->root->child; member; member = member->next) {
        gf_suggestion suggestion = {.word = member->string};
        bool known = false;
        for (int i = 0; i < GF_COUNT(keys); i++) {
            known |= strcmp(member->string, keys[i]) == 0;
            gf_suggestion_offer(&suggestion, keys[i]);
        }
        if (known)
            continue;
        if (suggestion.best)
            gf_error_unknown(err, "key", "", &suggestion);
        else
            gf_error_set(err, "unknown key '%.100s'; the keys are version, defaults and rules",
                         member->string);
        return false;
    }
    return true;
}

static bool read_layers(gf_settings *s, const cJSON *rules, gf_error *err)
{
    const cJSON *defaults = member_of(s, s->root, "defaults");
    if (!check_outline(s, err))
        return false;
    if (defaults && !read_layer(s, &s->layers[DEFAULTS], defaults, false, err))
        return gf_fail_in(err, "defaults");
    if (rules && !s->json.cJSON_IsArray(rules))
        return gf_fail(err, "\"rules\" must be a list, in brackets");
    int i = 0;
    for (const cJSON *rule = rules ? rules->child : NULL; rule; rule = rule->next, i++)
        if (!read_layer(s, &s->layers[FIRST_RULE + i], rule, true, err))
            return gf_fail_in(err, "rule %d", i + 1);
    return true;
}

static bool read_file(gf_settings *s, gf_error *err)
{
    if (!gf_cjson_load(&s->json, err))
        return gf_fail_in(err, "%s", s->file);
    return (s->root = gf_read_json(&s->json, s->file, err)) &&
           ((s->texts = s->json.cJSON_CreateArray()) || gf_fail(err, "out of memory"));
}

static bool fill(gf_settings *s, const gf_options *given, gf_error *err)
{
    if (s->file && !read_file(s, err))
        return false;
    const cJSON *rules = s->file ? member_of(s, s->root, "rules") : NULL;
    const int count = FIRST_RULE + (rules ? s->json.cJSON_GetArraySize(rules) : 0);
    if (!(s->layers = gf_alloc_zero(count * sizeof *s->layers, err)))
        return false;
    for (; s->count < count; s->count++)
        gf_options_init(&s->layers[s->count].options, gf_compare_params);
    s->layers[COMMAND_LINE].options = *given;
    if (!check_layer(s, &s->layers[COMMAND_LINE], !s->file, err))
        return false;
    if (s->file && !read_layers(s, rules, err))
        return gf_fail_in(err, "%s", s->file);
    gf_glob_index_sort(&s->globs);
    if (s->masks.size > 0)
        qsort(s->masks.data, s->masks.size / sizeof(file_id), sizeof(file_id), by_id);
    return true;
}

gf_settings *gf_settings_open(const char *file, const gf_options *given, gf_error *err)
{
    gf_settings *settings = gf_alloc_zero(sizeof *settings, err);
    if (!settings)
        return NULL;
    settings->file = file;
    if (fill(settings, given, err))
        return settings;
    gf_settings_close(settings);
    return NULL;
}

void gf_settings_close(gf_settings *settings)
{
    if (!settings)
        return;
    gf_glob_index_free(&settings->globs);
    gf_buffer_free(&settings->masks);
    free(settings->layers);
    if (settings->root) {
        settings->json.cJSON_Delete(settings->root);
        settings->json.cJSON_Delete(settings->texts);
    }
    free(settings);
}
