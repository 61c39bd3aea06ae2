#include "workflows/regress/reviewed.h"

#include "workflows/regress/files.h"

bool gf_take_fingerprint(const gf_suite *suite, const gf_case *c, gf_fingerprint *fingerprint,
                         gf_error *err)
{
    for (gf_side side = 0; side < GF_SIDES; side++) {
        gf_path path;
        uint64_t checksum = 0;
        if (c->present[side] &&
            !gf_checksum_file(gf_join(&path, suite->trees[side], c->path), &checksum, err))
            return false;
        fingerprint->digests[side] = c->present[side] ? gf_digest_of(checksum) : 0;
    }
    return true;
}

static bool fail_changed(const gf_suite *suite, gf_side side, const char *name, uint64_t then,
                         uint64_t now, gf_error *err)
{
    gf_path path;
    return gf_fail(err, "%s has %s since it was reviewed", gf_join(&path, suite->trees[side], name),
                   !now    ? "gone"
                   : !then ? "appeared"
                           : "changed");
}

static int by_path(const void *path, const void *c)
{
    return strcmp(path, ((const gf_case *)c)->path);
}

static bool check_absent(const gf_suite *suite, const char *name, gf_error *err)
{
    gf_path path;
    struct stat status;
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (*name == '/' || lstat(gf_join(&path, suite->trees[side], name), &status) == 0)
            return gf_fail(err, "%s is not among the images that this run compares", name);
    return true;
}

/* The files are read again, since another update may have run while this one waited its turn. */
static bool check_item(const gf_suite *suite, const gf_accepted *item, gf_error *err)
{
    const gf_case *c = bsearch(item->path, suite->cases, suite->count, sizeof *c, by_path);
    gf_fingerprint current = {0};
    if (!(c ? gf_take_fingerprint(suite, c, &current, err) : check_absent(suite, item->path, err)))
        return false;
    const uint64_t *then = item->fingerprint.digests, *now = current.digests;
    const bool accepted_already = now[GF_BASELINE] == then[GF_ACTUAL];
    if (now[GF_ACTUAL] != then[GF_ACTUAL])
        return fail_changed(suite, GF_ACTUAL, item->path, then[GF_ACTUAL], now[GF_ACTUAL], err);
    if (now[GF_BASELINE] != then[GF_BASELINE] && !accepted_already)
        return fail_changed(suite, GF_BASELINE, item->path, then[GF_BASELINE], now[GF_BASELINE],
                            err);
    if (c && gf_case_skipped(suite, c))
        return gf_fail(err, "%s is missing, and its baseline is removed only with --prune",
                       c->path);
    /* What gets copied is held to the fingerprint that was judged. */
    return !c || c->verdict == GF_SAME || c->fingerprint.digests[GF_ACTUAL] == now[GF_ACTUAL] ||
           gf_fail(err, "%s changed while it was compared", c->path);
}

bool gf_check_reviewed(const gf_suite *suite, gf_error *err)
{
    const gf_accept_list *list = suite->accepted;
    int refused = 0;
    for (int i = 0; i < list->count; i++) {
        gf_error later;
        refused += !check_item(suite, &list->items[i], refused ? &later : err);
    }
    return refused == 0 ||
           (refused > 1 && gf_fail_in(err, "%d images are refused, such as this", refused));
}

bool gf_check_copy(const gf_suite *suite, const gf_case *c, uint64_t checksum, gf_error *err)
{
    const uint64_t then = c->fingerprint.digests[GF_ACTUAL], now = gf_digest_of(checksum);
    return now == then || fail_changed(suite, GF_ACTUAL, c->path, then, now, err);
}
