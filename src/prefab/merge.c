/* Three passes: the merge tree follows bases and children, the measure refuses what is too large,
 * and only then are the merged values built. */
#include "prefab/merge.h"

#include <string.h>

#include "prefab/measure.h"
#include "prefab/settings.h"

typedef struct prefab_builder {
    memory_arena *arena;
    fault_handler *faults;
    reference_collector references;
    prefab_node *nodes;
    uint32_t node_count;
    int depth;
    uint32_t ancestors[CHILD_DEPTH_MAX + 1]; /* by depth, down to the node being built */
} prefab_builder;

/* Makes `out` like `model`, with room for `count` items to fill. NULL when out of memory. */
static value *start_list(prefab_builder *builder, const value *model, size_t count, value *out) {
    value *items = htch__arena_alloc(builder->arena, count * sizeof *items);
    *out = *model;
    out->list = (value_list){.items = items, .count = count};
    return items;
}

/* For a value that replaces. Nothing in it is a patch, so nulls stay. What holds no
 * reference is shared with its document. */
static htch_status copy_value(prefab_builder *builder, const value_layer *layer, value *out) {
    const value *content = layer->content;
    *out = *content;
    if (!content->has_at_sign) {
        return HTCH_OK;
    }
    if (htch__is_reference(content)) {
        return htch__excuse_member(builder->faults, out,
                                   htch__collector_add(&builder->references, layer, out));
    }
    if (content->kind == VALUE_STRING) {
        out->string = (value_string){content->string.text + 1, content->string.length - 1};
        return HTCH_OK;
    }
    value *items = start_list(builder, content, content->list.count, out);
    htch_status status = items != NULL ? HTCH_OK : HTCH_NO_MEMORY;
    for (size_t i = 0; status == HTCH_OK && i < content->list.count; i++) {
        const value_layer item = {.content = &content->list.items[i], .origin = layer->origin};
        status = copy_value(builder, &item, &items[i]);
    }
    return status;
}

static htch_status build_value(prefab_builder *builder, layer_stack stack, value *out) {
    if (!htch__layers_need_merging(stack)) {
        return copy_value(builder, stack.top, out);
    }
    memory_arena scratch = {.allocator = builder->arena->allocator};
    merged_members members;
    htch_status status = htch__layers_merge(&scratch, stack, &members);
    value *items = start_list(builder, stack.top->content, members.count, out);
    if (items == NULL) {
        status = HTCH_NO_MEMORY;
    }
    for (size_t i = 0; status == HTCH_OK && i < members.count; i++) {
        status = build_value(builder, members.stacks[i], &items[i]);
    }
    htch__arena_free(&scratch);
    return status;
}

static htch_status build_node(prefab_builder *builder, const merge_node *node, uint32_t parent,
                              value *out);

static htch_status build_children(prefab_builder *builder, const merge_node *node, uint32_t index,
                                  const value *model, value *out) {
    value *items = start_list(builder, model, node->child_count, out);
    htch_status status = items != NULL ? HTCH_OK : HTCH_NO_MEMORY;
    builder->depth++;
    for (size_t i = 0; status == HTCH_OK && i < node->child_count; i++) {
        status = build_node(builder, &node->children[i], index, &items[i]);
    }
    builder->depth--;
    return status;
}

static bool note_origins(const prefab_builder *builder, const merge_node *node, prefab_node *out) {
    const layer_stack *components = htch__layers_member(&node->members, "components");
    const value_layer *bottom = components != NULL ? components->bottom : NULL;
    size_t count = 0;
    bool all_describe_root = true;
    for (const value_layer *layer = bottom; layer != NULL; layer = layer->above) {
        all_describe_root = all_describe_root && layer->origin->depth == 0;
        count++;
    }
    if (all_describe_root) {
        return true;
    }
    components_origin *origins = htch__arena_alloc(builder->arena, count * sizeof *origins);
    for (const value_layer *layer = bottom; origins != NULL && layer != NULL;
         layer = layer->above) {
        origins[out->origin_count++] =
            (components_origin){layer->content, builder->ancestors[layer->origin->depth]};
    }
    out->origins = origins;
    return origins != NULL;
}

static htch_status build_node(prefab_builder *builder, const merge_node *node, uint32_t parent,
                              value *out) {
    const uint32_t index = builder->node_count++;
    builder->ancestors[builder->depth] = index;
    const bool has_base = htch__layers_member(&node->members, "base") != NULL;
    const size_t count = node->members.count - (has_base ? 1 : 0);
    value *next = start_list(builder, node->layers.top->content, count, out);
    htch_status status = next != NULL ? HTCH_OK : HTCH_NO_MEMORY;
    for (size_t i = 0; status == HTCH_OK && i < node->members.count; i++) {
        const layer_stack member = node->members.stacks[i];
        const value *content = member.top->content;
        if (strcmp(content->name, "children") == 0) {
            status = build_children(builder, node, index, content, next++);
        } else if (strcmp(content->name, "base") != 0) {
            status = build_value(builder, member, next++);
        }
    }
    if (status != HTCH_OK) {
        return status;
    }
    builder->nodes[index] = (prefab_node){
        .name = index == 0 ? "" : out->name,
        .parent = parent,
        .components = htch__value_member(out, "components"),
    };
    if (!note_origins(builder, node, &builder->nodes[index])) {
        return HTCH_NO_MEMORY;
    }
    return htch__settings_read(out, out, builder->faults, &builder->nodes[index]);
}

static htch_status build(const merge_tree *tree, base_finder bases, merged_prefab *out) {
    value *root = htch__arena_alloc(&out->arena, sizeof *root);
    prefab_node *nodes = htch__arena_alloc(&out->arena, tree->node_count * sizeof *nodes);
    if (root == NULL || nodes == NULL) {
        return HTCH_NO_MEMORY;
    }
    prefab_builder builder = {
        .arena = &out->arena,
        .faults = bases.faults,
        .references = htch__collector_begin(&out->references, bases.files, &out->arena),
        .nodes = nodes,
    };
    const htch_status status = build_node(&builder, &tree->root, 0, root);
    htch__collector_end(&builder.references);
    out->tree = (prefab){
        .nodes = nodes,
        .node_count = tree->node_count,
        .links = out->references.links,
        .link_count = (uint32_t)out->references.link_count,
        .root = root,
        .is_partial = !tree->is_complete,
    };
    return status;
}

htch_status htch__prefab_merge(const prefab_document *document, base_finder bases,
                               const htch_allocator *allocator, size_t max_size,
                               merged_prefab *out) {
    *out = (merged_prefab){.arena.allocator = allocator};
    merge_tree tree;
    htch_status status = htch__merge_tree_make(document, bases, allocator, max_size, &tree);
    const bool can_build = tree.is_complete || bases.faults != NULL;
    if (status == HTCH_OK && can_build) {
        status = htch__merge_tree_measure(&tree);
    }
    if (status == HTCH_OK && can_build) {
        status = build(&tree, bases, out);
    }
    htch__merge_tree_free(&tree);
    if (status != HTCH_OK) {
        htch__merged_free(out);
    }
    return status;
}

void htch__merged_free(merged_prefab *merged) {
    htch__references_free(merged->arena.allocator, &merged->references);
    htch__arena_free(&merged->arena);
    merged->tree = (prefab){0};
}
