/* Results as JUnit XML, which CI systems show as tests. */
#include "tools/suite/reports.h"
#include "tools/text.h"

/* Some systems show the message and others the text, so both have it. */
static void write_complaint(FILE *file, const gf_case *c)
{
    const char *tag = c->error ? "error" : "failure";
    const sentence s = describe_case(c);
    fprintf(file, "      <%s type=\"%s\" message=\"%s: ", tag, verdict_names[c->verdict],
            verdict_names[c->verdict]);
    print_xml(file, s.text);
    fputs("\">", file);
    print_xml(file, s.text);
    fprintf(file, "</%s>\n", tag);
}

static void write_case(FILE *file, const results *r, const gf_case *c)
{
    const bool skipped = gf_case_skipped(r->suite, c);
    const bool passes = !skipped && (r->updated || c->verdict == GF_SAME);
    fputs("    <testcase classname=\"regress\" name=\"", file);
    print_xml(file, c->path);
    fputs(passes ? "\"/>\n" : "\">\n", file);
    if (passes)
        return;
    if (skipped)
        fprintf(file, "      <skipped message=\"missing: %s\"/>\n", describe_case(c).text);
    else
        write_complaint(file, c);
    fputs("    </testcase>\n", file);
}

void write_junit(FILE *file, const results *r)
{
    const gf_suite *suite = r->suite;
    const int errors = r->updated ? 0 : suite->verdicts[GF_UNJUDGED];
    const int failures = r->updated ? 0 : gf_count_failed(suite) - errors;
    char counts[80];
    snprintf(counts, sizeof counts, "tests=\"%d\" failures=\"%d\" errors=\"%d\"", suite->count,
             failures, errors);
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites %s>\n"
            "  <testsuite name=\"gpufilter regress\" %s skipped=\"%d\">\n",
            counts, counts, gf_count_skipped(suite));
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++)
        write_case(file, r, c);
    fputs("  </testsuite>\n</testsuites>\n", file);
}
