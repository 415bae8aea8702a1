#include "scene/stage.h"

#include <string.h>

#include "base/transform.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"

/* --- What a lenient scene skips --- */

/* A value's path is found by a search from the root that messages are given. A lenient scene may
 * skip something in every entry, so its paths start at the entry. */
static const value *root_for(const scene_stage *stage, const scene_entry *entry) {
    return stage->desc->lenient ? entry->values : stage->document->root;
}

#define DIGITS "0123456789"

/* Cuts the line, the column and each "[3]" out of a message, which leaves its cause. */
static void cut_places(char *message, const char *file) {
    const char *from = message;
    if (strncmp(from, file, strlen(file)) == 0) {
        from += strlen(file);
        from += strspn(from, ":" DIGITS);
    }
    while (*from != '\0') {
        const size_t digits = *from == '[' ? strspn(from + 1, DIGITS) : 0;
        if (digits > 0 && from[digits + 1] == ']') {
            from += digits + 2;
        } else {
            *message++ = *from++;
        }
    }
    *message = '\0';
}

/* A field that a thousand entries, or the items of a list, have lost is logged once. */
void htch__stage_log_skip(scene_stage *stage) {
    saved_error cause;
    htch__error_save(&cause);
    cut_places(cause.text, htch__value_file(stage->document->root));
    if (htch__table_get(&stage->logged, cause.text) != NULL) {
        return;
    }
    saved_error error;
    htch__error_save(&error);
    htch__assets_log(stage->assets, HTCH_LOG_WARNING, "%s (skipped)", error.text);
    char *copy = htch__arena_copy(&stage->log_arena, cause.text);
    if (copy != NULL) {
        (void)htch__table_set(&stage->logged, copy, copy);
    }
}

static void on_skip(void *stage) {
    htch__stage_log_skip(stage);
}

/* The last error has its cause, and gets its place. */
static htch_status skip_or_fail(scene_stage *stage, const scene_entry *entry,
                                const value *culprit) {
    htch__locate_value(root_for(stage, entry), culprit);
    if (stage->desc->lenient) {
        htch__stage_log_skip(stage);
    }
    return stage->desc->lenient ? HTCH_OK : htch__excuse(stage->faults, HTCH_BAD_DATA);
}

/* --- Nodes --- */

static uint32_t count_nodes_from(const prefab_blueprint *blueprint, uint32_t top) {
    return blueprint->nodes[top].end - top;
}

/* Gives NO_NODE, with the cause as the last error, if the prefab has no such child. */
static uint32_t find_node(const prefab_blueprint *blueprint, uint32_t top, const char *path) {
    uint32_t node = top;
    return *path == '\0' || htch__blueprint_need(blueprint, top, path, &node) == HTCH_OK ? node
                                                                                         : NO_NODE;
}

static double seconds_of(const value *given) {
    return given->kind == VALUE_NUMBER ? fabs(given->number.real) : HTCH_FOREVER;
}

static void set_inactive(const scene_stage *stage, batch_node *node, bool is_inactive) {
    node->stays_inactive = is_inactive || stage->desc->inactive;
    node->is_restored = !is_inactive && stage->document->is_save;
}

/* Returns whether the file has the node inactive. A timer of an instance that only the desc leaves
 * inactive waits for it, so that nothing expires behind a loading screen. */
static bool read_state(const scene_stage *stage, const value *object, bool is_inactive,
                       batch_node *node) {
    const value *inactive = htch__given_member(object, "inactive");
    const value *time_left = htch__given_member(object, "time_left");
    const value *auto_despawn = htch__given_member(object, "auto_despawn");
    is_inactive = inactive != NULL ? inactive->boolean : is_inactive;
    if (time_left != NULL) {
        const bool waits = stage->desc->inactive && !is_inactive;
        node->timer =
            (timer_setting){waits ? TIMER_FROM_ACTIVATION : TIMER_FROM_NOW, seconds_of(time_left)};
    } else if (auto_despawn != NULL) {
        const double delay = seconds_of(auto_despawn);
        node->timer = (timer_setting){TIMER_FROM_ACTIVATION, delay > 0 ? delay : HTCH_FOREVER};
    }
    return is_inactive;
}

/* `object` is NULL for a child that does not spawn. An unknown child is left for the patch. */
static void read_node(const scene_stage *stage, const batch_tree *tree, uint32_t node,
                      const value *object, bool is_inactive) {
    const prefab_blueprint *blueprint = tree->pool->blueprint;
    batch_node *nodes = &tree->nodes[node - tree->top];
    is_inactive = read_state(stage, object, is_inactive, nodes);
    const uint32_t count = count_nodes_from(blueprint, node);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].is_absent = object == NULL;
        set_inactive(stage, &nodes[i], is_inactive);
    }
    const value *children = htch__given_member(object, "children");
    for (size_t i = 0; children != NULL && i < children->list.count; i++) {
        const value *child = &children->list.items[i];
        const uint32_t found = htch__blueprint_find(blueprint, node, child->name);
        if (found != NO_NODE && found != node) {
            read_node(stage, tree, found, child->kind != VALUE_NULL ? child : NULL, is_inactive);
        }
    }
}

/* --- Laying out the trees. All are laid out before any is reserved, since values may name a later
 * entry --- */

static htch_status lay_out_nodes(scene_stage *stage, const scene_entry *entry, batch_tree *tree) {
    batch_pool *pool = &stage->batch.pools[entry->prefab];
    if (pool->blueprint == NULL) {
        return HTCH_OK;
    }
    const value *node = entry->node;
    const uint32_t top = node != NULL ? find_node(pool->blueprint, 0, node->string.text) : 0;
    if (top == NO_NODE) {
        return skip_or_fail(stage, entry, node);
    }
    const uint32_t count = count_nodes_from(pool->blueprint, top);
    tree->nodes = htch__arena_take(&stage->arena, count * sizeof *tree->nodes, sizeof(double));
    if (tree->nodes == NULL) {
        return HTCH_NO_MEMORY;
    }
    tree->pool = pool;
    tree->top = top;
    tree->node_count = count;
    tree->group = stage->desc->group != 0 ? stage->desc->group : entry->group;
    for (uint32_t i = 0; i < count; i++) {
        tree->nodes[i] = (batch_node){0};
        set_inactive(stage, &tree->nodes[i], false);
    }
    if (entry->has_state) {
        read_node(stage, tree, top, entry->values, false);
    }
    return HTCH_OK;
}

/* An entry whose parent is skipped keeps its place, and goes to that one's own parent. */
static htch_status pass_over_parent(scene_stage *stage, uint32_t parent, batch_tree *tree) {
    const batch_tree *above = &stage->batch.trees[parent];
    htch_transform *outer = htch__arena_alloc(&stage->arena, sizeof *outer);
    if (outer == NULL) {
        return HTCH_NO_MEMORY;
    }
    *outer = htch__identity_transform;
    const value *values = stage->document->entries[parent].values;
    const value *given = htch__given_member(values, "transform");
    for (size_t i = 0; i < TRANSFORM_MEMBER_COUNT; i++) {
        const value *member = htch__given_member(given, htch__transform_keys[i]);
        htch_transform read = *outer;
        if (member != NULL && htch__transform_override(values, member, &read) == HTCH_OK) {
            const byte_span span = htch__transform_spans[i];
            memcpy((uint8_t *)outer + span.offset, (uint8_t *)&read + span.offset, span.size);
        }
    }
    if (above->outer != NULL) {
        htch__transform_nest(outer, above->outer);
    }
    tree->outer = outer;
    tree->parent = above->parent;
    tree->parent_node = above->parent_node;
    return HTCH_OK;
}

static htch_status find_parent(scene_stage *stage, const scene_entry *entry, batch_tree *tree) {
    const batch_tree *above = &stage->batch.trees[entry->parent_entry];
    if (above->pool == NULL) {
        return pass_over_parent(stage, entry->parent_entry, tree);
    }
    const char *slash = strchr(entry->parent->string.text, '/');
    const uint32_t node =
        find_node(above->pool->blueprint, above->top, slash != NULL ? slash + 1 : "");
    tree->parent = entry->parent_entry;
    tree->parent_node = node != NO_NODE ? node : above->top;
    if (node == NO_NODE) {
        return skip_or_fail(stage, entry, entry->parent);
    }
    if (above->nodes[node - above->top].is_absent) {
        return BAD_VALUE(stage->document->root, entry->parent,
                         "that child is null, so it does not spawn and cannot be a parent");
    }
    return HTCH_OK;
}

static htch_status use_pools(scene_stage *stage) {
    const scene_document *document = stage->document;
    spawn_batch *batch = &stage->batch;
    htch_status status = HTCH_OK;
    for (const scene_reference *at = document->references; at != NULL && status == HTCH_OK;
         at = at->next) {
        if (at->is_spawned && stage->pools[at->index].id != 0) {
            status = htch__batch_use_pool(batch, &batch->pools[at->index], stage->pools[at->index]);
        }
    }
    return status;
}

static htch_status lay_out(scene_stage *stage) {
    const scene_document *document = stage->document;
    spawn_batch *batch = &stage->batch;
    htch_status status = HTCH_OK;
    for (uint32_t turn = 0; turn < document->entry_count && status == HTCH_OK; turn++) {
        const scene_entry *entry = &document->entries[document->start_order[turn]];
        batch_tree *tree = &batch->trees[document->start_order[turn]];
        tree->parent = NO_TREE;
        status = lay_out_nodes(stage, entry, tree);
        if (status == HTCH_OK && entry->parent != NULL) {
            status = htch__excuse(stage->faults, find_parent(stage, entry, tree));
        }
    }
    return status;
}

static htch_status begin(scene_stage *stage) {
    const scene_document *document = stage->document;
    memory_arena *arena = &stage->arena;
    spawn_batch *batch = &stage->batch;
    *batch = (spawn_batch){
        .world = batch->world,
        .arena = arena,
        .pools = htch__arena_alloc(arena, document->reference_count * sizeof(batch_pool)),
        .trees = htch__arena_alloc(arena, document->entry_count * sizeof(batch_tree)),
        .handles = htch__arena_alloc(arena, document->entry_count * sizeof(htch_instance)),
        .start_order = document->start_order,
        .attach_order = document->attach_order,
        .offset = stage->desc->position,
    };
    if (batch->pools == NULL || batch->trees == NULL || batch->handles == NULL) {
        return HTCH_NO_MEMORY;
    }
    batch->pool_count = document->reference_count;
    batch->tree_count = document->entry_count;
    stage->has_begun = true;
    const htch_status status = use_pools(stage);
    return status == HTCH_OK ? lay_out(stage) : status;
}

/* --- Reserving --- */

static htch_status find_instance(void *context, const char *name, uint64_t *token) {
    const scene_stage *stage = context;
    uint32_t entry = 0;
    const char *path = NULL;
    if (htch__scene_find(stage->document, name, &entry, &path) != HTCH_OK) {
        if (!stage->desc->lenient && htch__faults_are_few(stage->faults)) {
            htch__scene_suggest_name(stage->document, name);
        }
        return HTCH_BAD_DATA;
    }
    const batch_tree *tree = &stage->batch.trees[entry];
    const uint32_t node =
        tree->pool != NULL ? find_node(tree->pool->blueprint, tree->top, path) : 0;
    *token = htch__batch_token(entry, node);
    return node != NO_NODE ? HTCH_OK : HTCH_BAD_DATA;
}

/* The batch's own failures have no place yet. */
static htch_status locate(const scene_stage *stage, htch_status status) {
    const scene_document *document = stage->document;
    if (status != HTCH_OK && stage->batch.culprit < document->entry_count) {
        htch__locate_value(document->root, document->entries[stage->batch.culprit].values);
    }
    return status;
}

static patch_source values_of(scene_stage *stage, uint32_t index) {
    const scene_entry *entry = &stage->document->entries[index];
    return (patch_source){
        .root = root_for(stage, entry),
        .values = entry->values,
        .keys = htch__entry_keys,
        .child_keys = htch__child_keys,
        .allows_null_children = true,
        .on_skip = stage->desc->lenient ? on_skip : NULL,
        .find_instance = find_instance,
        .context = stage,
    };
}

static htch_status reserve_entry(scene_stage *stage, uint32_t index) {
    batch_tree *tree = &stage->batch.trees[index];
    if (tree->pool == NULL) {
        return HTCH_OK;
    }
    patch_source source = values_of(stage, index);
    stage->batch.culprit = SIZE_MAX;
    return locate(stage, htch__batch_reserve(&stage->batch, tree, &source));
}

htch_status htch__stage_reserve(scene_stage *stage, time_budget *budget) {
    if (stage->has_begun && !htch__batch_is_current(&stage->batch)) {
        htch__stage_release(stage);
    }
    htch_status status = stage->has_begun ? HTCH_OK : begin(stage);
    while (status == HTCH_OK && stage->reserved < stage->document->entry_count) {
        status = reserve_entry(stage, stage->reserved++);
        if (htch__budget_is_spent_soon(budget)) {
            break;
        }
    }
    return status;
}

htch_status htch__stage_commit(scene_stage *stage) {
    stage->batch.culprit = SIZE_MAX;
    const htch_status status = htch__batch_make_room(&stage->batch);
    if (status == HTCH_OK) {
        stage->has_begun = false;
        htch__batch_commit(&stage->batch);
    }
    return locate(stage, status);
}

void htch__stage_release(scene_stage *stage) {
    if (stage->has_begun) {
        htch__batch_release(&stage->batch);
        htch__arena_free(&stage->arena);
        stage->has_begun = false;
        stage->reserved = 0;
    }
}

void htch__stage_free(scene_stage *stage) {
    htch__arena_free(&stage->arena);
    htch__table_free(&stage->logged);
    htch__arena_free(&stage->log_arena);
}

/* --- Rehearsing, for a check --- */

static void on_bad_value(void *context) {
    const scene_stage *stage = context;
    (void)htch__excuse(stage->faults, HTCH_BAD_DATA);
}

static htch_status rehearse_entry(scene_stage *stage, uint32_t index) {
    const batch_tree *tree = &stage->batch.trees[index];
    /* Reference 0 takes any values that some prefab could. */
    const batch_pool *pool = tree->pool != NULL ? tree->pool : &stage->batch.pools[0];
    patch_source source = values_of(stage, index);
    source.blueprint = pool->blueprint;
    source.top = tree->top;
    source.on_skip = on_bad_value;
    memory_arena scratch = {.allocator = stage->arena.allocator};
    value_patch empty;
    const htch_status status = htch__patch_prepare(stage->batch.world, &source, &scratch, &empty);
    htch__arena_free(&scratch);
    return htch__excuse(stage->faults, status);
}

htch_status htch__stage_rehearse(htch_world *world, const scene_document *document,
                                 batch_pool *pools, fault_handler *faults) {
    scene_stage stage = {
        .document = document,
        .desc = &(htch_scene_desc){0},
        .batch = {.world = world, .pools = pools},
        .arena.allocator = document->arena.allocator,
        .faults = faults,
    };
    stage.batch.trees = htch__arena_alloc(&stage.arena, document->entry_count * sizeof(batch_tree));
    htch_status status = stage.batch.trees != NULL ? lay_out(&stage) : HTCH_NO_MEMORY;
    for (uint32_t i = 0; i < document->entry_count && status == HTCH_OK; i++) {
        status = rehearse_entry(&stage, i);
    }
    htch__arena_free(&stage.arena);
    return status;
}
