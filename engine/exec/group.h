/*
 * Runs many tasks on a GPU together. Their files are decoded at once, each step of their plans is
 * one launch for them all where its kernel allows, and the results are encoded at once. So the
 * thread waits a few times for the group, and not for each image.
 */
#ifndef GF_ENGINE_EXEC_GROUP_H
#define GF_ENGINE_EXEC_GROUP_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

/* About how much of the device's memory a task takes in a group; 0 if it is better off alone. */
size_t gf_member_bytes(const gf_context *context, const gf_device *device, const gf_task *task);

/*
 * `bytes` is the size of the block that they share, and `context` has one thread. It gives no
 * verdicts: a member that is not done afterwards has to start again on its own, and so learns what
 * is wrong with it. False if the device, memory or writing failed, or it was interrupted.
 */
bool gf_render_group(gf_context *context, gf_device *device, gf_member *members, int count,
                     size_t bytes, gf_error *err);

#endif
