/* A few prefab files in memory, merged with no asset manager. Start with `{.allocator = ...}`. */
#ifndef HTCH_SUPPORT_SHELF_H
#define HTCH_SUPPORT_SHELF_H

#include "base/buffer.h"
#include "prefab/merge.h"

#define SHELF_FILES_MAX 80

typedef struct shelf_file {
    char key[48];
    byte_buffer text;
    prefab_document *document; /* NULL until a merge asks for it */
} shelf_file;

typedef struct prefab_shelf {
    const htch_allocator *allocator;
    size_t max_size; /* 0 for the default */
    shelf_file files[SHELF_FILES_MAX];
    size_t count;
    merged_prefab merged; /* of the last merge */
    byte_buffer json;     /* the same, on one line */
} prefab_shelf;

/* The shelf must have room, and not hold `key` yet. Returns the copy. */
byte_buffer *shelf_add(prefab_shelf *shelf, const char *key, const void *bytes, size_t size);
htch_status shelf_merge(prefab_shelf *shelf, const char *key);
bool shelf_was_read(prefab_shelf *shelf, const char *key);
/* Leaves the shelf empty and usable. */
void shelf_clear(prefab_shelf *shelf);

#endif
