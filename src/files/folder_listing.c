#include "files/folder_listing.h"

#include <string.h>
#include <uv.h>

#include "codec/unicode.h"
#include "files/key.h"

void htch__listing_init(folder_listing *listing, const htch_allocator *allocator) {
    *listing =
        (folder_listing){.entries = {.allocator = allocator}, .arena = {.allocator = allocator}};
}

void htch__listing_free(folder_listing *listing) {
    htch__table_free(&listing->entries);
    htch__arena_free(&listing->arena);
    htch__listing_init(listing, listing->arena.allocator);
}

bool htch__listing_is_current(const folder_listing *listing, const file_facts *folder) {
    return listing->is_trusted && listing->stamp == folder->stamp;
}

static bool has_entry(const folder_entry *first, const char *name) {
    while (first != NULL && strcmp(first->name, name) != 0) {
        first = first->twin;
    }
    return first != NULL;
}

bool htch__listing_add(folder_listing *listing, const char *name, path_kind kind) {
    const size_t length = strlen(name);
    clean_key clean;
    if (!htch__utf8_is_valid(name, length) || htch__path_clean(name, length, &clean) != HTCH_OK ||
        clean.length != length) {
        return true;
    }
    folded_key folded;
    htch__path_fold(clean.text, clean.length, &folded);
    folder_entry *first = htch__table_get(&listing->entries, folded.text);
    if (has_entry(first, name)) {
        return true;
    }
    folder_entry *entry = htch__arena_alloc(&listing->arena, sizeof *entry);
    const char *own_name = htch__arena_string(&listing->arena, name, length);
    if (entry == NULL || own_name == NULL) {
        return false;
    }
    *entry = (folder_entry){.name = own_name, .twin = first, .kind = kind};
    listing->has_backslash = listing->has_backslash || strchr(name, '\\') != NULL;
    const char *key = strcmp(name, folded.text) == 0
                          ? own_name
                          : htch__arena_string(&listing->arena, folded.text, folded.length);
    return key != NULL && htch__table_set(&listing->entries, key, entry);
}

static bool add_name(const char *name, path_kind kind, void *listing) {
    return htch__listing_add(listing, name, kind);
}

htch_status htch__listing_read(folder_listing *listing, const char *path,
                               const file_facts *folder) {
    htch__listing_free(listing);
    /* Asked first: a change during the reading must not be able to keep the stamp. */
    const bool has_settled = htch__file_has_settled(folder);
    const int error = htch__folder_read(path, add_name, listing);
    if (error == 0) {
        listing->stamp = folder->stamp;
        listing->is_trusted = has_settled;
        return HTCH_OK;
    }
    htch__listing_free(listing);
    if (error == UV_ECANCELED) {
        return HTCH_NO_MEMORY;
    }
    return htch__file_is_missing(error) ? HTCH_OK : htch__file_failure(error, "list its folder");
}
