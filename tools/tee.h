/* The files of a chain's tees, for a single input. A batch names its own. */
#ifndef GF_TOOLS_TEE_H
#define GF_TOOLS_TEE_H

#include "engine/session/job.h"
#include "io/fs/paths.h"

/* All zero is none. Free it even after an error. */
typedef struct tee_files {
    gf_tee_output *outputs;
    gf_path *paths;
} tee_files;

/* Gives them to the job. Fails if two of its outputs would be one file. */
bool name_tees(tee_files *files, gf_job *job, gf_error *err);
void free_tees(tee_files *files);

#endif
