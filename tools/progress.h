/* A batch's progress bar and summary, on standard error. */
#ifndef GF_TOOLS_PROGRESS_H
#define GF_TOOLS_PROGRESS_H

#include "workflows/batch/batch.h"

typedef struct progress {
    bool terminal; /* otherwise no bar is drawn */
    bool visible;
    double drawn; /* when, last */
    int behind;   /* files that were finished with before the work began */
} progress;

progress progress_start(void);

/* Draws the bar, unless that was done a moment ago. */
void progress_update(progress *bar, const gf_batch_totals *totals);

/* Erases it, so that a line can be printed. */
void progress_clear(progress *bar);

void print_summary(const gf_batch_totals *totals, bool dry_run, double seconds);

#endif
