/*
 * An output that replaces an input. The input's reader lists what it holds and the writer what it
 * will store, and the file is replaced only if all that is left over is what the job asks to
 * change.
 */
#ifndef GF_ENGINE_SESSION_REPLACE_H
#define GF_ENGINE_SESSION_REPLACE_H

#include "engine/session/job.h"
#include "io/contents.h"

typedef enum gf_replaced {
    GF_REPLACES_NO_INPUT,
    GF_REPLACES_INPUT,
    GF_REPLACES_SECOND_INPUT
} gf_replaced;

typedef struct gf_replacement {
    gf_replaced replaced;
    gf_contents contents; /* of that file */
} gf_replacement;

/* What a job comes to, once its chain is planned. */
typedef struct gf_outline {
    const gf_file_info *input; /* NULL if the chain generates its image */
    const gf_plan *plan;       /* before the steps that the writer needs */
    bool all_frames;           /* are written */
    const gf_format *format;
} gf_outline;

bool gf_find_replacement(const gf_job *job, gf_replacement *replacement, gf_error *err);

/* Follows the replaced file through its later frames. All zero is before the second. */
typedef struct gf_replaced_frames {
    gf_replacement first;
    bool found;
    gf_reader *original; /* to close */
} gf_replaced_frames;

/* The same for each later frame in turn. Only pages have parts of their own. */
bool gf_find_next_replacement(const gf_job *job, gf_replaced_frames *frames,
                              gf_replacement *replacement, gf_error *err);

/* Where the job leaves it open, the input's successor keeps all metadata, and a JPEG's coding. */
void gf_take_after_input(const gf_job *job, const gf_replacement *replacement,
                         gf_write_options *options);

typedef struct gf_request {
    gf_part_set parts; /* that it asks to change or drop */
    bool recodes;      /* the pixels must be encoded again */
    bool rewrites;     /* anything at all would change */
} gf_request;

bool gf_find_request(const gf_job *job, const gf_replacement *replacement,
                     const gf_outline *outline, gf_request *request, gf_error *err);

/* Where only metadata changes, has a lossy WebP's or AVIF's pixels copied, or fails. */
bool gf_spare_coded_pixels(const gf_job_setup *setup, const gf_replacement *replacement,
                           gf_write_options *options, gf_error *err);

/* Fails unless every part is `covered`: stored, or asked to change. `omitted` is the new
 * metadata's. */
bool gf_check_loss(const gf_job *job, const gf_replacement *replacement, gf_part_set covered,
                   const char *omitted, gf_error *err);

#endif
