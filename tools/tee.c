#include "tools/tee.h"

#include "core/text.h"
#include "engine/chain/tee.h"
#include "io/fs/tree.h"
#include "tools/command.h"

static const char *directory_of(gf_path *directory, const char *path)
{
    gf_path parent;
    gf_join(&parent, "", path);
    parent.text[gf_base_name(parent.text) - parent.text] = '\0';
    return gf_join(directory, parent.text, ".");
}

/* Neither need exist yet. */
static bool is_same_output(const char *a, const char *b)
{
    gf_path above_a, above_b;
    if (gf_is_standard(a) || gf_is_standard(b))
        return strcmp(a, b) == 0;
    return gf_same_file(a, b) ||
           (strcmp(gf_base_name(a), gf_base_name(b)) == 0 &&
            gf_same_file(directory_of(&above_a, a), directory_of(&above_b, b)));
}

bool name_tees(tee_files *files, gf_job *job, gf_error *err)
{
    const int count = gf_count_tees(job->chain);
    if (count > 0 &&
        (!(job->tees = files->outputs = gf_alloc_zero(count * sizeof *files->outputs, err)) ||
         !(files->paths = gf_alloc(count * sizeof *files->paths, err))))
        return false;
    for (int i = 0; i < count; i++) {
        const char *path = files->outputs[i].path = files->paths[i].text;
        if (!gf_tee_path(gf_nth_tee(job->chain, i)->path, job->input ? job->input : "",
                         &files->paths[i], err))
            return false;
        for (int k = 0; k <= i; k++)
            if (is_same_output(path, k < i ? files->paths[k].text : job->output))
                return gf_fail(err, "tee: %.800s would be written twice", path);
    }
    return true;
}

void free_tees(tee_files *files)
{
    free(files->outputs);
    free(files->paths);
}

static int refuse(invocation *call, gf_error *err)
{
    (void)call;
    gf_error_set(err, "tee stands only in a chain, as in: gpufilter %s", tee_command.example);
    return EXIT_ERROR;
}

const command tee_command = {
    .name = "tee",
    .arguments = "PATH",
    .summary = "Write the image so far, and go on",
    .details =
        "The file is what the chain would write if it ended there. It is written with the "
        "command's options, except --format, and any that tee is given take their place. In "
        "PATH, {dir}, {name} and {ext} are the input's. In a batch, PATH is under DST and "
        "needs {name}, and the file is recorded and resumed like any other. An input is never "
        "replaced. verify passes over it.",
    .example = "run 'tee full.webp --quality 80 | thumbnail --size 64' in.png small.png",
    .groups = 1 << WRITING,
    .is_stage = true,
    .most = INT_MAX,
    .run = refuse,
};
