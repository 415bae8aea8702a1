#include "files/folder_listing.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "codec/text/unicode.h"

static htch_status spell_utf8(const char *path, size_t length, clean_key *out) {
    /* One that cleaning shortens, such as `a\..\b`, would stand for another file. */
    const bool is_clean = htch__path_clean(path, length, out) == HTCH_OK && out->length == length;
    return is_clean ? HTCH_OK : HTCH_NOT_FOUND;
}

htch_status htch__spell_disk_path(const htch_allocator *allocator, const char *path,
                                  clean_key *out) {
    if (htch__utf8_is_valid(path, strlen(path))) {
        return spell_utf8(path, strlen(path), out);
    }
    byte_buffer text = {.allocator = allocator};
    for (const char *name = path; *name != '\0';) {
        const size_t length = 1 + strcspn(name + 1, "/");
        if (htch__utf8_is_valid(name, length)) {
            htch__buffer_append(&text, name, length);
        } else {
            htch__cp437_append(&text, name, length);
        }
        name += length;
    }
    const htch_status status =
        text.failed ? htch__no_memory() : spell_utf8((const char *)text.bytes, text.size, out);
    htch__buffer_free(&text);
    return status;
}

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
    const htch_status status = htch__spell_disk_path(listing->arena.allocator, name, &clean);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND;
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
