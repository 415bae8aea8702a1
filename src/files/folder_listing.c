#include "files/folder_listing.h"

#include <string.h>
#include <uv.h>

#include "base/memory.h"

void htch__listing_init(folder_listing *listing, file_volume *volume, const folder_listing *above) {
    const htch_allocator *allocator = volume->context->allocator;
    *listing = (folder_listing){.volume = volume,
                                .above = above,
                                .entries = {.allocator = allocator},
                                .arena = {.allocator = allocator}};
}

static folder_entry *entry_named(folder_entry *first, const char *name) {
    while (first != NULL && strcmp(first->name, name) != 0) {
        first = first->twin;
    }
    return first;
}

/* Frees a listing, but first gives `heir` the listings inside those names that it has too. */
static void free_listing(folder_listing *listing, const folder_listing *heir) {
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&listing->entries, &cursor)) != NULL;) {
        for (const folder_entry *old = slot->value; old != NULL; old = old->twin) {
            folder_entry *kept =
                heir != NULL && old->inside != NULL
                    ? entry_named(htch__table_get(&heir->entries, slot->key), old->name)
                    : NULL;
            if (kept != NULL && kept->kind != PATH_FILE) {
                kept->inside = old->inside;
            } else if (old->inside != NULL) {
                free_listing(old->inside, NULL);
                htch__free(listing->arena.allocator, old->inside, sizeof *old->inside);
            }
        }
    }
    htch__table_free(&listing->entries);
    htch__arena_free(&listing->arena);
}

void htch__listing_free(folder_listing *listing) {
    free_listing(listing, NULL);
    htch__listing_init(listing, listing->volume, listing->above);
}

folder_listing *htch__listing_enter(const folder_listing *listing, folder_entry *entry) {
    if (entry->inside == NULL) {
        entry->inside = htch__alloc(listing->arena.allocator, sizeof *entry->inside);
        if (entry->inside != NULL) {
            htch__listing_init(entry->inside, listing->volume, listing);
        }
    }
    return entry->inside;
}

bool htch__listing_is_current(const folder_listing *listing, const file_facts *folder) {
    return listing->is_trusted && listing->stamp == folder->stamp;
}

bool htch__listing_add(folder_listing *listing, const char *name, path_kind kind) {
    const size_t length = strlen(name);
    clean_key clean;
    const htch_status status = htch__spell_path(listing->arena.allocator, name, length, true,
                                                &clean, &listing->volume->doubt);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND;
    }
    folded_key folded;
    htch__path_fold(clean.text, clean.length, &folded);
    folder_entry *first = htch__table_get(&listing->entries, folded.text);
    if (entry_named(first, name) != NULL) {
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
    folder_listing old = *listing;
    htch__listing_init(listing, old.volume, old.above);
    listing->folder_id = folder->id;
    listing->stamp = folder->stamp;
    /* Asked first: a change during the reading must not be able to keep the stamp. */
    listing->is_trusted = htch__file_has_settled(folder);
    const int error = htch__folder_read(path, add_name, listing);
    free_listing(&old, listing);
    if (error == 0) {
        return HTCH_OK;
    }
    htch__listing_free(listing);
    if (error == UV_ECANCELED) {
        return HTCH_NO_MEMORY;
    }
    return htch__file_is_missing(error) ? HTCH_OK : htch__file_failure(error, "list its folder");
}
