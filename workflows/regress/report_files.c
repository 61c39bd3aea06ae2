#include "workflows/regress/report_files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/fs/input.h"
#include "io/fs/tree.h"
#include "io/isal.h"
#include "workflows/regress/files.h"

enum { DIGITS = 16, MARK_WITHIN = 1024 };

static const char *const endings[GF_ROLES] = {"-baseline.png",  "-actual.png", "-diff.png",
                                              "-thumbnail.png", "-page.css",   "-page.js",
                                              "-icon.svg"};

static gf_report_file file_for(uint64_t checksum, gf_role role)
{
    gf_report_file file;
    snprintf(file.path, sizeof file.path, GF_PICTURES_DIRECTORY "/%0*" PRIx64 "%s", DIGITS,
             checksum, endings[role]);
    return file;
}

static bool has_our_form(const char *name)
{
    if (strspn(name, "0123456789abcdef") != DIGITS)
        return false;
    for (gf_role role = 0; role < GF_ROLES; role++)
        if (strcmp(name + DIGITS, endings[role]) == 0)
            return true;
    return false;
}

static bool is_regular(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool remove_file(const char *path, gf_error *err)
{
    return !is_regular(path) || unlink(path) == 0 || gf_fail_errno(err, path);
}

/* These need not be read to be known for ours. */
static bool remove_linked_files(const char *directory, const gf_input *page, gf_error *err)
{
    static const char start[] = "\"" GF_PICTURES_DIRECTORY "/";
    const char *at = (const char *)page->next, *end = at + page->available;
    while ((at = memmem(at, end - at, start, strlen(start)))) {
        at += strlen(start);
        gf_path path;
        char name[sizeof(gf_report_file)] = "";
        memcpy(name, at, GF_MIN((size_t)(end - at), sizeof name - 1));
        name[strcspn(name, "\"")] = '\0';
        if (has_our_form(name) && !remove_file(gf_join(&path, directory, name), err))
            return false;
    }
    return true;
}

static bool read_our_page(gf_input *in, const char *path, const struct stat *status, gf_error *err)
{
    if (S_ISREG(status->st_mode) &&
        !(gf_input_open(in, path, err) && gf_input_fill(in, MARK_WITHIN, err)))
        return gf_fail_in(err, "%s", path);
    if (in->available == 0 || !memmem(in->next, GF_MIN(in->available, MARK_WITHIN), GF_REPORT_MARK,
                                      strlen(GF_REPORT_MARK)))
        return gf_fail(err, "%s is not a report of gpufilter's, so it is not replaced", path);
    return gf_input_fill(in, SIZE_MAX, err) || gf_fail_in(err, "%s", path);
}

/* It goes first, so that a run which fails leaves no old results to be taken for its own. */
static bool remove_page(const char *path, const char *pictures, gf_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || gf_fail_errno(err, path);
    gf_input page = gf_input_borrow(NULL, 0);
    const bool ok = read_our_page(&page, path, &status, err) &&
                    (unlink(path) == 0 || gf_fail_errno(err, path)) &&
                    remove_linked_files(pictures, &page, err);
    gf_input_close(&page);
    return ok;
}

static bool is_named_by_content(const char *path)
{
    uint64_t checksum;
    const char *name = gf_base_name(path);
    return has_our_form(name) && is_regular(path) &&
           gf_checksum_file(path, &checksum, &(gf_error){0}) &&
           checksum == strtoull(name, NULL, 16);
}

/* What a run left that never wrote its page. */
static bool remove_orphans(const char *pictures, gf_error *err)
{
    DIR *directory = opendir(pictures);
    if (!directory)
        return gf_fail_errno(err, pictures);
    bool ok = true;
    for (const struct dirent *item; ok && (item = readdir(directory));) {
        gf_path path;
        gf_join(&path, pictures, item->d_name);
        if (gf_is_draft_name(item->d_name, NULL) || is_named_by_content(path.text))
            ok = remove_file(path.text, err);
    }
    closedir(directory);
    return ok;
}

bool gf_report_open(const char *report, gf_error *err)
{
    gf_path page, pictures;
    gf_join(&pictures, report, GF_PICTURES_DIRECTORY "/");
    return remove_page(gf_join(&page, report, GF_REPORT_PAGE), pictures.text, err) &&
           gf_make_directories(pictures.text, pictures.text + 1, true, err) &&
           remove_orphans(pictures.text, err);
}

const char *gf_report_draft(gf_path *path, const char *report, int number, gf_role role)
{
    char name[80];
    snprintf(name, sizeof name, GF_PICTURES_DIRECTORY "/.gpufilter-%d%s.tmp", number,
             endings[role]);
    return gf_join(path, report, name);
}

bool gf_report_keep(const char *report, const char *draft, gf_role role, gf_report_file *file,
                    gf_error *err)
{
    uint64_t checksum;
    if (!gf_checksum_file(draft, &checksum, err))
        return false;
    gf_path path;
    *file = file_for(checksum, role);
    return rename(draft, gf_join(&path, report, file->path)) == 0 || gf_fail_errno(err, path.text);
}

bool gf_report_add_text(const char *report, const char *text, gf_role role, gf_report_file *file,
                        gf_error *err)
{
    gf_path path;
    *file = file_for(gf_crc64(0, (const uint8_t *)text, strlen(text)), role);
    return gf_store_file(gf_join(&path, report, file->path), text, strlen(text), err);
}
