#include "support/prefab_set.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "codec/json/json.h"

static size_t max_size_of(const prefab_set *set) {
    return set->max_size != 0 ? set->max_size : htch__default_limits().json_size;
}

static prefab_file *find_file(prefab_set *set, const char *key) {
    for (size_t i = 0; i < set->count; i++) {
        if (strcmp(set->files[i].key, key) == 0) {
            return &set->files[i];
        }
    }
    return NULL;
}

static htch_status read_file(prefab_set *set, const char *key, const prefab_document **out) {
    prefab_file *file = find_file(set, key);
    if (file == NULL) {
        return FAILURE(HTCH_NOT_FOUND, "%s is not on the set", key);
    }
    htch_status status = HTCH_OK;
    if (file->document == NULL) {
        const document_file source = {set->allocator,   key, file->text.bytes, file->text.size,
                                      max_size_of(set), NULL};
        status = htch__document_read(&source, &file->document);
    }
    *out = file->document;
    return status;
}

static htch_status find_base(void *set, const prefab_document *holder, const value *reference,
                             const prefab_document **out) {
    file_reference base;
    const htch_status status = htch__document_resolve(holder, NULL, reference, &base);
    return status == HTCH_OK ? read_file(set, base.key.text, out) : status;
}

static void forget_merge(prefab_set *set) {
    htch__merged_free(&set->merged);
    htch__buffer_free(&set->json);
}

byte_buffer *prefab_set_add(prefab_set *set, const char *key, const void *bytes, size_t size) {
    prefab_file *file = &set->files[set->count++];
    *file = (prefab_file){.text.allocator = set->allocator};
    (void)snprintf(file->key, sizeof file->key, "%s", key);
    htch__buffer_append(&file->text, bytes, size);
    return &file->text;
}

htch_status prefab_set_merge(prefab_set *set, const char *key) {
    forget_merge(set);
    const prefab_document *document = NULL;
    htch_status status = read_file(set, key, &document);
    if (status == HTCH_OK) {
        status = htch__prefab_merge(document, (base_finder){find_base, set, NULL, NULL},
                                    set->allocator, max_size_of(set), &set->merged);
    }
    if (status != HTCH_OK) {
        return status;
    }
    set->json.allocator = set->allocator;
    htch__json_write(&set->json, set->merged.tree.root, (json_style){.escape_at = true});
    return set->json.failed ? htch__no_memory() : HTCH_OK;
}

bool prefab_set_was_read(prefab_set *set, const char *key) {
    const prefab_file *file = find_file(set, key);
    return file != NULL && file->document != NULL;
}

void prefab_set_clear(prefab_set *set) {
    forget_merge(set);
    for (size_t i = 0; i < set->count; i++) {
        htch__document_free(set->files[i].document);
        htch__buffer_free(&set->files[i].text);
    }
    set->count = 0;
}
