/*
 * Accepts the actual images. All that can be foreseen to fail happens first, while the copies are
 * hidden drafts beside their targets; what is left is to unlink and to rename.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/fs/tree.h"
#include "workflows/regress/files.h"
#include "workflows/regress/reviewed.h"

static bool check_cases(const gf_suite *suite, gf_error *err)
{
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++)
        if (c->error && !c->repairable)
            return gf_fail(err, "%s could not be compared", c->path);
    if (suite->accepted && !gf_check_reviewed(suite, err))
        return false;
    if (suite->skip_missing)
        return suite->has_actual || gf_fail(err, "%s has none of the images in %s, nor any other",
                                            suite->trees[GF_ACTUAL], suite->trees[GF_BASELINE]);
    if (suite->verdicts[GF_MISSING] > 0 && !suite->related)
        return gf_fail(err,
                       "%s has none of the images in %s; if they are all to go, remove them first",
                       suite->trees[GF_ACTUAL], suite->trees[GF_BASELINE]);
    return true;
}

static bool is_pruned(const gf_suite *suite, const gf_case *c)
{
    return c->verdict == GF_MISSING && !suite->skip_missing;
}

static const char *target_of(const gf_suite *suite, const char *name, gf_path *path)
{
    return gf_join(path, suite->trees[GF_BASELINE], name);
}

static const char *directory_of(const gf_suite *suite, const gf_case *c, gf_path *path)
{
    target_of(suite, c->path, path);
    path->text[gf_base_name(path->text) - path->text] = '\0';
    return path->text;
}

/* What a link points to may be another baseline, or no part of this tree at all. */
static bool make_way(const gf_suite *suite, const gf_case *c, gf_path *target, gf_error *err)
{
    struct stat status;
    target_of(suite, c->path, target);
    if (gf_below(suite->inner[GF_ACTUAL].text, c->path))
        return gf_fail(err, "%s would be inside %s", target->text, suite->trees[GF_ACTUAL]);
    if (!gf_make_directories(target->text, target->text + 1, true, err))
        return false;
    return lstat(target->text, &status) != 0 || S_ISREG(status.st_mode) ||
           gf_fail(err, "%s is in the way: it is %s", target->text,
                   S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
}

/*
 * The draft is taken from its output, since a process cannot hold thousands of those open. It is
 * synced because some file systems tell of a full disk only then.
 */
static bool draft_copy(const gf_suite *suite, const gf_case *c, char **draft, gf_error *err)
{
    gf_path source, target, directory, path;
    if (!make_way(suite, c, &target, err))
        return false;
    gf_output out;
    gf_join(&source, suite->trees[GF_ACTUAL], c->path);
    const bool ok = gf_start_copy(&out, source.text, target.text, GF_DRAFT_NAMED, err) &&
                    (!suite->accepted || gf_check_copy(suite, c, out.checksum, err)) &&
                    (fdatasync(out.fd) == 0 || gf_fail_errno(err, target.text)) &&
                    (*draft = gf_copy_text(
                         gf_join(&path, directory_of(suite, c, &directory), out.draft_name), err));
    if (ok)
        out.draft_name[0] = '\0';
    gf_output_close(&out);
    return ok;
}

static bool prepare(const gf_suite *suite, char **drafts, gf_error *err)
{
    for (int i = 0; i < suite->count; i++) {
        const gf_case *c = &suite->cases[i];
        gf_path path;
        if (is_pruned(suite, c) && access(directory_of(suite, c, &path), W_OK) != 0)
            return gf_fail_errno(err, path.text);
        if (c->verdict != GF_MISSING && c->verdict != GF_SAME &&
            !draft_copy(suite, c, &drafts[i], err))
            return false;
    }
    return true;
}

/* Removals come first: where letter case does not count, a new name may be an old one. */
static bool commit(const gf_suite *suite, char **drafts, gf_error *err)
{
    gf_path path;
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++)
        if (is_pruned(suite, c) && unlink(target_of(suite, c->path, &path)) != 0 && errno != ENOENT)
            return gf_fail_errno(err, path.text);
    for (int i = 0; i < suite->count; i++) {
        if (drafts[i] && rename(drafts[i], target_of(suite, suite->cases[i].path, &path)) != 0)
            return gf_fail_errno(err, path.text);
        free(drafts[i]);
        drafts[i] = NULL;
    }
    return true;
}

static void remove_if_emptied(const gf_suite *suite, const gf_case *c)
{
    gf_path name, path;
    gf_join(&name, c->path, "");
    for (char *slash; (slash = strrchr(name.text, '/'));) {
        *slash = '\0';
        if (rmdir(target_of(suite, name.text, &path)) != 0)
            return;
    }
}

static void tidy(const gf_suite *suite)
{
    gf_path path;
    for (size_t at = 0; at < suite->drafts.size;) {
        const char *name = (const char *)suite->drafts.data + at;
        unlink(target_of(suite, name, &path));
        at += strlen(name) + 1;
    }
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++)
        if (is_pruned(suite, c))
            remove_if_emptied(suite, c);
}

static bool update(const gf_suite *suite, gf_error *err)
{
    char **drafts = gf_alloc_zero(suite->count * sizeof(char *), err);
    if (!drafts)
        return false;
    const bool ok =
        ((check_cases(suite, err) && prepare(suite, drafts, err)) ||
         gf_fail_in(err, "nothing was updated")) &&
        (commit(suite, drafts, err) || gf_fail_in(err, "the update stopped part of the way"));
    for (int i = 0; i < suite->count; i++) {
        if (drafts[i])
            unlink(drafts[i]);
        free(drafts[i]);
    }
    free(drafts);
    if (ok)
        tidy(suite);
    return ok;
}

/* Updates take turns, where there are locks, or one would tidy away another's drafts. */
bool gf_suite_update(const gf_suite *suite, gf_error *err)
{
    const int lock = open(suite->trees[GF_BASELINE], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    const bool ok = update(suite, err);
    if (lock >= 0)
        close(lock);
    return ok;
}
