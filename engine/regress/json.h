/* Reads a user's JSON file through cJSON. */
#ifndef GF_ENGINE_REGRESS_JSON_H
#define GF_ENGINE_REGRESS_JSON_H

#include <cjson/cJSON.h>

#include "core/error.h"

/* An error names the file and, for bad syntax, line and column. Free it with cJSON_Delete(). */
cJSON *gf_read_json(const char *path, gf_error *err);

#endif
