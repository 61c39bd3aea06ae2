/* The report's page: page.html, with each @name@ in it replaced. */
#include <string.h>

#include "tools/comparison.h"
#include "tools/suite/reports.h"
#include "tools/text.h"
#include "workflows/regress/gallery.h"

extern const char page_html[], page_css[], page_js[];

static const char ICON[] = "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 16 16\">"
                           "<circle cx=\"8\" cy=\"8\" r=\"6\" fill=\"%s\"/></svg>\n";

static const char *const role_names[GF_PICTURE_ROLES] = {"baseline", "actual", "diff", "thumbnail"};

/* A thumbnail has none. */
static gf_shape shape_of(const gf_case *c, gf_role role)
{
    return role == GF_THUMBNAIL      ? (gf_shape){0}
           : role == GF_DIFF_PICTURE ? gf_case_extent(c)
                                     : c->shapes[role];
}

static void write_picture(json *out, const gf_case *c, gf_role role)
{
    const gf_shape shape = shape_of(c, role);
    json_object(out, role_names[role]);
    json_string(out, "src", c->pictures[role].path);
    if (shape.width > 0) {
        json_integer(out, "width", shape.width);
        json_integer(out, "height", shape.height);
    }
    json_end_object(out);
}

static void write_case(json *out, const gf_suite *suite, const gf_case *c)
{
    json_object(out, NULL);
    json_string(out, "path", c->path);
    json_string(out, "status", verdict_names[c->verdict]);
    json_string(out, "summary", describe_case(c).text);
    if (c->verdict == GF_CHANGED) {
        json_integer(out, "diff_pixels", c->comparison->diff_pixels);
        write_regions(out, c->comparison);
    }
    if (gf_case_skipped(suite, c))
        json_bool(out, "skipped", true);
    gf_accept_line line;
    if (gf_case_reviewable(suite, c))
        json_string(out, "line", accept_line_of(c, &line));
    json_object(out, "pictures");
    for (gf_role role = 0; role < GF_PICTURE_ROLES; role++)
        if (*c->pictures[role].path)
            write_picture(out, c, role);
    json_end_object(out);
    json_end_object(out);
}

static void write_data(FILE *file, const results *r)
{
    const gf_suite *suite = r->suite;
    json out = {.file = file, .in_page = true};
    json_object(&out, NULL);
    json_bool(&out, "updated", r->updated);
    for (gf_side side = 0; side < GF_SIDES; side++)
        json_string(&out, gf_side_names[side], suite->trees[side]);
    json_string(&out, "command", r->commands[false]);
    json_string(&out, "pruning_command", r->commands[true]);
    json_array(&out, "images");
    for (int i = 0; i < suite->count; i++) {
        out.new_line = true;
        write_case(&out, suite, &suite->cases[i]);
    }
    json_end_array(&out);
    json_end_object(&out);
}

static void write_list_item(FILE *file, const gf_case *c)
{
    fprintf(file, "<h2>%s: ", verdict_names[c->verdict]);
    print_xml(file, c->path);
    fputs("</h2><p>", file);
    print_xml(file, describe_case(c).text);
    fputs("</p><p>", file);
    for (gf_role role = 0; role < GF_THUMBNAIL; role++)
        if (*c->pictures[role].path)
            fprintf(file, "<a href=\"%s\">%s</a> ", c->pictures[role].path, role_names[role]);
    fputs("</p>\n", file);
}

/* For where scripts are forbidden, as Jenkins forbids them in artefacts. */
static void write_list(FILE *file, const results *r)
{
    fprintf(file, "<h1>%s</h1>\n", describe_results(r).text);
    for (int i = 0; i < r->suite->count; i++)
        if (gf_case_failed(r->suite, &r->suite->cases[i]))
            write_list_item(file, &r->suite->cases[i]);
}

static const char *copy_up_to(FILE *file, const char *text, const char *slot)
{
    const char *at = strstr(text, slot);
    fwrite(text, 1, at - text, file);
    return at + strlen(slot);
}

bool store_page_parts(results *r, gf_error *err)
{
    const char *report = r->suite->report;
    char icon[sizeof ICON + 8];
    snprintf(icon, sizeof icon, ICON,
             r->updated || !gf_count_failed(r->suite) ? "#1a7f37" : "#cf2233");
    return gf_report_add_text(report, page_css, GF_PAGE_STYLE, &r->style, err) &&
           gf_report_add_text(report, page_js, GF_PAGE_SCRIPT, &r->script, err) &&
           gf_report_add_text(report, icon, GF_PAGE_ICON, &r->icon, err);
}

void write_page(FILE *file, const results *r)
{
    const char *rest = copy_up_to(file, page_html, "@icon@");
    fputs(r->icon.path, file);
    rest = copy_up_to(file, rest, "@style@");
    fputs(r->style.path, file);
    rest = copy_up_to(file, rest, "@results@");
    write_data(file, r);
    rest = copy_up_to(file, rest, "@script@");
    fputs(r->script.path, file);
    rest = copy_up_to(file, rest, "@list@");
    write_list(file, r);
    fputs(rest, file);
}
