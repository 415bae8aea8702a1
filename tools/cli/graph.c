#include "graph.h"

#include <stdlib.h>
#include <string.h>

#include "bulk.h"
#include "heap.h"
#include "keys.h"
#include "text.h"

size_t htch__graph_find(graph *all, const char *key) {
    byte_buffer own_spelling = new_text();
    htch_file_info file;
    if (htch_file_get_info(all->tool->assets, key, &file) == HTCH_OK) {
        htch__buffer_format(&own_spelling, "%s%s", file.key,
                            htch__key_has_type(all->tool, key, "sprite") ? htch__fragment_of(key)
                                                                         : "");
    } else {
        htch__buffer_text(&own_spelling, key);
    }
    size_t index = 0;
    if (htch__string_set_add(&all->keys, chars_of(&own_spelling), &index)) {
        all->nodes =
            htch__array_reserve(all->nodes, &all->node_capacity, index + 1, sizeof *all->nodes);
        all->nodes[index] = (node){.key = all->keys.items[index]};
    }
    htch__buffer_free(&own_spelling);
    return index;
}

static bool is_excluded(const graph *all, const char *key) {
    return all->excluded != NULL && htch__has_file_of(all->tool, all->excluded, key);
}

size_t htch__graph_want(graph *all, const char *key) {
    const size_t index = htch__graph_find(all, key);
    node *wanted = &all->nodes[index];
    wanted->is_guess = false;
    /* No load has looked for a deferred file, so a missing one is queued to be reported. */
    htch_file_info file;
    const bool is_skipped = all->skips_leaves && !htch__key_may_be_scene(all->tool, key) &&
                            (htch__key_has_type(all->tool, key, "texture") ||
                             htch__key_has_type(all->tool, key, "bytes")) &&
                            htch_file_get_info(all->tool->assets, key, &file) == HTCH_OK;
    if (!is_skipped && !is_excluded(all, key)) {
        htch__string_set_add(&all->queue, wanted->key, NULL);
    }
    return index;
}

static void guess_sheet(graph *all, const char *file) {
    byte_buffer key = new_text();
    htch__buffer_format(&key, "%s#*", file);
    const size_t count_before = all->keys.count;
    if (htch__key_has_type(all->tool, chars_of(&key), "sprite") &&
        !htch__key_is_scene(all->tool, file) &&
        htch__graph_find(all, chars_of(&key)) == count_before) {
        htch__graph_want(all, chars_of(&key));
        all->nodes[count_before].is_guess = true;
    }
    htch__buffer_free(&key);
}

void htch__graph_want_all(graph *all, const string_set *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->items[i];
        htch__graph_want(all, key);
        if (htch__key_has_type(all->tool, key, "bytes")) {
            guess_sheet(all, key);
        }
    }
}

static void add_edge(graph *all, const edge *added) {
    node *holder = &all->nodes[all->visiting];
    holder->edges = htch__array_reserve(holder->edges, &holder->edge_capacity,
                                        holder->edge_count + 1, sizeof *holder->edges);
    holder->edges[holder->edge_count++] = *added;
    holder->has_failed_reference = holder->has_failed_reference || added->error != NULL;
}

static void visit_reference(const htch_reference *reference, void *user) {
    graph *all = user;
    edge added = {
        .kind = (relation)reference->kind,
        .key = htch__copy_of(reference->key),
        .file = htch__copy_of(reference->file),
        .line = reference->line,
        .column = reference->column,
        .status = reference->status,
        .error = htch__copy_of(reference->error),
        .memory = reference->memory,
    };
    add_edge(all, &added);
}

static void resolve_edges(graph *all) {
    edge *edges = all->nodes[all->visiting].edges; /* nodes move as they are added; these do not */
    const size_t count = all->nodes[all->visiting].edge_count;
    for (size_t i = 0; i < count; i++) {
        const bool is_only_read = edges[i].kind == RELATION_BASE;
        edges[i].target = is_only_read ? htch__graph_find(all, edges[i].key)
                                       : htch__graph_want(all, edges[i].key);
    }
}

static void add_sheet_edge(graph *all, const char *sprite) {
    byte_buffer file = new_text();
    htch__buffer_append(&file, sprite, (size_t)(htch__fragment_of(sprite) - sprite));
    const edge added = {
        .target = htch__graph_find(all, chars_of(&file)),
        .kind = RELATION_SHEET,
        .key = htch__copy_of(chars_of(&file)),
        .file = htch__copy_of(chars_of(&file)),
    };
    add_edge(all, &added);
    htch__buffer_free(&file);
}

/* Whether the file has the words that every sheet has. */
static bool looks_like_sheet(const session *tool, const char *key) {
    byte_buffer file = htch__file_as_ascii(tool, key);
    const char *chars = chars_of(&file);
    const bool is_atlas = strpbrk(chars, "{<") == NULL &&
                          (strstr(chars, "size:") != NULL || strstr(chars, "bounds:") != NULL);
    const bool is_sheet =
        strstr(chars, "<SubTexture") != NULL || strstr(chars, "\"SPRITES\"") != NULL || is_atlas ||
        (strstr(chars, "\"frames\"") != NULL && strstr(chars, "\"frame\"") != NULL &&
         strstr(chars, "\"w\"") != NULL && strstr(chars, "\"h\"") != NULL);
    htch__buffer_free(&file);
    return is_sheet;
}

/* A file that fails as a sheet may be any other JSON or XML, which is no fault. */
static void settle_guess(const graph *all, node *guessed) {
    bool is_sheet = guessed->edge_count > 0;
    if (!is_sheet && guessed->status == HTCH_BAD_DATA) {
        is_sheet = looks_like_sheet(all->tool, guessed->key);
    }
    guessed->is_no_sheet = !is_sheet;
}

static void visit_warning(const char *message, void *user) {
    htch__string_set_add(user, message, NULL);
}

/* A scene loads as bytes, so its own faults come out only here. */
static void inspect_scene(graph *all, const char *key) {
    const htch_status status = htch_scene_inspect(all->tool->assets, key, visit_reference, all);
    if (status != HTCH_OK) {
        all->nodes[all->visiting].status = status;
        all->nodes[all->visiting].error = htch__copy_of(htch_last_error());
    }
    resolve_edges(all);
}

static void visit_result(const bulk_result *result, void *user) {
    graph *all = user;
    htch__string_set_add(&all->keys, result->key, &all->visiting);
    node *loaded = &all->nodes[all->visiting];
    loaded->status = result->status;
    loaded->error = htch__copy_of(result->error);
    loaded->memory = htch_asset_get_info(all->tool->assets, result->asset).memory;
    htch_asset_warnings(all->tool->assets, result->asset, visit_warning, &loaded->warnings);

    const bool is_sprite = htch__key_has_type(all->tool, result->key, "sprite");
    if (is_sprite || htch__key_has_type(all->tool, result->key, "prefab")) {
        htch_inspect(all->tool->assets, result->key, visit_reference, all);
        resolve_edges(all);
    }
    if (result->status == HTCH_OK && htch__key_is_scene(all->tool, result->key)) {
        inspect_scene(all, result->key);
    }
    if (is_sprite && all->nodes[all->visiting].edge_count > 0) {
        add_sheet_edge(all, result->key);
    }
    if (all->nodes[all->visiting].is_guess) {
        settle_guess(all, &all->nodes[all->visiting]);
    }
}

void htch__graph_load(graph *all) {
    all->root_count = all->keys.count;
    htch__bulk_load(all->tool, &all->queue, visit_result, all);
}

typedef struct numbered_key {
    const char *key;
    size_t number;
} numbered_key;

static int compare_keys(const void *left, const void *right) {
    const numbered_key *first = left;
    const numbered_key *second = right;
    return strcmp(first->key, second->key);
}

size_t *htch__graph_sorted(const graph *all) {
    const size_t count = all->keys.count;
    numbered_key *keys = htch__array_new(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = (numbered_key){all->nodes[i].key, i};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    size_t *numbers = htch__array_new(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = keys[i].number;
    }
    free(keys);
    return numbers;
}

const char *htch__graph_edge_error(const graph *all, const edge *reference) {
    if (reference->status == HTCH_NOT_LOADED) {
        return all->nodes[reference->target].error;
    }
    return reference->error;
}

void htch__graph_free(graph *all) {
    for (size_t i = 0; i < all->keys.count; i++) {
        node *freed = &all->nodes[i];
        for (size_t j = 0; j < freed->edge_count; j++) {
            free(freed->edges[j].key);
            free(freed->edges[j].file);
            free(freed->edges[j].error);
        }
        free(freed->edges);
        free(freed->error);
        htch__string_set_free(&freed->warnings);
    }
    free(all->nodes);
    htch__string_set_free(&all->keys);
    htch__string_set_free(&all->queue);
}
