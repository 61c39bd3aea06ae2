/* The checksum by which records know an output: the CRC-64 that xz uses. It can never change. */
#ifndef GF_WORKFLOWS_BATCH_CHECKSUM_H
#define GF_WORKFLOWS_BATCH_CHECKSUM_H

#include "io/format.h"

typedef struct gf_content {
    uint64_t checksum;
    const gf_format *format; /* by the first bytes; NULL if they are of none */
} gf_content;

/* Reads a whole file, whatever its position. The cause of a failure is in errno. */
bool gf_read_content(int fd, gf_content *content);

#endif
