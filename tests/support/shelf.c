#include "support/shelf.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "codec/json/json.h"

static size_t max_size_of(const prefab_shelf *shelf) {
    return shelf->max_size != 0 ? shelf->max_size : htch__default_limits().json_size;
}

static shelf_file *find_file(prefab_shelf *shelf, const char *key) {
    for (size_t i = 0; i < shelf->count; i++) {
        if (strcmp(shelf->files[i].key, key) == 0) {
            return &shelf->files[i];
        }
    }
    return NULL;
}

static htch_status read_file(prefab_shelf *shelf, const char *key, const prefab_document **out) {
    shelf_file *file = find_file(shelf, key);
    if (file == NULL) {
        return FAILURE(HTCH_NOT_FOUND, "%s is not on the shelf", key);
    }
    htch_status status = HTCH_OK;
    if (file->document == NULL) {
        status = htch__document_read(shelf->allocator, key, file->text.bytes, file->text.size,
                                     max_size_of(shelf), &file->document);
    }
    *out = file->document;
    return status;
}

static htch_status find_base(void *shelf, const prefab_document *holder, const value *reference,
                             const prefab_document **out) {
    clean_key key;
    const htch_status status = htch__document_resolve(holder, reference, &key);
    return status == HTCH_OK ? read_file(shelf, key.text, out) : status;
}

static void forget_merge(prefab_shelf *shelf) {
    htch__merged_free(&shelf->merged);
    htch__buffer_free(&shelf->json);
}

byte_buffer *shelf_add(prefab_shelf *shelf, const char *key, const void *bytes, size_t size) {
    shelf_file *file = &shelf->files[shelf->count++];
    *file = (shelf_file){.text.allocator = shelf->allocator};
    (void)snprintf(file->key, sizeof file->key, "%s", key);
    htch__buffer_append(&file->text, bytes, size);
    return &file->text;
}

htch_status shelf_merge(prefab_shelf *shelf, const char *key) {
    forget_merge(shelf);
    const prefab_document *document = NULL;
    htch_status status = read_file(shelf, key, &document);
    if (status == HTCH_OK) {
        status = htch__prefab_merge(document, (base_finder){find_base, shelf}, shelf->allocator,
                                    max_size_of(shelf), &shelf->merged);
    }
    if (status != HTCH_OK) {
        return status;
    }
    shelf->json.allocator = shelf->allocator;
    htch__json_write(&shelf->json, shelf->merged.tree.root, (json_style){.escape_at = true});
    return shelf->json.failed ? htch__no_memory() : HTCH_OK;
}

bool shelf_was_read(prefab_shelf *shelf, const char *key) {
    const shelf_file *file = find_file(shelf, key);
    return file != NULL && file->document != NULL;
}

void shelf_clear(prefab_shelf *shelf) {
    forget_merge(shelf);
    for (size_t i = 0; i < shelf->count; i++) {
        htch__document_free(shelf->files[i].document);
        htch__buffer_free(&shelf->files[i].text);
    }
    shelf->count = 0;
}
