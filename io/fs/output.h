/*
 * A file that appears whole or not at all, even if the process is killed. Devices, FIFOs and
 * standard output are written in place. A file that is replaced passes on its permissions and
 * extended attributes. Errors do not name the file.
 */
#ifndef GF_IO_FS_OUTPUT_H
#define GF_IO_FS_OUTPUT_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/memory.h"

typedef struct gf_output {
    int fd;                  /* a draft can also be read through it */
    int directory;           /* where the file will appear, or -1 if it is written in place */
    char name[NAME_MAX + 1]; /* what it will be called there */
    char draft_name[56];     /* what it is called until then; empty while it has no name */
    mode_t mode;             /* that the draft is created with */
    uint64_t origin;         /* for its mark; may be set before the commit */
    bool summing;            /* may be set before the first write; cleared if `checksum` is void */
    uint64_t checksum;       /* gf_crc64() of what was written */
    gf_buffer *memory;       /* if set, it takes the place of a file */
} gf_output;

typedef enum gf_draft {
    GF_DRAFT_UNNAMED, /* where the file system can; a killed process then leaves nothing behind */
    GF_DRAFT_NAMED,
} gf_draft;

/* "-" is standard output. An output must be closed even if this fails. */
bool gf_output_open(gf_output *out, const char *path, gf_draft draft, gf_error *err);

/* Empties the buffer, and writes there. It cannot fail. */
bool gf_output_open_memory(gf_output *out, gf_buffer *memory);

bool gf_output_write(gf_output *out, const void *data, size_t size, gf_error *err);

/* Replaces the first bytes that were written. What is written in place cannot go back. */
bool gf_output_can_rewrite(const gf_output *out);
bool gf_output_rewrite(gf_output *out, const void *data, size_t size, gf_error *err);

/*
 * Puts the file in place, marked as an output (io/fs/attributes.h). One that replaces its input is
 * still an original: it gets no mark, and its bytes reach the disk first.
 */
bool gf_output_commit(gf_output *out, bool replaces_input, gf_error *err);

/* Discards the file unless it was committed. */
void gf_output_close(gf_output *out);

/* Whether `name` is that of a draft: of the file `target` beside it, or of any if that is NULL. */
bool gf_is_draft_name(const char *name, const char *target);

#endif
