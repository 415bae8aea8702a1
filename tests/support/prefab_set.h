/* A few prefab files in memory, merged with no asset manager. Start with `{.allocator = ...}`. */
#ifndef HTCH_SUPPORT_PREFAB_SET_H
#define HTCH_SUPPORT_PREFAB_SET_H

#include "base/buffer.h"
#include "prefab/merge.h"

#define PREFAB_SET_FILES_MAX 80

typedef struct prefab_file {
    char key[48];
    byte_buffer text;
    prefab_document *document; /* NULL until a merge asks for it */
} prefab_file;

typedef struct prefab_set {
    const htch_allocator *allocator;
    size_t max_size; /* 0 for the default */
    prefab_file files[PREFAB_SET_FILES_MAX];
    size_t count;
    merged_prefab merged; /* of the last merge */
    byte_buffer json;     /* the same, on one line */
} prefab_set;

/* The set must have room, and not hold `key` yet. Returns the copy. */
byte_buffer *prefab_set_add(prefab_set *set, const char *key, const void *bytes, size_t size);
htch_status prefab_set_merge(prefab_set *set, const char *key);
bool prefab_set_was_read(prefab_set *set, const char *key);
/* Leaves the set empty and usable. */
void prefab_set_clear(prefab_set *set);

#endif
