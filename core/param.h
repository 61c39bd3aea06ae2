/* Named options. One table of them yields parsing, range checks and help. */
#ifndef GF_CORE_PARAM_H
#define GF_CORE_PARAM_H

#include "core/image.h"

GF_BEGIN_C

typedef enum gf_param_type {
    GF_PARAM_FLAG,    /* takes no value */
    GF_PARAM_INTEGER, /* from min to max */
    GF_PARAM_NUMBER,  /* from min to max */
    GF_PARAM_POINT,   /* two integers with a comma between */
    GF_PARAM_PAIR,    /* two numbers with a comma between */
    GF_PARAM_CHOICE,
    GF_PARAM_COLOR,
    GF_PARAM_IMAGE, /* a file that the engine loads */
    GF_PARAM_TEXT,  /* its user parses it */
} gf_param_type;

/* What N% means in a parameter's numbers. */
typedef enum gf_param_unit {
    GF_PLAIN_NUMBER, /* nothing */
    GF_SAMPLE_VALUE, /* N / 100, since 1 is white */
    GF_PERCENTAGE,   /* N */
} gf_param_unit;

/* Tables of these end with an entry that has no name. */
typedef struct gf_param { /* NOLINT(*.Padding): the order suits the tables' initialisers */
    const char *name;
    gf_param_type type;
    const char *placeholder; /* stands for the value in help; choices need none */
    const char *help;
    const char *fallback; /* the default as a user would type it, if there is one */
    bool required;
    double min, max;
    const char *const *choices; /* ended by NULL */
    bool repeats;               /* every value counts, rather than the last */
    gf_param_unit unit;
} gf_param;

enum { GF_MAX_PARAMS = 16, GF_MAX_REPEATS = 128 };

/* What a parameter was set to, in an array parallel to its table. */
typedef struct gf_value {
    bool given;       /* by the user rather than by default */
    const char *text; /* borrowed; NULL if there is no value at all */
    int64_t integer;  /* or the index of a choice */
    double number;
    double list[4];       /* a point, a pair, or red, green, blue and alpha from 0 to 1 */
    const gf_view *image; /* set by the engine before planning */
} gf_value;

/* A table and its values. */
typedef struct gf_options {
    const gf_param *params;
    gf_value values[GF_MAX_PARAMS];

    /* All that the parameters which repeat were given, in order. */
    const char *repeated_text[GF_MAX_REPEATS];
    uint8_t repeated_index[GF_MAX_REPEATS];
    int repeated_count;
} gf_options;

/* Gives every parameter its default. `params` may be NULL for none. */
void gf_options_init(gf_options *options, const gf_param *params);

/* The index of the parameter with this name, or -1. */
int gf_options_find(const gf_options *options, const char *name);

/* Parses `text`, which must outlive the options, as the value of parameter `index`. */
bool gf_options_set(gf_options *options, int index, const char *text, gf_error *err);

/* Lists the values of a parameter that repeats, and ends them with NULL. */
void gf_options_list(const gf_options *options, int index, const char *texts[GF_MAX_REPEATS + 1]);

/* Fails if a required parameter has no value. */
bool gf_options_complete(const gf_options *options, gf_error *err);

/* Writes what a parameter accepts, such as "a whole number from 0 to 1000". */
void gf_param_describe(const gf_param *param, char *text, size_t size);

GF_END_C

#endif
