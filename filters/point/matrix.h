/* What matrix.c offers to other operations. */
#ifndef GF_FILTERS_MATRIX_H
#define GF_FILTERS_MATRIX_H

#include "filters/point/point.h"

/* Each row has three weights of at most 100 or so, and an offset in which 1 is white. */
gf_instruction gf_matrix_op(double rows[3][4], gf_depth depth);

#endif
