#include "prefab/merge_tree.h"

#include <string.h>

#include "base/memory.h"
#include "base/table.h"
#include "prefab/error_location.h"

typedef struct tree_builder {
    merge_tree *tree;
    base_finder bases;
} tree_builder;

htch_status htch__merge_level(merge_tree *tree, memory_arena *arena, layer_stack objects,
                              merged_members *out) {
    /* More members than a prefab of the largest size can hold. */
    const size_t limit = htch__max_size(tree->max_size, htch__default_limits().json_size) / 4;
    tree->work += htch__layers_weight(objects);
    if (tree->work > limit) {
        htch__error_set("merging goes through more than %zu members; use fewer or smaller bases",
                        limit);
        htch__locate_layer(objects.top);
        return HTCH_TOO_LARGE;
    }
    return htch__layers_merge(arena, objects, out);
}

/* --- Bases --- */

/* The highest layer that says "base" decides, also if it says null. */
static value_layer chosen_base(const value_layer *layers) {
    value_layer base = {0};
    for (const value_layer *layer = layers; layer != NULL; layer = layer->above) {
        const value *mention = htch__value_member(layer->content, "base");
        if (mention != NULL) {
            base.content = mention->kind != VALUE_NULL ? mention : NULL;
            base.origin = layer->origin;
        }
    }
    return base;
}

static bool leads_from(const layer_origin *origin, const prefab_document *document) {
    while (origin != NULL && origin->document != document) {
        origin = origin->user;
    }
    return origin != NULL;
}

static htch_status cycle(const value_layer *base, const prefab_document *target) {
    htch__error_set("%s", htch__value_file(target->root));
    const layer_origin *origin = base->origin;
    for (; origin->document != target; origin = origin->user) {
        htch__error_prepend("%s -> ", htch__value_file(origin->document->root));
    }
    htch__error_prepend("cycle of bases or children: %s -> ", htch__value_file(target->root));
    htch__locate_value(base->origin->document->root, base->content);
    htch__origin_append(origin);
    return HTCH_BAD_DATA;
}

static htch_status put_below(merge_tree *tree, layer_stack *layers, const prefab_document *document,
                             const layer_origin *user, int depth) {
    layer_origin *origin = htch__arena_alloc(&tree->arena, sizeof *origin);
    value_layer *layer = htch__arena_alloc(&tree->arena, sizeof *layer);
    if (origin == NULL || layer == NULL) {
        return HTCH_NO_MEMORY;
    }
    *origin = (layer_origin){.document = document, .user = user, .depth = depth};
    *layer = (value_layer){.content = document->root, .origin = origin, .above = layers->bottom};
    layers->bottom = layer;
    tree->files_size += document->size;
    return HTCH_OK;
}

static htch_status follow_bases(const tree_builder *job, layer_stack *layers, int depth) {
    value_layer base = chosen_base(layers->bottom);
    for (int followed = 0; base.content != NULL; followed++) {
        const prefab_document *document = NULL;
        htch_status status =
            job->bases.find(job->bases.context, base.origin->document, base.content, &document);
        if (status != HTCH_OK || document == NULL) {
            /* The children known so far outrank the missing base, so theirs are wanted too. */
            job->tree->is_complete = false;
            return status;
        }
        if (leads_from(base.origin, document)) {
            job->tree->is_complete = false;
            return htch__excuse(job->bases.faults, cycle(&base, document));
        }
        if (followed == BASE_CHAIN_MAX) {
            htch__error_set("the chain of bases is longer than the limit of %d", BASE_CHAIN_MAX);
            htch__locate_layer(&base);
            return HTCH_TOO_LARGE;
        }
        status = put_below(job->tree, layers, document, base.origin, depth);
        if (status != HTCH_OK) {
            return status;
        }
        base = chosen_base(&(value_layer){document->root, layers->bottom->origin, NULL});
    }
    return HTCH_OK;
}

/* --- Children --- */

static htch_status name_clash(const layer_stack *first, const layer_stack *second) {
    const value *other = first->bottom->content;
    const value_layer *layer = second->bottom;
    htch__error_set("this child's name differs from \"%.*s\" in %s only in letter case or normal "
                    "form, which keys ignore; spell the two alike, or rename one",
                    htch__quotable_length(other->name), other->name, htch__value_file(other));
    htch__locate_name(layer->origin->document->root, layer->content);
    htch__origin_append(layer->origin);
    return HTCH_BAD_DATA;
}

static htch_status add_name(string_table *names, memory_arena *arena, layer_stack *child) {
    const char *name = child->top->content->name;
    folded_key folded;
    htch__path_fold(name, strlen(name), &folded);
    const layer_stack *other = htch__table_get(names, folded.text);
    if (other != NULL) {
        return name_clash(other, child);
    }
    const char *copy = htch__arena_string(arena, folded.text, folded.length);
    return copy != NULL && htch__table_set(names, copy, child) ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status check_names(const tree_builder *job, const merged_members *children) {
    const htch_allocator *allocator = job->tree->arena.allocator;
    memory_arena arena = {.allocator = allocator};
    string_table names = {.allocator = allocator};
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < children->count; i++) {
        status = htch__excuse(job->bases.faults, add_name(&names, &arena, &children->stacks[i]));
    }
    htch__table_free(&names);
    htch__arena_free(&arena);
    return status;
}

static htch_status admit_children(const tree_builder *job, const merged_members *children,
                                  int depth) {
    merge_tree *tree = job->tree;
    if (depth > CHILD_DEPTH_MAX) {
        htch__error_set("children nest deeper than the limit of %d", CHILD_DEPTH_MAX);
        htch__locate_layer(children->stacks[0].top);
        return HTCH_TOO_LARGE;
    }
    const size_t room = TREE_INSTANCES_MAX - tree->node_count;
    if (children->count > room) {
        htch__error_set("with all its children the prefab passes the limit of %d instances",
                        TREE_INSTANCES_MAX);
        htch__locate_layer(children->stacks[room].top);
        return HTCH_TOO_LARGE;
    }
    tree->node_count += (uint32_t)children->count;
    return children->count > 1 ? check_names(job, children) : HTCH_OK;
}

static htch_status grow_node(const tree_builder *job, merge_node *node, int depth);

static htch_status grow_children(const tree_builder *job, merge_node *node, layer_stack layers,
                                 int depth) {
    merge_tree *tree = job->tree;
    merged_members children;
    htch_status status = htch__merge_level(tree, &tree->arena, layers, &children);
    if (status != HTCH_OK || children.count == 0) {
        return status;
    }
    status = admit_children(job, &children, depth);
    if (status != HTCH_OK) {
        return status;
    }
    node->children = htch__arena_alloc(&tree->arena, children.count * sizeof *node->children);
    if (node->children == NULL) {
        return HTCH_NO_MEMORY;
    }
    node->child_count = children.count;
    for (size_t i = 0; status == HTCH_OK && i < children.count; i++) {
        node->children[i].layers = children.stacks[i];
        status = grow_node(job, &node->children[i], depth);
    }
    return status;
}

static htch_status grow_node(const tree_builder *job, merge_node *node, int depth) {
    merge_tree *tree = job->tree;
    htch_status status = follow_bases(job, &node->layers, depth);
    if (status == HTCH_OK) {
        status = htch__merge_level(tree, &tree->arena, node->layers, &node->members);
    }
    if (status != HTCH_OK) {
        return status;
    }
    const layer_stack *children = htch__layers_member(&node->members, "children");
    return children != NULL ? grow_children(job, node, *children, depth + 1) : HTCH_OK;
}

htch_status htch__merge_tree_make(const prefab_document *document, base_finder bases,
                                  const htch_allocator *allocator, size_t max_size,
                                  merge_tree *out) {
    *out = (merge_tree){
        .arena.allocator = allocator,
        .node_count = 1,
        .max_size = max_size,
        .is_complete = true,
    };
    const htch_status status = put_below(out, &out->root.layers, document, NULL, 0);
    if (status != HTCH_OK) {
        return status;
    }
    out->root.layers.top = out->root.layers.bottom;
    return grow_node(&(tree_builder){out, bases}, &out->root, 0);
}

void htch__merge_tree_free(merge_tree *tree) {
    htch__arena_free(&tree->arena);
}
