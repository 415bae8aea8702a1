/* No value counts for more than its shortest spelling, so a file that is within the limit and has
 * no base is never refused. */
#include "prefab/measure.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct tally {
    merge_tree *tree;
    size_t size;
} tally;

static htch_status add(tally *total, size_t size, const value_layer *layer) {
    total->size += size;
    if (total->size <= total->tree->max_size) {
        return HTCH_OK;
    }
    htch__error_set("once merged, the prefab is larger than the limit of %zu bytes "
                    "(htch_limits.json_size)",
                    total->tree->max_size);
    htch__locate_layer(layer);
    return HTCH_TOO_LARGE;
}

static size_t number_size(const value_number *number) {
    if (!htch__number_is_integer(*number)) {
        return strlen("0.5");
    }
    uint64_t rest = number->magnitude;
    size_t zeros = 0;
    for (; rest != 0 && rest % 10 == 0; rest /= 10) {
        zeros++;
    }
    size_t size = htch__min_size(zeros, strlen("e9")) + (number->real < 0 ? 1 : 0);
    do {
        size++;
        rest /= 10;
    } while (rest != 0);
    return size;
}

static size_t name_size(const value *member) {
    return htch__value_name_place(member).line != 0 ? strlen(member->name) + strlen("\"\":") : 0;
}

/* Its brackets and commas. */
static size_t list_size(size_t count) {
    return count == 0 ? 2 : count + 1;
}

/* With its name. This goes through the whole value, which one file bounds. */
static size_t written_size(const value *content) {
    size_t size = name_size(content);
    switch (content->kind) {
    case VALUE_NUMBER:
        return size + number_size(&content->number);
    case VALUE_STRING:
        return size + content->string.length + strlen("\"\"");
    case VALUE_ARRAY:
    case VALUE_OBJECT:
        for (size_t i = 0; i < content->list.count; i++) {
            size += written_size(&content->list.items[i]);
        }
        return size + list_size(content->list.count);
    default:
        return size + strlen("true");
    }
}

static htch_status measure_stack(tally *total, layer_stack stack) {
    const value *content = stack.top->content;
    if (!htch__layers_need_merging(stack)) {
        return add(total, written_size(content), stack.top);
    }
    memory_arena scratch = {.allocator = total->tree->arena.allocator};
    merged_members members = {0};
    htch_status status = htch__merge_level(total->tree, &scratch, stack, &members);
    if (status == HTCH_OK) {
        status = add(total, name_size(content) + list_size(members.count), stack.top);
    }
    for (size_t i = 0; status == HTCH_OK && i < members.count; i++) {
        status = measure_stack(total, members.stacks[i]);
    }
    htch__arena_free(&scratch);
    return status;
}

static htch_status measure_node(tally *total, const merge_node *node) {
    const value_layer *own = node->layers.top;
    htch_status status = add(total, name_size(own->content) + list_size(0), own);
    for (size_t i = 0; status == HTCH_OK && i < node->members.count; i++) {
        const layer_stack member = node->members.stacks[i];
        const value *content = member.top->content;
        if (strcmp(content->name, "children") == 0) {
            status = add(total, name_size(content) + list_size(node->child_count), member.top);
        } else if (strcmp(content->name, "base") != 0) {
            status = measure_stack(total, member);
        }
    }
    for (size_t i = 0; status == HTCH_OK && i < node->child_count; i++) {
        status = measure_node(total, &node->children[i]);
    }
    return status;
}

htch_status htch__merge_tree_measure(merge_tree *tree) {
    if (tree->files_size <= tree->max_size) {
        return HTCH_OK;
    }
    return measure_node(&(tally){.tree = tree}, &tree->root);
}
