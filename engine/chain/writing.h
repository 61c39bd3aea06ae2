/* The options for writing a file, which commands and tee share. */
#ifndef GF_ENGINE_CHAIN_WRITING_H
#define GF_ENGINE_CHAIN_WRITING_H

#include "core/param.h"

enum {
    GF_WRITE_FORMAT,
    GF_WRITE_QUALITY,
    GF_WRITE_MAX_BYTES,
    GF_WRITE_SUBSAMPLING,
    GF_WRITE_PROGRESSIVE,
    GF_WRITE_OPTIMIZE,
    GF_WRITE_COMPRESSION,
    GF_WRITE_LOSSLESS,
    GF_WRITE_KEEP,
    GF_WRITE_STRIP,
    GF_WRITE_BACKGROUND,
    GF_WRITE_ALLOW_LOSS
};

extern const gf_param gf_writing_params[];

/* What --max-bytes says; 0 if it is not given, or makes no sense. */
uint64_t gf_max_bytes(const gf_options *options);

/* Fails if that makes no sense, or if they contradict each other. */
bool gf_check_writing(const gf_options *options, gf_error *err);

#endif
