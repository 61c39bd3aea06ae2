/* The report's page: page.html, with each @name@ in it replaced. */
#include <inttypes.h>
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

static void write_picture(FILE *file, const gf_case *c, const char *role, gf_shape shape)
{
    gf_path path;
    fprintf(file, ",\"%s\":{\"src\":\"%s\",\"width\":%d,\"height\":%d}", role,
            gf_picture_path(&path, "", c, role), shape.width, shape.height);
}

static void write_pictures(FILE *file, const gf_case *c)
{
    gf_path path;
    fprintf(file, "\"thumbnail\":{\"src\":\"%s\"}", gf_picture_path(&path, "", c, "thumbnail"));
    for (gf_side side = 0; side < GF_SIDES; side++)
        if (c->shapes[side].width > 0)
            write_picture(file, c, gf_side_names[side], c->shapes[side]);
    if (c->comparison && gf_both_shown(c->comparison))
        write_picture(file, c, "diff", gf_case_extent(c));
}

static void write_case(FILE *file, const gf_suite *suite, const gf_case *c)
{
    fputs("{\"path\":", file);
    print_script_string(file, c->path);
    fprintf(file, ",\"status\":\"%s\",\"summary\":", verdict_names[c->verdict]);
    print_script_string(file, describe_case(c).text);
    if (c->verdict == GF_CHANGED) {
        fprintf(file, ",\"diff_pixels\":%" PRId64, c->comparison->diff_pixels);
        write_regions(file, c->comparison);
    }
    if (gf_case_skipped(suite, c))
        fputs(",\"skipped\":true", file);
    fputs(",\"pictures\":{", file);
    if (has_pictures(suite, c))
        write_pictures(file, c);
    fputs("}}", file);
}

static void write_data(FILE *file, const results *r)
{
    const gf_suite *suite = r->suite;
    fprintf(file, "{\"updated\":%s", r->updated ? "true" : "false");
    for (gf_side side = 0; side < GF_SIDES; side++) {
        fprintf(file, ",\"%s\":", gf_side_names[side]);
        print_script_string(file, suite->trees[side]);
    }
    fputs(",\"images\":[", file);
    for (int i = 0; i < suite->count; i++) {
        fputs(i ? ",\n" : "\n", file);
        write_case(file, suite, &suite->cases[i]);
    }
    fputs("]}", file);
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
