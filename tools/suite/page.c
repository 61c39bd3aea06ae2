/* The report's page: page.html, with each @name@ in it replaced. */
#include <string.h>

#include "tools/comparison.h"
#include "tools/suite/reports.h"
#include "tools/text.h"
#include "workflows/regress/gallery.h"

extern const char page_html[], page_css[], page_js[];

static bool has_pictures(const gf_suite *suite, const gf_case *c)
{
    return gf_case_failed(suite, c) && !c->error;
}

/* A thumbnail has no shape. */
static void write_picture(json *out, const gf_case *c, const char *role, gf_shape shape)
{
    gf_path path;
    json_object(out, role);
    json_string(out, "src", gf_picture_path(&path, "", c, role));
    if (shape.width > 0) {
        json_integer(out, "width", shape.width);
        json_integer(out, "height", shape.height);
    }
    json_end_object(out);
}

static void write_pictures(json *out, const gf_case *c)
{
    write_picture(out, c, "thumbnail", (gf_shape){0});
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (c->shapes[side].width > 0)
            write_picture(out, c, gf_side_names[side], c->shapes[side]);
    if (c->comparison && gf_both_shown(c->comparison))
        write_picture(out, c, "diff", gf_case_extent(c));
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
    json_object(out, "pictures");
    if (has_pictures(suite, c))
        write_pictures(out, c);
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
    json_array(&out, "images");
    for (int i = 0; i < suite->count; i++) {
        out.new_line = true;
        write_case(&out, suite, &suite->cases[i]);
    }
    json_end_array(&out);
    json_end_object(&out);
}

static void write_list_item(FILE *file, const gf_suite *suite, const gf_case *c)
{
    fprintf(file, "<h2>%s: ", verdict_names[c->verdict]);
    print_xml(file, c->path);
    fputs("</h2><p>", file);
    print_xml(file, describe_case(c).text);
    fputs("</p><p>", file);
    const char *const roles[] = {gf_side_names[GF_BASELINE], gf_side_names[GF_ACTUAL], "diff"};
    for (int i = 0; has_pictures(suite, c) && i < GF_COUNT(roles); i++) {
        gf_path path;
        if (i < GF_SIDES ? c->shapes[i].width > 0 : c->comparison != NULL)
            fprintf(file, "<a href=\"%s\">%s</a> ", gf_picture_path(&path, "", c, roles[i]),
                    roles[i]);
    }
    fputs("</p>\n", file);
}

/* For where scripts are forbidden, as Jenkins forbids them in artefacts. */
static void write_list(FILE *file, const results *r)
{
    fprintf(file, "<h1>%s</h1>\n", describe_results(r).text);
    for (int i = 0; i < r->suite->count; i++)
        if (gf_case_failed(r->suite, &r->suite->cases[i]))
            write_list_item(file, r->suite, &r->suite->cases[i]);
}

static const char *copy_up_to(FILE *file, const char *text, const char *slot)
{
    const char *at = strstr(text, slot);
    fwrite(text, 1, at - text, file);
    return at + strlen(slot);
}

void write_page(FILE *file, const results *r)
{
    const char *rest = copy_up_to(file, page_html, "@style@");
    fputs(page_css, file);
    rest = copy_up_to(file, rest, "@list@");
    write_list(file, r);
    rest = copy_up_to(file, rest, "@results@");
    write_data(file, r);
    rest = copy_up_to(file, rest, "@script@");
    fputs(page_js, file);
    fputs(rest, file);
}
