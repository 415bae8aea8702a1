#include "prefab/layers.h"

#include <string.h>

#include "base/error.h"
#include "base/table.h"
#include "prefab/blame.h"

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

/* The stack for `name`, which is new unless `by_name` has it. NULL when out of memory. */
static layer_stack *stack_for(merged_members *members, string_table *by_name, const char *name) {
    layer_stack *stack = htch__table_get(by_name, name);
    if (stack != NULL) {
        return stack;
    }
    stack = &members->stacks[members->count++];
    return htch__table_set(by_name, name, stack) ? stack : NULL;
}

static bool stack_members(layer_stack objects, value_layer *spare, string_table *by_name,
                          merged_members *members) {
    /* One document repeats no name, which spares most objects the table. */
    const bool names_repeat = objects.bottom != objects.top;
    if (names_repeat && !htch__table_reserve(by_name, objects.bottom->content->list.count)) {
        return false;
    }
    for (const value_layer *layer = objects.bottom; layer != NULL; layer = layer->above) {
        for (size_t i = 0; i < layer->content->list.count; i++) {
            const value *member = &layer->content->list.items[i];
            layer_stack *stack = names_repeat ? stack_for(members, by_name, member->name)
                                              : &members->stacks[members->count++];
            if (stack == NULL) {
                return false;
            }
            *spare = (value_layer){.content = member, .origin = layer->origin};
            push(stack, spare++);
        }
    }
    return true;
}

static void drop_removed(merged_members *members) {
    size_t kept = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (members->stacks[i].top->content->kind != VALUE_NULL) {
            members->stacks[kept++] = members->stacks[i];
        }
    }
    members->count = kept;
}

htch_status htch__layers_merge(memory_arena *arena, layer_stack objects, merged_members *out) {
    *out = (merged_members){0};
    const size_t weight = htch__layers_weight(objects);
    if (weight == 0) {
        return HTCH_OK;
    }
    value_layer *layers = htch__arena_alloc(arena, weight * sizeof *layers);
    out->stacks = htch__arena_alloc(arena, weight * sizeof *out->stacks);
    if (layers == NULL || out->stacks == NULL) {
        return HTCH_NO_MEMORY;
    }
    string_table by_name = {.allocator = arena->allocator};
    const bool stacked = stack_members(objects, layers, &by_name, out);
    htch__table_free(&by_name);
    if (!stacked) {
        out->count = 0;
        return HTCH_NO_MEMORY;
    }
    drop_removed(out);
    return HTCH_OK;
}

const layer_stack *htch__layers_member(const merged_members *members, const char *name) {
    for (size_t i = 0; i < members->count; i++) {
        if (strcmp(members->stacks[i].top->content->name, name) == 0) {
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

void htch__blame_layer(const value_layer *layer) {
    htch__blame_value(layer->origin->document->root, layer->content);
    htch__origin_append(layer->origin);
}
