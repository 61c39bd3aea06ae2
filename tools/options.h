/* The options that commands share, in groups. */
#ifndef GF_TOOLS_OPTIONS_H
#define GF_TOOLS_OPTIONS_H

#include "engine/session/job.h"

typedef enum group {
    GENERAL,
    DESTINATION,
    SELECTING,
    BATCHING,
    SPLITTING,
    ARRANGING,
    JOINING,
    REGRESSING,
    COMPARING,
    CHECKING,
    REPORTING,
    DEVICE,
    THREADING,
    READING,
    HEADERLESS,
    WRITING,
    OVERWRITING,
    GROUP_COUNT
} group;

/* Indices in their groups. */
enum { OPT_HELP, OPT_VERSION, OPT_VERBOSE };
enum { OPT_OUTPUT };
enum { OPT_FILES, OPT_NULL, OPT_INCLUDE, OPT_EXCLUDE };
enum { OPT_FORCE, OPT_IN_PLACE, OPT_DRY_RUN, OPT_SHARD };
enum { OPT_TILE_SIZE, OPT_OVERLAP };
enum { OPT_SHEET, OPT_COLUMNS, OPT_CELL, OPT_GAP, OPT_GRAVITY, OPT_LABELS };
enum { OPT_JOINED, OPT_DELAY };
enum {
    OPT_REPORT,
    OPT_JUNIT,
    OPT_MARKDOWN,
    OPT_CONFIG,
    OPT_UPDATE,
    OPT_ACCEPT,
    OPT_PRUNE,
    OPT_ALLOW_MISSING,
    OPT_SUITE_INCLUDE,
    OPT_SUITE_EXCLUDE
};
enum { OPT_CHECK };
enum { OPT_JSON };
enum { OPT_OVERWRITE };

extern const gf_param *const group_params[GROUP_COUNT];

/* NULL if none is. */
const gf_param *first_given(const gf_options *options);

/* Parses an option's WxH, or N for NxN. */
bool parse_box(const gf_options *options, int index, int *width, int *height, gf_error *err);

/* In these, `groups` is indexed by group. Close the context even after an error. */
bool open_context(const gf_options *groups, gf_context *context, gf_error *err);
bool chosen_device(const gf_options *groups, gf_choice *choice, gf_error *err);
gf_input_options input_options(const gf_options *groups, int threads);

/* Fills in all of a job but its chain and files. */
bool configure_job(const gf_options *groups, int threads, gf_job *job, gf_error *err);

/* A fingerprint of those options for reading and writing that can change a file's contents. */
uint64_t hash_file_options(const gf_options *groups);

#endif
