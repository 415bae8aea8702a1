#include "prefab/layers.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "prefab/error_location.h"

/* Up to this many members are matched by comparing each with the others. */
#define FEW_MEMBERS 16

size_t htch__layers_weight(layer_stack objects) {
    size_t weight = 0;
    for (const value_layer *layer = objects.bottom; layer != NULL; layer = layer->above) {
        weight += layer->content->list.count;
    }
    return weight;
}

/* An object patches an object. Anything else replaces all that is below it. */
static void push(layer_stack *stack, value_layer *layer) {
    if (stack->top != NULL && stack->top->content->kind == VALUE_OBJECT &&
        layer->content->kind == VALUE_OBJECT) {
        stack->top->above = layer;
    } else {
        stack->bottom = layer;
    }
    stack->top = layer;
}

static const char *name_of(const layer_stack *stack) {
    return stack->top->content->name;
}

/* Moves the one layer of `later` on top of `first`, which has the same name. */
static void join(layer_stack *first, layer_stack *later) {
    push(first, later->top);
    *later = (layer_stack){0};
}

static void join_few(layer_stack *stacks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; stacks[i].top != NULL && j < count; j++) {
            if (stacks[j].top != NULL && strcmp(name_of(&stacks[i]), name_of(&stacks[j])) == 0) {
                join(&stacks[i], &stacks[j]);
            }
        }
    }
}

static int compare_stacks(const void *left, const void *right) {
    const layer_stack *a = *(layer_stack *const *)left;
    const layer_stack *b = *(layer_stack *const *)right;
    const int order = strcmp(name_of(a), name_of(b));
    return order != 0 ? order : (a > b) - (a < b);
}

/* Sorting needs a fraction of the memory of a hash table, and no choice of names slows it. */
static bool join_many(const htch_allocator *allocator, layer_stack *stacks, size_t count) {
    layer_stack **sorted = htch__calloc(allocator, count, sizeof(layer_stack *));
    if (sorted == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &stacks[i];
    }
    qsort(sorted, count, sizeof(layer_stack *), compare_stacks);
    layer_stack *first = sorted[0];
    for (size_t i = 1; i < count; i++) {
        if (strcmp(name_of(first), name_of(sorted[i])) == 0) {
            join(first, sorted[i]);
        } else {
            first = sorted[i];
        }
    }
    htch__free(allocator, sorted, count * sizeof(layer_stack *));
    return true;
}

htch_status htch__layers_merge(memory_arena *arena, layer_stack objects, merged_members *out) {
    *out = (merged_members){0};
    const size_t weight = htch__layers_weight(objects);
    if (weight == 0) {
        return HTCH_OK;
    }
    value_layer *layers = htch__arena_take(arena, weight * sizeof *layers, _Alignof(value_layer));
    layer_stack *stacks = htch__arena_take(arena, weight * sizeof *stacks, _Alignof(layer_stack));
    if (layers == NULL || stacks == NULL) {
        return HTCH_NO_MEMORY;
    }
    size_t count = 0;
    for (const value_layer *layer = objects.bottom; layer != NULL; layer = layer->above) {
        for (size_t i = 0; i < layer->content->list.count; i++, count++) {
            layers[count] = (value_layer){&layer->content->list.items[i], layer->origin, NULL};
            stacks[count] = (layer_stack){&layers[count], &layers[count]};
        }
    }
    /* One document repeats no name. */
    const bool names_repeat = objects.bottom != objects.top;
    if (names_repeat && count <= FEW_MEMBERS) {
        join_few(stacks, count);
    } else if (names_repeat && !join_many(arena->allocator, stacks, count)) {
        return HTCH_NO_MEMORY;
    }
    out->stacks = stacks;
    for (size_t i = 0; i < count; i++) {
        if (stacks[i].top != NULL && stacks[i].top->content->kind != VALUE_NULL) {
            stacks[out->count++] = stacks[i];
        }
    }
    return HTCH_OK;
}

const layer_stack *htch__layers_member(const merged_members *members, const char *name) {
    for (size_t i = 0; i < members->count; i++) {
        if (strcmp(name_of(&members->stacks[i]), name) == 0) {
            return &members->stacks[i];
        }
    }
    return NULL;
}

void htch__origin_append(const layer_origin *origin) {
    for (const layer_origin *user = origin->user; user != NULL; user = user->user) {
        htch__error_append("; needed by %s", htch__value_file(user->document->root));
    }
}

void htch__locate_layer(const value_layer *layer) {
    htch__locate_value(layer->origin->document->root, layer->content);
    htch__origin_append(layer->origin);
}
