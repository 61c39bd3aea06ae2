/* Operations and commands alike, as help, the manual page and completions present them. */
#ifndef GF_TOOLS_TOPIC_H
#define GF_TOOLS_TOPIC_H

#include "tools/command.h"

enum { MAX_OPTIONS = (GROUP_COUNT + 1) * GF_MAX_PARAMS };

typedef struct topic {
    const char *name, *summary, *details;
    char arguments[64]; /* such as "IN OUT" */
    char usage[128];    /* such as "sobel [OPTIONS] IN OUT" */
    char example[256];  /* likewise without the program's name */
    const gf_op *op;    /* if it is an operation */
    bool in_chains;     /* it is one, or another stage of a chain */
    unsigned groups;    /* GENERAL included */
} topic;

topic topic_of(const command *what, const gf_op *op);

/* The operations come first, and then the commands. False after the last. */
bool topic_at(int index, topic *found);

/* Ended by NULL. */
typedef struct option_list {
    const gf_param *items[MAX_OPTIONS + 1];
} option_list;

/* The operation's own options, if there is one, and then the groups', the general ones last. */
option_list list_options(const gf_op *op, unsigned groups);

/* What stands for an option's value; empty for a flag. */
const char *placeholder_of(const gf_param *param);

/* Its help, with its range and default. */
void explain_option(const gf_param *param, char *text, size_t size);

#endif
