#include "files/archive_index.h"

#include <string.h>

#include "base/error.h"
#include "codec/text/unicode.h"

void htch__index_init(archive_index *index, const htch_allocator *allocator) {
    *index =
        (archive_index){.entries = {.allocator = allocator}, .arena = {.allocator = allocator}};
}

void htch__index_free(archive_index *index) {
    htch__table_free(&index->entries);
    htch__arena_free(&index->arena);
}

static htch_status add_utf8(archive_index *index, const char *name, size_t length,
                            const archive_entry *details) {
    clean_key path;
    if (memchr(name, '\0', length) != NULL || htch__path_clean(name, length, &path) != HTCH_OK ||
        path.length == 0) {
        return HTCH_OK;
    }
    folded_key folded;
    htch__path_fold(path.text, path.length, &folded);
    archive_entry *entry = htch__arena_alloc(&index->arena, sizeof *entry);
    const char *own_path = htch__arena_string(&index->arena, path.text, path.length);
    const char *own_folded = strcmp(path.text, folded.text) == 0
                                 ? own_path
                                 : htch__arena_string(&index->arena, folded.text, folded.length);
    if (entry == NULL || own_path == NULL || own_folded == NULL) {
        return HTCH_NO_MEMORY;
    }
    *entry = *details;
    entry->path = own_path;
    entry->folded = own_folded;
    const archive_entry *earlier = htch__table_get(&index->entries, own_folded);
    if (earlier != NULL) {
        entry->twin = strcmp(earlier->path, own_path) != 0 ? earlier->path : earlier->twin;
    }
    index->has_links = index->has_links || entry->is_link;
    return htch__table_set(&index->entries, own_folded, entry) ? HTCH_OK : HTCH_NO_MEMORY;
}

htch_status htch__index_add(archive_index *index, const char *name, size_t length,
                            const archive_entry *details) {
    /* Many tools write UTF-8 without saying so, and other text is rarely valid UTF-8 by chance. */
    if (htch__utf8_is_valid(name, length)) {
        return add_utf8(index, name, length, details);
    }
    byte_buffer text = {.allocator = index->arena.allocator};
    htch__cp437_append(&text, name, length);
    const htch_status status = text.failed
                                   ? htch__no_memory()
                                   : add_utf8(index, (const char *)text.bytes, text.size, details);
    htch__buffer_free(&text);
    return status;
}

static const archive_entry *find_link_above(const archive_index *index, const folded_key *folded) {
    folded_key above = *folded;
    for (char *slash; (slash = strrchr(above.text, '/')) != NULL;) {
        *slash = '\0';
        const archive_entry *entry = htch__table_get(&index->entries, above.text);
        if (entry != NULL && entry->is_link) {
            return entry;
        }
    }
    return NULL;
}

const archive_entry *htch__index_find(const archive_index *index, const folded_key *folded) {
    const archive_entry *entry = htch__table_get(&index->entries, folded->text);
    return entry == NULL && index->has_links ? find_link_above(index, folded) : entry;
}

void htch__index_walk(const archive_index *index, walk_visitor visit, void *user) {
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&index->entries, &cursor)) != NULL;) {
        const archive_entry *entry = slot->value;
        const walked_path found = {.kind = entry->is_link ? PATH_LINK : PATH_FILE,
                                   .path = entry->path,
                                   .folded = entry->folded,
                                   .size = entry->size};
        if (!htch__path_is_litter(entry->path) && visit(&found, user) == WALK_STOP) {
            return;
        }
    }
}
