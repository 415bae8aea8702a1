#include "graph.h"

#include <stdlib.h>
#include <string.h>

#include "bulk.h"
#include "files/key.h"
#include "heap.h"
#include "keys.h"
#include "text.h"

#define STREAM_PIECE_BYTES ((size_t)1 << 20)

/* --- Nodes --- */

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
        !htch__key_mentions_scene(all->tool, file) &&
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

/* --- What a load tells of one node --- */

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

/* The base of a game's own type is loaded like any dependency. */
static void resolve_edges(graph *all, bool is_prefab) {
    edge *edges = all->nodes[all->visiting].edges; /* nodes move as they are added; these do not */
    const size_t count = all->nodes[all->visiting].edge_count;
    /* A scene may name one key in thousands of entries, and each look-up can touch the disk. */
    string_set wanted = {0};
    size_t *targets = htch__array_new(count, sizeof *targets);
    for (size_t i = 0; i < count; i++) {
        edges[i].is_only_read = is_prefab && edges[i].kind == RELATION_BASE;
        if (edges[i].is_only_read) {
            edges[i].target = htch__graph_find(all, edges[i].key);
            continue;
        }
        size_t number = 0;
        if (htch__string_set_add(&wanted, edges[i].key, &number)) {
            targets[number] = htch__graph_want(all, edges[i].key);
        }
        edges[i].target = targets[number];
    }
    free(targets);
    htch__string_set_free(&wanted);
}

static void add_sheet_edge(graph *all, const char *sprite) {
    byte_buffer file = new_text();
    htch__buffer_append(&file, sprite, (size_t)(htch__fragment_of(sprite) - sprite));
    const edge added = {
        .target = htch__graph_find(all, chars_of(&file)),
        .kind = RELATION_SHEET,
        .is_only_read = true,
        .key = htch__copy_of(chars_of(&file)),
        .file = htch__copy_of(chars_of(&file)),
    };
    add_edge(all, &added);
    htch__buffer_free(&file);
}

static bool has_word(const byte_buffer *file, const char *word) {
    return strstr(chars_of(file), word) != NULL;
}

/* Whether the file has the words that every sheet of some format has. */
static bool looks_like_sheet(const session *tool, const char *key) {
    byte_buffer file = htch__file_as_ascii(tool, key);
    const bool is_atlas = htch__key_has_extension(key, ".atlas#*") &&
                          (has_word(&file, "xy:") || has_word(&file, "bounds:"));
    const bool is_spritemap = has_word(&file, "\"ATLAS\"") && has_word(&file, "\"SPRITE\"");
    const bool has_frames = has_word(&file, "\"frames\"") && has_word(&file, "\"frame\"") &&
                            has_word(&file, "\"w\"") && has_word(&file, "\"h\"");
    const bool is_sheet = is_atlas || is_spritemap || has_frames || has_word(&file, "<SubTexture");
    htch__buffer_free(&file);
    return is_sheet;
}

/* An atlas may be meant for Spine's or libGDX's own code, which takes more than we do, such as a
 * page in KTX. */
static bool is_foreign_atlas(const graph *all, const node *guessed) {
    bool is_foreign = guessed->status == HTCH_UNSUPPORTED;
    for (size_t i = 0; i < guessed->edge_count; i++) {
        const edge *page = &guessed->edges[i];
        is_foreign = is_foreign || (page->error != NULL && page->status != HTCH_NOT_FOUND &&
                                    htch__key_has_type(all->tool, page->key, "bytes"));
    }
    return is_foreign && htch__key_has_extension(guessed->key, ".atlas#*");
}

/* A file that fails as a sheet may be any other JSON or XML, which is no fault. */
static void settle_guess(const graph *all, node *guessed) {
    guessed->is_foreign_atlas = is_foreign_atlas(all, guessed);
    const bool is_sheet = guessed->edge_count > 0 || (guessed->status == HTCH_BAD_DATA &&
                                                      looks_like_sheet(all->tool, guessed->key));
    guessed->is_no_sheet = !is_sheet || guessed->is_foreign_atlas;
}

static void visit_warning(const char *message, void *user) {
    htch__string_set_add(user, message, NULL);
}

typedef struct node_check {
    graph *all;
    string_set places; /* of the edges that the load has given */
} node_check;

static bool add_place(string_set *places, const char *file, uint32_t line, uint32_t column) {
    byte_buffer place = new_text();
    htch__buffer_format(&place, "%s:%u:%u", file, (unsigned)line, (unsigned)column);
    const bool is_new = htch__string_set_add(places, chars_of(&place), NULL);
    htch__buffer_free(&place);
    return is_new;
}

static void visit_new_reference(const htch_reference *reference, void *user) {
    node_check *check = user;
    if (check->places.count == 0 ||
        add_place(&check->places, reference->file, reference->line, reference->column)) {
        visit_reference(reference, check->all);
    }
}

static void visit_fault(const htch_fault *found, void *user) {
    const node_check *check = user;
    node *holder = &check->all->nodes[check->all->visiting];
    holder->faults = htch__array_reserve(holder->faults, &holder->fault_capacity,
                                         holder->fault_count + 1, sizeof *holder->faults);
    holder->faults[holder->fault_count++] = (fault){
        found->status, htch__copy_of(found->file), htch__copy_of(found->message), found->line,
        found->column,
    };
}

/* A load knows nothing of components, and stops at the first fault of form, before the references
 * that follow it. A scene even loads as mere bytes. */
static void check_file(graph *all, bool is_prefab) {
    node *checked = &all->nodes[all->visiting];
    node_check check = {.all = all};
    htch_check_desc desc = {.on_fault = visit_fault, .user = &check};
    if (!is_prefab || checked->status != HTCH_OK) {
        desc.on_reference = visit_new_reference;
        for (size_t i = 0; i < checked->edge_count; i++) {
            const edge *known = &checked->edges[i];
            (void)add_place(&check.places, known->file, known->line, known->column);
        }
    }
    const htch_status status = htch_check(all->tool->world, checked->key, &desc);
    if (checked->status == HTCH_OK && status != HTCH_OK && status != HTCH_INVALID) {
        checked->status = status;
        checked->error = htch__copy_of(htch_last_error());
    }
    htch__string_set_free(&check.places);
}

/* Other programs use a scene's extension too, so a file without the member that marks one is no
 * fault. But nothing follows its references, and a spawn would refuse it. */
static void warn_of_unmarked_scene(const session *tool, node *unmarked) {
    byte_buffer file = htch__file_as_ascii(tool, unmarked->key);
    const bool is_blank = strspn(chars_of(&file), " \t\r\n") == file.size;
    if (is_blank || (has_word(&file, "\"instances\"") && has_word(&file, ".prefab"))) {
        htch__string_set_add(&unmarked->warnings,
                             "it is taken for mere bytes, since a scene has \"hatchery_scene\": 1",
                             NULL);
    }
    htch__buffer_free(&file);
}

static void visit_scene(graph *all) {
    node *visited = &all->nodes[all->visiting];
    if (htch__key_mentions_scene(all->tool, visited->key)) {
        check_file(all, false);
    } else {
        warn_of_unmarked_scene(all->tool, visited);
    }
}

/* A file that is too large to load may be music or video, which a game reads as a stream. */
static htch_status read_as_stream(htch_assets *assets, const char *key) {
    htch_stream *stream = NULL;
    htch_status status = htch_stream_open(assets, key, &stream);
    uint8_t *piece = htch__array_new(STREAM_PIECE_BYTES, 1);
    for (size_t got = 1; status == HTCH_OK && got > 0;) {
        status = htch_stream_read(stream, piece, STREAM_PIECE_BYTES, &got);
    }
    free(piece);
    htch_stream_close(stream);
    return status;
}

static void note_outcome(htch_assets *assets, const bulk_result *result, node *loaded) {
    const char *error = result->error;
    loaded->status = result->status;
    if (result->status == HTCH_TOO_LARGE && strcmp(result->type, "bytes") == 0) {
        loaded->status = read_as_stream(assets, result->key);
        error = loaded->status != HTCH_OK ? htch_last_error() : NULL;
    }
    loaded->error = htch__copy_of(error);
    loaded->memory = htch_asset_get_info(assets, result->asset).memory;
    htch_asset_warnings(assets, result->asset, visit_warning, &loaded->warnings);
}

static void visit_result(const bulk_result *result, void *user) {
    graph *all = user;
    htch__string_set_add(&all->keys, result->key, &all->visiting);
    if (result->may_refer && htch__key_mentions_scene(all->tool, result->key)) {
        /* What a game's type for all JSON makes of a scene is beside the point. */
        check_file(all, false);
        resolve_edges(all, false);
        return;
    }
    note_outcome(all->tool->assets, result, &all->nodes[all->visiting]);

    const bool is_sprite = strcmp(result->type, "sprite") == 0;
    const bool is_prefab = strcmp(result->type, "prefab") == 0;
    if (result->may_refer) {
        htch_inspect(all->tool->assets, result->key, visit_reference, all);
    }
    if (is_prefab && htch__file_of(all->tool, result->key) != NULL) {
        check_file(all, true);
    } else if (result->status == HTCH_OK && htch__key_may_be_scene(all->tool, result->key)) {
        visit_scene(all);
    }
    resolve_edges(all, is_prefab);
    if (is_sprite && all->nodes[all->visiting].edge_count > 0) {
        add_sheet_edge(all, result->key);
    }
    if (all->nodes[all->visiting].is_guess) {
        settle_guess(all, &all->nodes[all->visiting]);
    }
}

void htch__graph_load(graph *all) {
    all->root_count = all->keys.count;
    htch_inspect_leave_links_unloaded(all->tool->assets);
    htch__bulk_load(all->tool, &all->queue, visit_result, all);
}

/* --- The loaded graph --- */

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
    htch__array_sort(keys, count, sizeof *keys, compare_keys);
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
        for (size_t j = 0; j < freed->fault_count; j++) {
            free(freed->faults[j].file);
            free(freed->faults[j].message);
        }
        free(freed->edges);
        free(freed->faults);
        free(freed->error);
        htch__string_set_free(&freed->warnings);
    }
    free(all->nodes);
    htch__string_set_free(&all->keys);
    htch__string_set_free(&all->queue);
}
