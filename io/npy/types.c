#include "io/npy/types.h"

#include <string.h>

static const gf_npy_type types[] = {
    {"u1", GF_U8, GF_SAMPLES_AS_HELD},  {"b1", GF_U8, GF_SAMPLES_AS_HELD},
    {"u2", GF_U16, GF_SAMPLES_AS_HELD}, {"u4", GF_F32, GF_SAMPLES_UINT32},
    {"u8", GF_F32, GF_SAMPLES_UINT64},  {"i1", GF_F32, GF_SAMPLES_INT8},
    {"i2", GF_F32, GF_SAMPLES_INT16},   {"i4", GF_F32, GF_SAMPLES_INT32},
    {"i8", GF_F32, GF_SAMPLES_INT64},   {"f2", GF_F32, GF_SAMPLES_FLOAT16},
    {"f4", GF_F32, GF_SAMPLES_AS_HELD}, {"f8", GF_F32, GF_SAMPLES_FLOAT64},
};

const gf_npy_type *gf_npy_type_called(const char *code)
{
    for (int i = 0; i < GF_COUNT(types); i++)
        if (strcmp(code, types[i].code) == 0)
            return &types[i];
    return NULL;
}

const char *gf_npy_code_of(gf_sample_type type, gf_depth depth)
{
    const gf_npy_type *found = types;
    while (found->type != type || found->depth != depth)
        found++;
    return found->code;
}
