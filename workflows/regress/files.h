/* What a suite does with whole files. Errors name the file. */
#ifndef GF_WORKFLOWS_REGRESS_FILES_H
#define GF_WORKFLOWS_REGRESS_FILES_H

#include "io/fs/output.h"

/* Opens an output, fills it and sums it, but does not commit it. Close it even after an error. */
bool gf_start_copy(gf_output *out, const char *from, const char *to, gf_draft draft, gf_error *err);

/* The same sum as a copy's: gf_crc64() of all the bytes. */
bool gf_checksum_file(const char *path, uint64_t *checksum, gf_error *err);

/* Makes the directories that lead to the file, too. */
bool gf_store_file(const char *path, const void *bytes, size_t size, gf_error *err);

#endif
