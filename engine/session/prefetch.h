/*
 * Hands out a list of files to threads, and has the GPU decode them ahead in groups where one at a
 * time would gain nothing. It has no threads of its own: one that asks for a file first decodes a
 * group, if there is room for another. While none is ready, threads get files to decode themselves.
 *
 * It reports no errors. A file that it could not open or decode is simply left to its job.
 */
#ifndef GF_ENGINE_SESSION_PREFETCH_H
#define GF_ENGINE_SESSION_PREFETCH_H

#include "engine/session/job.h"
#include "io/fs/paths.h"

typedef struct gf_prefetcher gf_prefetcher;

typedef struct gf_file_list {
    int count;
    gf_read_options options; /* those of the jobs for the files that may be grouped */

    /* Any thread may call these. Neighbours in the list should be of like size. */
    bool (*may_group)(void *arg, int index);
    const char *(*path)(void *arg, int index, gf_path *buffer);
    void *arg;
} gf_file_list;

/* Whether so many files that may be grouped repay the buffers for it. */
bool gf_enough_for_groups(const gf_context *context, int files);

/* The session is for many images, has started, and is closed after the prefetcher. */
gf_prefetcher *gf_prefetcher_open(gf_session *session, const gf_file_list *list, gf_error *err);
void gf_prefetcher_close(gf_prefetcher *prefetcher);

/*
 * Gives the index of a file, roughly in order. Call it at most once for each in the list. `file` is
 * for the job's `prefetched`, and may be NULL; release it when the job has ended.
 */
int gf_prefetcher_next(gf_prefetcher *prefetcher, gf_prefetched **file);
void gf_prefetcher_release(gf_prefetcher *prefetcher, gf_prefetched *file);

#endif
