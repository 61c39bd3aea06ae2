/*
 * The comparison's options for each image of a suite. A settings file's defaults come first, then
 * the command line, then each of the file's rules that matches; later ones win.
 */
#ifndef GF_WORKFLOWS_REGRESS_SETTINGS_H
#define GF_WORKFLOWS_REGRESS_SETTINGS_H

#include <sys/stat.h>

#include "workflows/compare/options.h"

typedef struct gf_settings gf_settings;

/* `file` may be NULL. `given` was set from gf_compare_params, and its texts are borrowed. */
gf_settings *gf_settings_open(const char *file, const gf_options *given, gf_error *err);
void gf_settings_close(gf_settings *settings);

/* `path` is relative to the trees. The options borrow from the settings. */
bool gf_settings_for(const gf_settings *settings, const char *path, gf_compare_options *options,
                     gf_error *err);

/* Whether this file is one of the masks, which may well be kept among the baselines. */
bool gf_settings_use_mask(const gf_settings *settings, const struct stat *file);

#endif
