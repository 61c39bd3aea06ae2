#include "workflows/regress/files.h"

#include "io/fs/input.h"
#include "io/fs/tree.h"
#include "io/isal.h"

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
    out->summing = true;
    gf_input in;
    const bool ok = (gf_input_open(&in, from, err) || gf_fail_in(err, "%s", from)) &&
                    pour(&in, from, out, to, err);
    gf_input_close(&in);
    return ok;
}

bool gf_checksum_file(const char *path, uint64_t *checksum, gf_error *err)
{
    gf_input in;
    bool ok = gf_input_open(&in, path, err);
    *checksum = 0;
    while (ok && !in.ended && (ok = gf_input_fill(&in, 1, err))) {
        *checksum = gf_crc64(*checksum, in.next, in.available);
        gf_input_skip(&in, in.available);
    }
    gf_input_close(&in);
    return ok || gf_fail_in(err, "%s", path);
}

bool gf_store_file(const char *path, const void *bytes, size_t size, gf_error *err)
{
    gf_path copy;
    gf_join(&copy, "", path);
    if (!gf_make_directories(copy.text, copy.text + 1, true, err))
        return false;
    gf_output out;
    const bool ok = gf_output_open(&out, path, GF_DRAFT_UNNAMED, err) &&
                    gf_output_write(&out, bytes, size, err) && gf_output_commit(&out, false, err);
    gf_output_close(&out);
    return ok || gf_fail_in(err, "%s", path);
}
