/* Reads a user's JSON file through cJSON, which is loaded only then. */
#ifndef GF_WORKFLOWS_REGRESS_JSON_H
#define GF_WORKFLOWS_REGRESS_JSON_H

#include <cjson/cJSON.h>

#include "io/library.h"

/* clang-format off */
#define GF_CJSON(X)                                                                                \
    X(cJSON_AddItemToArray) X(cJSON_CreateArray) X(cJSON_CreateString) X(cJSON_Delete)             \
    X(cJSON_GetArraySize) X(cJSON_GetNumberValue) X(cJSON_GetObjectItemCaseSensitive)              \
    X(cJSON_IsArray) X(cJSON_IsFalse) X(cJSON_IsNull) X(cJSON_IsNumber) X(cJSON_IsObject)          \
    X(cJSON_IsString) X(cJSON_IsTrue) X(cJSON_ParseWithOpts)
/* clang-format on */

typedef struct gf_cjson {
    GF_CJSON(GF_SYMBOL_POINTER)
} gf_cjson;

bool gf_cjson_load(gf_cjson *json, gf_error *err);

/* An error names the file and, for bad syntax, line and column. Free it with cJSON_Delete(). */
cJSON *gf_read_json(const gf_cjson *json, const char *path, gf_error *err);

#endif
