/*
 * GPU memory that another program owns. It lacks the alignment and slack that kernels need (see
 * step.h), so images are copied from and to it: on its owner's cudaStream_t, which is then waited
 * for. The foreign view's stride may be anything.
 */
#ifndef GF_DEVICE_FOREIGN_H
#define GF_DEVICE_FOREIGN_H

#include "core/image.h"

GF_BEGIN_C

/* Also gives every NaN the one form that kernels expect. */
bool gf_foreign_import(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                       gf_error *err);
bool gf_foreign_export(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                       gf_error *err);

GF_END_C

#endif
