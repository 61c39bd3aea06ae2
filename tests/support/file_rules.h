/* Rules for what a file holds besides its first frame's pixels. */
#ifndef GF_TESTS_FILE_RULES_H
#define GF_TESTS_FILE_RULES_H

#include "io/reader.h"

/*
 * Takes any bytes. Plays them to a later frame, and amends their metadata, stores it as JPEG does
 * and reads it back. Fails if a refusal lacks a message, or if the metadata changes on the way.
 */
bool check_frames_and_metadata(gf_buffer file, gf_error *err);

/* The part of that for metadata. The `dice` choose among the checks. */
bool check_metadata(const gf_file_info *info, uint64_t dice, gf_error *err);

#endif
