/* RFC 7396, for any number of patches at once.
 *
 * Whatever documents say about one value forms a stack of layers, the base at the bottom. Patches
 * are never applied two at a time: that would copy what a later one replaces, and would spend a
 * null before the base of a child, which it may be meant for, is known. */
#ifndef HTCH_PREFAB_LAYERS_H
#define HTCH_PREFAB_LAYERS_H

#include "prefab/document.h"

/* How a document came into a merge. */
typedef struct layer_origin {
    const prefab_document *document;
    const struct layer_origin *user; /* the one that named it as a base; NULL for the prefab */
    int depth;                       /* of the node that it describes */
} layer_origin;

typedef struct value_layer {
    const value *content;
    const layer_origin *origin;
    const struct value_layer *above;
} value_layer;

/* One or more objects, or else one value that is not null. */
typedef struct layer_stack {
    value_layer *bottom, *top;
} layer_stack;

typedef struct merged_members {
    layer_stack *stacks; /* in the order first written */
    size_t count;
} merged_members;

/* False if the stack stands for its top value, exactly as that is written. */
static inline bool htch__layers_need_merging(layer_stack stack) {
    const value *top = stack.top->content;
    return top->kind == VALUE_OBJECT && (stack.bottom != stack.top || top->has_null);
}

/* The number of members in all the layers of a stack of objects: what merging them costs. */
size_t htch__layers_weight(layer_stack objects);

/* Merges one level of a stack of objects: the members that remain, and the layers of each. */
htch_status htch__layers_merge(memory_arena *arena, layer_stack objects, merged_members *out);

/* The stack of the member called `name`, or NULL. The search is linear. */
const layer_stack *htch__layers_member(const merged_members *members, const char *name);

/* Ends the last error with the documents that led to `origin`, if it is not the prefab itself. */
void htch__origin_append(const layer_origin *origin);
/* Adds those, and the place and path of the layer's content. */
void htch__locate_layer(const value_layer *layer);

#endif
