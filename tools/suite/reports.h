/* The forms in which `gpufilter regress` tells its results. */
#ifndef GF_TOOLS_SUITE_REPORTS_H
#define GF_TOOLS_SUITE_REPORTS_H

#include <stdio.h>

#include "tools/comparison.h"
#include "workflows/regress/suite.h"

typedef struct results {
    const gf_suite *suite;
    bool updated;                       /* what failed has since been accepted */
    char *commands[2];                  /* make_accept_command()'s, by `pruning` */
    gf_report_file style, script, icon; /* of the page */
    const gf_error *failure; /* set if there are no verdicts, which only Markdown tells of */
} results;

extern const char *const verdict_names[GF_VERDICTS];

/* Such as "120 pixels differ (0.08%, yiq)". It names no file, unless it is an error. */
sentence describe_case(const gf_case *c);

/* Such as "3 of 500 images failed: 2 changed, 1 added". */
sentence describe_results(const results *r);

GF_INLINE const char *accept_line_of(const gf_case *c, gf_accept_line *line)
{
    return gf_format_accepted(line, (gf_accepted){c->path, c->fingerprint});
}

/* All the cases, on standard output. */
void print_results_json(const results *r);

/* A line for each case that failed, and a summary unless all are the same. */
void write_listing(FILE *file, const results *r);
void write_junit(FILE *file, const results *r);
void write_markdown(FILE *file, const results *r);

/* They are files of their own, because a Content-Security-Policy forbids them inside the page. */
bool store_page_parts(results *r, gf_error *err);
void write_page(FILE *file, const results *r);

#endif
