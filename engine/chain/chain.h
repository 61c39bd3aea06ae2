/* Operations with their options, before anything is known of the image. */
#ifndef GF_ENGINE_CHAIN_CHAIN_H
#define GF_ENGINE_CHAIN_CHAIN_H

#include "engine/chain/second.h"
#include "engine/chain/words.h"
#include "filters/op.h"

GF_BEGIN_C

enum { GF_MAX_OPERATIONS = 256 };

typedef struct gf_operation {
    const gf_op *op;
    gf_options options;
    gf_view second;                    /* the image that an option names, once loaded; owned */
    gf_second_colours *second_colours; /* loaded with it */
    const char *second_format;         /* of its file */
    const char *path;                  /* a tee's template */
} gf_operation;

/* All zero is an empty chain. */
typedef struct gf_chain {
    gf_operation *operations;
    int count;
    gf_words words; /* what the options' texts point into, if the chain was parsed */
} gf_chain;

/* Parses text such as "gray | box --radius 2". Free the chain even after an error. */
bool gf_chain_parse(gf_chain *chain, const char *text, gf_error *err);

/* The same for a caller that writes files, so that the chain may have tees. */
bool gf_chain_parse_with_tees(gf_chain *chain, const char *text, gf_error *err);

bool gf_chain_append(gf_chain *chain, const gf_op *op, const gf_options *options, gf_error *err);
void gf_chain_free(gf_chain *chain);

/* Whether it makes its own image rather than reading one. */
bool gf_chain_generates(const gf_chain *chain);

int gf_count_tees(const gf_chain *chain);

/* The chain's tee with this number, from 0. */
const gf_operation *gf_nth_tee(const gf_chain *chain, int number);

/* The index of the parameter that names an operation's second input, or -1. */
int gf_second_input_param(const gf_op *op);

/* Whether an option's text may have fields, such as {name}, and is otherwise taken as it stands. */
bool gf_is_template(const gf_param *param);

/* The file that an operation takes as its second input, or NULL. */
const char *gf_second_input_path(const gf_operation *operation);

/* Fails if more than one of the chain's second inputs and `others` read standard input. */
bool gf_check_standard_input(const gf_chain *chain, int others, gf_error *err);

/* Appends the chain's steps. Second inputs must be loaded, and outlive the plan. */
bool gf_chain_plan(const gf_chain *chain, gf_plan *plan, gf_error *err);

/* The same for a file, whose path fills in the templates. */
bool gf_chain_plan_for(const gf_chain *chain, const char *input, gf_plan *plan, gf_error *err);

GF_END_C

#endif
