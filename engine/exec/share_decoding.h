/* Divides files between a GPU's decoders and the core that would otherwise wait for them. */
#ifndef GF_ENGINE_EXEC_SHARE_DECODING_H
#define GF_ENGINE_EXEC_SHARE_DECODING_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

/* Of at most GF_MOST_MEMBERS readers, sets those for the core to NULL. Some may be already. */
void gf_share_decoding(const gf_context *context, gf_reader **readers, int count);

#endif
