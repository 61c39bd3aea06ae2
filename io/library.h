/*
 * Shared objects that are loaded only when a file needs them, so that start-up stays short. They
 * stay loaded. This is the one place that knows where they are.
 */
#ifndef GF_IO_LIBRARY_H
#define GF_IO_LIBRARY_H

#include "core/error.h"

/* Given a list of a library's functions, these make a structure of pointers, and their names. */
#define GF_SYMBOL_POINTER(name) __typeof__(name) *(name);
#define GF_SYMBOL_NAME(name) #name,

/* The name that a macro stands for. */
#define GF_NAME_OF(macro) GF_QUOTE(macro)
#define GF_QUOTE(name) #name

typedef struct gf_library {
    const char *title; /* for messages */
    const char *file;
    const char *const *symbols; /* ended by NULL */
} gf_library;

/*
 * Looks beside the program or libgpufilter, in the lib/gpufilter that was installed with them, and
 * then wherever the system does. Fills `pointers`, a structure that has one for each symbol.
 */
bool gf_library_load(const gf_library *library, void *pointers, gf_error *err);

/* The table of functions that one of our own modules has as its symbol. */
const void *gf_module_load(const char *title, const char *file, const char *symbol, gf_error *err);

#endif
