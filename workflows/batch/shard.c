#include "workflows/batch/shard.h"

#include <stdlib.h>

#include "core/hash.h"
#include "core/scan.h"

bool gf_shard_owns(gf_shard shard, const char *input)
{
    return shard.count <= 1 || gf_hash_text(input) % shard.count == (uint64_t)shard.index;
}

static bool valid(gf_shard shard)
{
    return shard.index >= 0 && shard.index < shard.count && shard.count <= INT32_MAX;
}

static bool variable(const char *name, int64_t *value, gf_error *err)
{
    const char *text = getenv(name), *end = text;
    if (!text)
        return gf_fail(err, "%s is not set", name);
    if (gf_scan_integer(&end, value) && !*end && *value >= 0 && *value <= INT32_MAX)
        return true;
    return gf_fail(err, "%s must be a whole number, not '%.40s'", name, text);
}

/* The process's place among those that one mpirun or srun started. It stays zero if none did. */
static bool find_rank(gf_shard *rank, gf_error *err)
{
    /*
     * A job's script has SLURM_PROCID and SLURM_NTASKS too, yet runs once; so these count only
     * where they were handed on alone, as into a container.
     */
    const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
        {"SLURM_PROCID", "SLURM_NTASKS"},
    };
    for (int i = 0; i < GF_COUNT(launchers) - (getenv("SLURM_JOB_ID") != NULL); i++) {
        const char *index = launchers[i][0], *count = launchers[i][1];
        if (getenv(index) && getenv(count))
            return variable(index, &rank->index, err) && variable(count, &rank->count, err) &&
                   (valid(*rank) || gf_fail(err, "%s must be less than %s", index, count));
    }
    return true;
}

/* Tasks are numbered from 0 whatever their IDs, so that any array covers all of the files. */
static bool find_array_task(gf_shard *task, gf_error *err)
{
    if (!getenv("SLURM_ARRAY_TASK_ID"))
        return true;
    int64_t id, first, last, step = 1;
    if (!variable("SLURM_ARRAY_TASK_ID", &id, err) ||
        !variable("SLURM_ARRAY_TASK_MIN", &first, err) ||
        !variable("SLURM_ARRAY_TASK_MAX", &last, err) ||
        !variable("SLURM_ARRAY_TASK_COUNT", &task->count, err) ||
        (getenv("SLURM_ARRAY_TASK_STEP") && !variable("SLURM_ARRAY_TASK_STEP", &step, err)))
        return false;
    if (task->count <= 2)
        step = last - first;
    step = GF_MAX(step, 1);
    task->index = (id - first) / step;
    if (valid(*task) && last == first + (task->count - 1) * step &&
        id == first + task->index * step)
        return true;
    return gf_fail(err, "this job array is a list with gaps, in which no task can find its place; "
                        "submit a range, and what is finished will be skipped");
}

static bool find_shard(gf_shard *shard, gf_error *err)
{
    gf_shard rank = {0}, task = {0};
    if (!find_rank(&rank, err) || !find_array_task(&task, err))
        return false;
    if (!rank.count && !task.count)
        return gf_fail(err, "this was not started by srun, mpirun or a Slurm job array; give I/N");
    rank.count = GF_MAX(rank.count, 1);
    *shard = (gf_shard){task.index * rank.count + rank.index, GF_MAX(task.count, 1) * rank.count};
    return true;
}

bool gf_parse_shard(const char *text, gf_shard *shard, gf_error *err)
{
    if (strcmp(text, "auto") == 0)
        return find_shard(shard, err) || gf_fail_in(err, "--shard auto");
    const char *at = text;
    if (gf_scan_integer(&at, &shard->index) && gf_scan_char(&at, '/') &&
        gf_scan_integer(&at, &shard->count) && !*at && valid(*shard))
        return true;
    return gf_fail(err, "--shard must be auto, or I/N with I from 0 to N - 1, not '%.100s'", text);
}
