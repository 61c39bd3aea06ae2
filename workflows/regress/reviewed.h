/* Ties an update to the files that a reviewer saw. */
#ifndef GF_WORKFLOWS_REGRESS_REVIEWED_H
#define GF_WORKFLOWS_REGRESS_REVIEWED_H

#include "workflows/regress/suite.h"

/* Of the case's files as they are now. */
bool gf_take_fingerprint(const gf_suite *suite, const gf_case *c, gf_fingerprint *fingerprint,
                         gf_error *err);

/* Fails unless every image in the suite's list is as it was reviewed, or is accepted already. */
bool gf_check_reviewed(const gf_suite *suite, gf_error *err);

/* Fails if the copy that has this checksum is not of the actual image that was judged. */
bool gf_check_copy(const gf_suite *suite, const gf_case *c, uint64_t checksum, gf_error *err);

#endif
