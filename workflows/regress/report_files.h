/*
 * A report's directory. Every file but the page is named by its content, so no cache can show an
 * old one, and the name is safe in a URL and in any CI system's archive.
 */
#ifndef GF_WORKFLOWS_REGRESS_REPORT_FILES_H
#define GF_WORKFLOWS_REGRESS_REPORT_FILES_H

#include <stdint.h>

#include "core/error.h"
#include "io/fs/paths.h"

#define GF_REPORT_PAGE "index.html"
#define GF_PICTURES_DIRECTORY "gpufilter-pictures"

/* A page of ours has this within its first kilobyte. */
#define GF_REPORT_MARK "<meta name=\"generator\" content=\"gpufilter regress\">"

typedef enum gf_role {
    GF_BASELINE_PICTURE, /* these two are numbered as the sides are */
    GF_ACTUAL_PICTURE,
    GF_DIFF_PICTURE,
    GF_THUMBNAIL,
    GF_PICTURE_ROLES,
    GF_PAGE_STYLE = GF_PICTURE_ROLES,
    GF_PAGE_SCRIPT,
    GF_PAGE_ICON,
    GF_ROLES
} gf_role;

/* A path relative to the report's directory; or empty, for no file. */
typedef struct gf_report_file {
    char path[56];
} gf_report_file;

/* Makes the directory, or removes an earlier report from it. Refuses someone else's page. */
bool gf_report_open(const char *report, gf_error *err);

/* Where a picture is written until its content is known. `number` tells the cases apart. */
const char *gf_report_draft(gf_path *path, const char *report, int number, gf_role role);

/* Gives a finished draft its name. */
bool gf_report_keep(const char *report, const char *draft, gf_role role, gf_report_file *file,
                    gf_error *err);

bool gf_report_add_text(const char *report, const char *text, gf_role role, gf_report_file *file,
                        gf_error *err);

#endif
