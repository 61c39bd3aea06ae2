#include "workflows/regress/files.h"

#include "io/fs/input.h"

static bool pour(gf_input *in, const char *from, gf_output *out, const char *to, gf_error *err)
{
    while (!in->ended) {
        if (!gf_input_fill(in, 1, err))
            return gf_fail_in(err, "%s", from);
        if (!gf_output_write(out, in->next, in->available, err))
            return gf_fail_in(err, "%s", to);
        gf_input_skip(in, in->available);
    }
    return true;
}

bool gf_start_copy(gf_output *out, const char *from, const char *to, gf_draft draft, gf_error *err)
{
    if (!gf_output_open(out, to, draft, err))
        return gf_fail_in(err, "%s", to);
    gf_input in;
    const bool ok = (gf_input_open(&in, from, err) || gf_fail_in(err, "%s", from)) &&
                    pour(&in, from, out, to, err);
    gf_input_close(&in);
    return ok;
}
