/* Measures files, each on its own and then all together. */
#ifndef GF_WORKFLOWS_STATS_STATS_H
#define GF_WORKFLOWS_STATS_STATS_H

#include "engine/session/session.h"
#include "workflows/stats/summary.h"

typedef struct gf_stats_request {
    const char *const *paths;
    int count;
    gf_read_options reading;
    gf_choice device;

    /* Called for each file in order, with either its summary or an error. */
    void (*report)(void *arg, const char *path, const gf_summary *summary, const gf_error *cause);
    void *report_arg;
} gf_stats_request;

/* A file that fails is left out of the total, and does not stop the rest. */
bool gf_measure_files(gf_context *context, const gf_stats_request *request, gf_summary *total,
                      gf_usage *usage, gf_error *err);

#endif
