#include "files/archive_index.h"

#include <string.h>
#include <uv.h>

#include "base/memory.h"

typedef struct sketched_entry {
    path_sketch sketch;
    const archive_entry *entry;
} sketched_entry;

/* A file or a folder, in the list of the folder that holds it. */
typedef struct listed_name {
    const char *name;
    struct listed_name *next, *first_inside;
} listed_name;

void htch__index_init(archive_index *index, file_volume *volume) {
    const htch_allocator *allocator = volume->context->allocator;
    *index = (archive_index){.volume = volume,
                             .entries = {.allocator = allocator},
                             .arena = {.allocator = allocator},
                             .folders = {.allocator = allocator}};
}

void htch__index_free(archive_index *index) {
    htch__free(index->arena.allocator, index->in_order, index->capacity * sizeof(sketched_entry));
    htch__table_free(&index->entries);
    htch__table_free(&index->folders);
    htch__arena_free(&index->arena);
}

bool htch__index_reserve(archive_index *index, size_t count) {
    if (count <= index->capacity) {
        return true;
    }
    sketched_entry *grown =
        htch__grow(index->arena.allocator, index->in_order, &index->capacity, count, sizeof *grown);
    index->in_order = grown != NULL ? grown : index->in_order;
    return grown != NULL && htch__table_reserve(&index->entries, count);
}

htch_status htch__index_add(archive_index *index, const char *name, size_t length,
                            const archive_entry *details) {
    clean_key path;
    archive_entry added = *details;
    name_doubt doubt = NAME_UTF8;
    const htch_status status =
        htch__spell_path(index->arena.allocator, name, length, false, &path, &doubt);
    if (doubt != NAME_UTF8) {
        added.old_name = (uint32_t)htch__hash(name, length) | 1;
        index->volume->doubt = doubt > index->volume->doubt ? doubt : index->volume->doubt;
    }
    if (status != HTCH_OK || path.length == 0 || memchr(name, '\0', length) != NULL) {
        return status == HTCH_NO_MEMORY ? status : HTCH_OK;
    }
    folded_key folded;
    htch__path_fold(path.text, path.length, &folded);
    added.path = htch__arena_string(&index->arena, path.text, path.length);
    added.folded = strcmp(path.text, folded.text) == 0
                       ? added.path
                       : htch__arena_string(&index->arena, folded.text, folded.length);
    const size_t count = index->entries.count;
    const bool has_room =
        added.path != NULL && added.folded != NULL && htch__index_reserve(index, count + 1);
    table_entry *slot = has_room ? htch__table_enter(&index->entries, added.folded) : NULL;
    if (slot == NULL) {
        return HTCH_NO_MEMORY;
    }
    index->has_links = index->has_links || added.is_link;
    archive_entry *entry = slot->value;
    if (entry != NULL) {
        /* Garbling can make one path of two names. */
        const bool is_other =
            added.old_name != entry->old_name && added.old_name != 0 && entry->old_name != 0;
        added.twin = is_other || strcmp(entry->path, added.path) != 0 ? entry->path : entry->twin;
        *entry = added;
        return HTCH_OK;
    }
    entry = htch__arena_alloc(&index->arena, sizeof *entry);
    slot->value = entry;
    if (entry == NULL) {
        return HTCH_NO_MEMORY;
    }
    *entry = added;
    index->in_order[count] = (sketched_entry){htch__sketch_of(folded.text, folded.length), entry};
    return HTCH_OK;
}

const archive_entry *htch__index_find(const archive_index *index, const folded_key *folded) {
    const archive_entry *entry = htch__table_get(&index->entries, folded->text);
    if (entry != NULL || !index->has_links) {
        return entry;
    }
    folded_key above = *folded;
    for (char *slash; (slash = strrchr(above.text, '/')) != NULL;) {
        *slash = '\0';
        entry = htch__table_get(&index->entries, above.text);
        if (entry != NULL && entry->is_link) {
            return entry;
        }
    }
    return NULL;
}

static bool fold_any(const char *path, folded_key *out) {
    const size_t length = strlen(path);
    htch__path_fold(path, htch__min_size(length, KEY_MAX), out);
    return length <= KEY_MAX;
}

const archive_entry *htch__index_find_path(const archive_index *index, const char *path) {
    folded_key folded;
    return fold_any(path, &folded) ? htch__table_get(&index->entries, folded.text) : NULL;
}

void htch__index_walk(const archive_index *index, const volume_walk *walk) {
    for (size_t i = 0; i < index->entries.count; i++) {
        const sketched_entry *next = &index->in_order[i];
        if (walk->filter != NULL && !htch__sketch_passes(walk->filter, walk->wrong, next->sketch)) {
            continue;
        }
        const archive_entry *entry = next->entry;
        const walked_path found = {.kind = entry->is_link ? PATH_LINK : PATH_FILE,
                                   .path = entry->path,
                                   .folded = entry->folded,
                                   .size = entry->size};
        if (!htch__path_is_litter(entry->path) && walk->visit(&found, walk->user) == WALK_STOP) {
            return;
        }
    }
}

/* Adds the first `length` bytes of `path` to the folder above, which is made if it is new. */
static listed_name *add_name(archive_index *index, const char *path, size_t length,
                             bool is_folder) {
    folded_key folded;
    htch__path_fold(path, length, &folded);
    listed_name *name = is_folder ? htch__table_get(&index->folders, folded.text) : NULL;
    if (name != NULL) {
        return name;
    }
    size_t start = length;
    while (start > 0 && path[start - 1] != '/') {
        start--;
    }
    listed_name *above = length > 0 ? add_name(index, path, start - (start > 0), true) : NULL;
    name = htch__arena_alloc(&index->arena, sizeof *name);
    const char *text = htch__arena_string(&index->arena, path + start, length - start);
    const char *key = is_folder ? htch__arena_copy(&index->arena, folded.text) : "";
    if ((length > 0 && above == NULL) || name == NULL || text == NULL || key == NULL ||
        (is_folder && !htch__table_set(&index->folders, key, name))) {
        return NULL;
    }
    name->name = text;
    if (above != NULL) {
        name->next = above->first_inside;
        above->first_inside = name;
    }
    return name;
}

static bool make_folders(archive_index *index) {
    htch__table_free(&index->folders);
    index->has_folders = add_name(index, "", 0, true) != NULL;
    for (size_t i = index->entries.count; index->has_folders && i-- > 0;) {
        const char *path = index->in_order[i].entry->path;
        index->has_folders = add_name(index, path, strlen(path), false) != NULL;
    }
    return index->has_folders;
}

int htch__index_list(archive_index *index, const char *path, name_visitor *visit, void *user) {
    if (!index->has_folders && !make_folders(index)) {
        return UV_ENOMEM;
    }
    folded_key folded;
    const listed_name *folder =
        fold_any(path, &folded) ? htch__table_get(&index->folders, folded.text) : NULL;
    if (folder == NULL || visit == NULL) {
        return folder != NULL ? 0 : UV_ENOENT;
    }
    for (const listed_name *name = folder->first_inside; name != NULL; name = name->next) {
        if (!visit(name->name, PATH_UNKNOWN, user)) {
            return UV_ECANCELED;
        }
    }
    return 0;
}
