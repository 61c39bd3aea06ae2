/* Checks what a caller asks of gf_tensor_load(), and puts it in the engine's terms. */
#ifndef GF_API_TENSOR_OPTIONS_H
#define GF_API_TENSOR_OPTIONS_H

#include "api/context.h"

/* It points into itself, so it must stay where it is. */
typedef struct gf_tensor_request {
    gf_tensor_item *items;
    int count;
    gf_tensor tensor;
    gf_preprocessing preprocessing; /* but for each item's part */
    gf_box_ranges ranges;
    gf_tensor_format format; /* of its image, only the depth is known */
    const gf_chain *chain;   /* may be NULL */
    bool orient;
} gf_tensor_request;

bool gf_read_tensor_request(gf_tensor_request *request, const gf_library *library,
                            gf_tensor_item *items, int count, const gf_tensor_options *options,
                            const gf_tensor *tensor, gf_error *err);

/* The items are as large as the caller's release has them. */
GF_INLINE gf_tensor_item *gf_item_at(const gf_tensor_request *request, int index)
{
    return (gf_tensor_item *)((char *)request->items + index * request->items->size);
}

#endif
