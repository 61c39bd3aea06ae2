/* Walks both trees, and matches their files by path. */
#include <string.h>

#include "io/fs/globs.h"
#include "io/fs/output.h"
#include "io/fs/tree.h"
#include "workflows/batch/roots.h"
#include "workflows/regress/suite.h"

typedef struct walker {
    gf_suite *suite;
    gf_side side;
    gf_buffer found; /* cases, each with one side */
} walker;

bool gf_case_fail(gf_case *c, const gf_error *cause, gf_error *err)
{
    c->verdict = GF_UNJUDGED;
    free(c->comparison);
    c->comparison = NULL;
    return (c->error = gf_copy_text(cause->text, err)) != NULL;
}

static void free_case(gf_case *c)
{
    free(c->path);
    free(c->comparison);
    free(c->error);
}

static bool hides(void *arg, const char *path)
{
    const walker *w = arg;
    return gf_below(w->suite->inner[!w->side].text, path) ||
           gf_has_component(path, GF_PICTURES_DIRECTORY) ||
           gf_has_component(path, GF_RECORDS_DIRECTORY);
}

/* To pass over a link to a directory in silence would be to pass the images behind it. */
static const gf_error *objection(const char *path, const struct stat *status, gf_error *cause)
{
    if (S_ISDIR(status->st_mode))
        gf_error_set(cause, "%s: links to directories are not followed; --exclude it", path);
    else if (!S_ISREG(status->st_mode) && gf_format_of_extension(path))
        gf_error_set(cause, "%s: not a regular file", path);
    else
        return NULL;
    return cause;
}

static bool found(void *arg, const char *name, const gf_error *cause, gf_error *err)
{
    walker *w = arg;
    if (gf_is_draft_name(gf_base_name(name), NULL))
        return w->side != GF_BASELINE ||
               gf_buffer_append(&w->suite->drafts, name, strlen(name) + 1, err);

    gf_path path;
    gf_error reason;
    struct stat status;
    if (!cause && stat(gf_join(&path, w->suite->trees[w->side], name), &status) == 0) {
        if (gf_settings_use_mask(w->suite->settings, &status))
            return true;
        cause = objection(path.text, &status, &reason);
    }
    gf_case c = {.path = gf_copy_text(name, err)};
    c.present[w->side] = true;
    if (c.path && (!cause || gf_case_fail(&c, cause, err)) &&
        gf_buffer_append(&w->found, &c, sizeof c, err))
        return true;
    free_case(&c);
    return false;
}

static bool walk_trees(walker *w, gf_error *err)
{
    gf_suite *suite = w->suite;
    gf_path real[GF_SIDES];
    struct stat status[GF_SIDES] = {0};
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (!gf_find_directory(suite->trees[side], &real[side], &status[side], err))
            return false;
    if (!status[GF_BASELINE].st_mode && !suite->updating)
        return gf_fail(err, "%s: No such file or directory; --update makes a first baseline",
                       suite->trees[GF_BASELINE]);

    for (w->side = status[GF_BASELINE].st_mode ? GF_BASELINE : GF_ACTUAL; w->side < GF_SIDES;
         w->side++) {
        const gf_walk walk = {suite->trees[w->side], NULL, suite->exclude, hides, found, w};
        const char *inner = gf_below(real[w->side].text, real[!w->side].text);
        gf_join(&suite->inner[!w->side], inner ? inner : "", "");
        if (!gf_walk_tree(&walk, err))
            return false;
    }
    return true;
}

static int by_path(const void *first, const void *second)
{
    const gf_case *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    return order ? order : a->present[GF_ACTUAL] - b->present[GF_ACTUAL];
}

static void absorb(gf_case *baseline, gf_case *actual)
{
    baseline->present[GF_ACTUAL] = true;
    if (!baseline->error) {
        baseline->verdict = actual->verdict;
        baseline->error = actual->error;
        actual->error = NULL;
    }
    free_case(actual);
}

/* One side is enough: the other is then a damaged image rather than a missing one. */
static bool is_image(const gf_suite *suite, const gf_case *c)
{
    gf_path path;
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (c->present[side] && gf_image_format(gf_join(&path, suite->trees[side], c->path)))
            return true;
    return false;
}

/* A directory that was not entered may hold images that are included. */
static bool is_wanted(gf_suite *suite, const gf_case *c)
{
    const bool listed = !suite->accepted || gf_accept_list_has(suite->accepted, c->path);
    if (c->error)
        return listed || gf_accept_list_has_below(suite->accepted, c->path);
    if (!is_image(suite, c))
        return false;
    suite->related |= c->present[GF_BASELINE] && c->present[GF_ACTUAL];
    suite->has_actual |= c->present[GF_ACTUAL];
    return listed && gf_globs_select(suite->include, NULL, c->path);
}

static void match(gf_suite *suite)
{
    const int total = suite->count;
    qsort(suite->cases, total, sizeof *suite->cases, by_path);
    suite->count = 0;
    for (int i = 0; i < total; i++) {
        gf_case c = suite->cases[i];
        if (i + 1 < total && strcmp(c.path, suite->cases[i + 1].path) == 0)
            absorb(&c, &suite->cases[++i]);
        if (is_wanted(suite, &c))
            suite->cases[suite->count++] = c;
        else
            free_case(&c);
    }
}

bool gf_suite_pair(gf_suite *suite, gf_error *err)
{
    walker w = {.suite = suite};
    /* With --accept there may be no cases, and loops over them still need an array. */
    const bool walked = gf_buffer_reserve(&w.found, sizeof(gf_case), err) && walk_trees(&w, err);
    suite->cases = (gf_case *)w.found.data;
    suite->count = (int)(w.found.size / sizeof(gf_case));
    if (!walked)
        return false;
    match(suite);
    /* A run that made no images at all is not a partial one. An update says so itself. */
    if (suite->count > 0 && suite->skip_missing && !suite->has_actual && !suite->updating)
        return gf_fail(err, "no images in %s", suite->trees[GF_ACTUAL]);
    const bool narrowed = *suite->include || *suite->exclude;
    return suite->count > 0 || suite->accepted ||
           gf_fail(err, "no images in %s or %s%s", suite->trees[GF_BASELINE],
                   suite->trees[GF_ACTUAL], narrowed ? " match --include and --exclude" : "");
}

void gf_suite_free(gf_suite *suite)
{
    for (int i = 0; i < suite->count; i++)
        free_case(&suite->cases[i]);
    free(suite->cases);
    gf_buffer_free(&suite->drafts);
}
