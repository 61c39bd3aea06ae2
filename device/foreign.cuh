// What waiting and queued calls both do with another program's memory.
#ifndef GF_DEVICE_FOREIGN_CUH
#define GF_DEVICE_FOREIGN_CUH

#include <cuda_runtime.h>

#include "core/image.h"

namespace gf
{

// Selects the GPU, and refuses a pointer that belongs elsewhere.
bool reach_foreign(int gpu, const gf_view *foreign, gf_error *err);

// Both queue their work. The views hold the same rows.
cudaError_t copy_rows(const gf_view *to, const gf_view *from, cudaStream_t stream);
cudaError_t import_rows(const gf_view *ours, const gf_view *foreign, cudaStream_t stream);

} // namespace gf

#endif
