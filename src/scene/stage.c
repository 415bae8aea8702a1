#include "scene/stage.h"

#include <string.h>

#include "base/transform.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"

#define LAY_OUT_RUN 64
#define DIGITS "0123456789"

/* --- What a lenient scene skips --- */

/* A value's path is found by a search from the root that messages are given. A lenient scene may
 * skip something in every entry, so its paths start at the entry. */
static const value *root_for(const scene_stage *stage, const scene_entry *entry) {
    return stage->desc->lenient ? entry->values : stage->document->root;
}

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

/* What the file says of a node. A child is as its parent, unless it says otherwise. */
typedef struct node_life {
    bool is_inactive, is_restored;
} node_life;

static node_life life_of(const scene_stage *stage, const scene_state *state, node_life life) {
    if (state->inactive != FLAG_NOT_GIVEN) {
        life.is_inactive = state->inactive == FLAG_TRUE;
        life.is_restored = stage->document->is_save && !life.is_inactive;
    }
    if (state->restored != FLAG_NOT_GIVEN) {
        life.is_restored = state->restored == FLAG_TRUE;
    }
    return life;
}

/* The timer of an instance that only the desc leaves inactive waits for it, so that nothing expires
 * behind a loading screen. */
static timer_setting timer_of(const scene_stage *stage, const scene_state *state, node_life life) {
    if (state->has_time_left && (life.is_inactive || !stage->desc->inactive)) {
        return (timer_setting){TIMER_FROM_NOW, state->seconds};
    }
    const bool is_given = state->has_time_left || state->has_auto_despawn;
    return (timer_setting){is_given ? TIMER_FROM_ACTIVATION : TIMER_OF_PREFAB, state->seconds};
}

/* Sets a node and all that are under it. An unknown child is left for the patch. */
static void set_nodes(const scene_stage *stage, const batch_tree *tree, uint32_t node,
                      const scene_state *state, node_life above) {
    const prefab_blueprint *blueprint = tree->pool->blueprint;
    const node_life life = life_of(stage, state, above);
    batch_node *nodes = &tree->nodes[node - tree->top];
    for (uint32_t i = 0; i < count_nodes_from(blueprint, node); i++) {
        nodes[i] = (batch_node){.is_absent = state->is_null,
                                .stays_inactive = life.is_inactive || stage->desc->inactive,
                                .is_restored = life.is_restored};
    }
    nodes->timer = timer_of(stage, state, life);
    for (const scene_state *child = state->first_child; child != NULL; child = child->next) {
        const uint32_t found = htch__blueprint_find(blueprint, node, child->name);
        if (found != NO_NODE && found != node) {
            set_nodes(stage, tree, found, child, life);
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
    static const scene_state usual = {0};
    set_nodes(stage, tree, top, entry->state != NULL ? entry->state : &usual,
              (node_life){.is_restored = stage->document->is_save});
    return HTCH_OK;
}

/* The prefab is gone, so what the file leaves out counts as the identity. */
static htch_transform given_transform(const value *values) {
    htch_transform transform = htch__identity_transform;
    const value *given = htch__given_member(values, "transform");
    for (size_t i = 0; i < TRANSFORM_MEMBER_COUNT; i++) {
        const value *member = htch__given_member(given, htch__transform_keys[i]);
        htch_transform read = transform;
        if (member != NULL && htch__transform_override(values, member, &read) == HTCH_OK) {
            const byte_span span = htch__transform_spans[i];
            memcpy((uint8_t *)&transform + span.offset, (uint8_t *)&read + span.offset, span.size);
        }
    }
    return transform;
}

static const value *given_child(const value *values, const char *name, size_t length) {
    const value *children = htch__given_member(values, "children");
    const size_t count =
        children != NULL && children->kind == VALUE_OBJECT ? children->list.count : 0;
    for (size_t i = 0; i < count; i++) {
        const value *child = &children->list.items[i];
        if (strncmp(child->name, name, length) == 0 && child->name[length] == '\0') {
            return child;
        }
    }
    return NULL;
}

/* Gives the tree an outer transform: that of the child which is its parent, within that entry. */
static htch_transform *pass_over_children(scene_stage *stage, const scene_entry *entry,
                                          batch_tree *tree) {
    htch_transform *outer = htch__arena_alloc(&stage->arena, sizeof *outer);
    if (outer == NULL) {
        return NULL;
    }
    *outer = htch__identity_transform;
    const value *values = stage->document->entries[entry->parent_entry].values;
    for (const char *slash = strchr(entry->parent->string.text, '/');
         slash != NULL && values != NULL; slash = strchr(slash + 1, '/')) {
        values = given_child(values, slash + 1, strcspn(slash + 1, "/"));
        htch_transform inner = given_transform(values);
        htch__transform_nest(&inner, outer);
        *outer = inner;
    }
    tree->outer = outer;
    return outer;
}

/* The entry goes to its skipped parent's own parent. */
static htch_status pass_over_parent(scene_stage *stage, const scene_entry *entry,
                                    batch_tree *tree) {
    const batch_tree *above = &stage->batch.trees[entry->parent_entry];
    htch_transform *outer = pass_over_children(stage, entry, tree);
    if (outer == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_transform own =
        given_transform(stage->document->entries[entry->parent_entry].values);
    htch__transform_nest(outer, &own);
    if (above->outer != NULL) {
        htch__transform_nest(outer, above->outer);
    }
    tree->parent = above->parent;
    tree->parent_node = above->parent_node;
    return HTCH_OK;
}

static htch_status find_parent(scene_stage *stage, const scene_entry *entry, batch_tree *tree) {
    const batch_tree *above = &stage->batch.trees[entry->parent_entry];
    if (above->pool == NULL) {
        return pass_over_parent(stage, entry, tree);
    }
    const char *slash = strchr(entry->parent->string.text, '/');
    const uint32_t node =
        find_node(above->pool->blueprint, above->top, slash != NULL ? slash + 1 : "");
    tree->parent = entry->parent_entry;
    tree->parent_node = node != NO_NODE ? node : above->top;
    if (node == NO_NODE) {
        const htch_status status = skip_or_fail(stage, entry, entry->parent);
        const bool has_memory = status != HTCH_OK || pass_over_children(stage, entry, tree) != NULL;
        return has_memory ? status : HTCH_NO_MEMORY;
    }
    if (above->nodes[node - above->top].is_absent) {
        return BAD_VALUE(stage->document->root, entry->parent,
                         "that child is null, so it does not spawn and cannot be a parent");
    }
    return HTCH_OK;
}

static htch_status lay_out_next(scene_stage *stage) {
    const uint32_t index = stage->document->start_order[stage->laid_out++];
    const scene_entry *entry = &stage->document->entries[index];
    batch_tree *tree = &stage->batch.trees[index];
    *tree = (batch_tree){.parent = NO_TREE};
    const htch_status status = lay_out_nodes(stage, entry, tree);
    return status == HTCH_OK && entry->parent != NULL
               ? htch__excuse(stage->faults, find_parent(stage, entry, tree))
               : status;
}

/* An entry costs less than reading the clock, so a run of them counts as one item of work. */
static htch_status lay_out(scene_stage *stage, time_budget *budget) {
    htch_status status = HTCH_OK;
    while (status == HTCH_OK && stage->laid_out < stage->document->entry_count) {
        status = lay_out_next(stage);
        if (stage->laid_out % LAY_OUT_RUN == 0 && htch__budget_is_spent(budget)) {
            break;
        }
    }
    return status;
}

static void use_pools(scene_stage *stage) {
    spawn_batch *batch = &stage->batch;
    for (const scene_reference *at = stage->document->references; at != NULL; at = at->next) {
        if (at->is_spawned && stage->pools[at->index].id != 0) {
            htch__batch_use_pool(batch, &batch->pools[at->index], stage->pools[at->index]);
        }
    }
}

static htch_status begin(scene_stage *stage) {
    const scene_document *document = stage->document;
    memory_arena *arena = &stage->arena;
    spawn_batch *batch = &stage->batch;
    *batch = (spawn_batch){
        .world = batch->world,
        .arena = arena,
        .pools = htch__arena_alloc(arena, document->reference_count * sizeof(batch_pool)),
        .trees =
            htch__arena_take(arena, document->entry_count * sizeof(batch_tree), sizeof(void *)),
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
    use_pools(stage);
    return HTCH_OK;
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
        .has_other_keys = true,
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
    const uint32_t count = stage->document->entry_count;
    if (status == HTCH_OK) {
        status = lay_out(stage, budget);
    }
    while (status == HTCH_OK && stage->laid_out == count && stage->reserved < count) {
        htch__values_prefetch(stage->document->instances, stage->reserved);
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
        stage->laid_out = 0;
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
    htch_status status = stage.batch.trees != NULL ? HTCH_OK : HTCH_NO_MEMORY;
    while (status == HTCH_OK && stage.laid_out < document->entry_count) {
        status = lay_out_next(&stage);
    }
    for (uint32_t i = 0; i < document->entry_count && status == HTCH_OK; i++) {
        status = rehearse_entry(&stage, i);
    }
    htch__arena_free(&stage.arena);
    return status;
}
