/* Decodes a file only for its verdict on damage. */
#ifndef GF_IO_CHECK_H
#define GF_IO_CHECK_H

#include "io/reader.h"

/* Instead of any reading, decodes every row on this thread and keeps none. */
bool gf_reader_check(gf_reader *reader, gf_error *err);

#endif
