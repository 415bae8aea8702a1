#include "prefab/reading.h"

#include "assets/inspect.h"
#include "assets/kind.h"
#include "assets/subscriber.h"
#include "base/error.h"

/* One file, however many nodes have it as their base. */
typedef struct read_file {
    const prefab_reading *reading;
    const char *key;
    prefab_document *document;
    htch_status status;
    const char *error;
    bool is_malformed; /* It is named as a prefab, but is not JSON or not an object. */
} read_file;

static void parse(const void *bytes, size_t size, void *user) {
    read_file *file = user;
    htch_assets *assets = file->reading->assets;
    const document_file source = {
        .allocator = htch__assets_allocator(assets),
        .key = file->key,
        .bytes = bytes,
        .size = size,
        .max_size = htch__assets_limits(assets)->json_size,
        .faults = file->reading->faults,
    };
    file->status = htch__document_read(&source, &file->document);
    file->is_malformed = file->status != HTCH_OK && htch__key_has_prefab_extension(file->key);
}

static read_file *add_file(prefab_reading *reading, const char *key) {
    read_file *file = htch__arena_alloc(&reading->arena, sizeof *file);
    const char *copy = htch__arena_copy(&reading->arena, key);
    if (file == NULL || copy == NULL || !htch__table_set(&reading->files, copy, file)) {
        return NULL;
    }
    *file = (read_file){.reading = reading, .key = copy};
    const htch_status status = htch__read_text_now(reading->assets, copy, parse, file);
    file->status = status != HTCH_OK ? status : file->status;
    if (file->status != HTCH_OK) {
        file->error = htch__arena_copy(&reading->arena, htch_last_error());
    }
    return file->status == HTCH_OK || file->error != NULL ? file : NULL;
}

/* `*out` is NULL if there is no such file. */
static htch_status find_file(prefab_reading *reading, const char *key, read_file **out) {
    htch_file_info info;
    *out = NULL;
    const htch_status status = htch_file_get_info(reading->assets, key, &info);
    if (status != HTCH_OK) {
        return status;
    }
    *out = htch__table_get(&reading->files, info.key);
    if (*out == NULL) {
        *out = add_file(reading, info.key);
    } else if ((*out)->status != HTCH_OK) {
        htch__error_set("%s", (*out)->error);
        (*out)->is_malformed = false; /* The handler has been told. */
    }
    return *out != NULL ? (*out)->status : HTCH_NO_MEMORY;
}

static void tell_reference(const prefab_reading *reading, const value *written,
                           htch_reference reference) {
    if (reading->on_reference != NULL) {
        reference.written = written->string.text;
        reference.file = htch__value_file(written);
        reference.line = written->line;
        reference.column = written->column;
        reading->on_reference(&reference, reading->context);
    }
}

static htch_status find_base(void *context, const prefab_document *holder, const value *written,
                             const prefab_document **out) {
    prefab_reading *reading = context;
    if (!htch__is_reference(written)) {
        return HTCH_OK; /* Reading its document has found that fault. */
    }
    file_reference read;
    htch_status status = htch__document_resolve(holder, NULL, written, &read);
    if (status != HTCH_OK) {
        return htch__excuse(reading->faults, status);
    }
    read_file *file = NULL;
    status = find_file(reading, read.key.text, &file);
    if (status == HTCH_NO_MEMORY) {
        return status;
    }
    htch_reference base = {.kind = HTCH_REFERENCE_BASE, .key = read.key.text, .status = status};
    saved_error error;
    if (status == HTCH_OK) {
        *out = file->document;
    } else {
        htch__error_save(&error);
        base.error = error.text;
    }
    if (file != NULL && file->is_malformed) {
        (void)htch__excuse(reading->faults, status);
    }
    tell_reference(reading, written, base);
    return HTCH_OK;
}

static htch_reference_kind kind_of(const value_reference *reference) {
    if (reference->is_deferred) {
        return HTCH_REFERENCE_DEFERRED;
    }
    return reference->is_link ? HTCH_REFERENCE_LINK : HTCH_REFERENCE_DEPENDENCY;
}

htch_status htch__reading_run(prefab_reading *reading, const char *key) {
    htch_assets *assets = reading->assets;
    const htch_allocator *allocator = htch__assets_allocator(assets);
    reading->files.allocator = allocator;
    reading->arena.allocator = allocator;
    reading->merged.arena.allocator = allocator;
    read_file *file = NULL;
    htch_status status = find_file(reading, key, &file);
    if (status != HTCH_OK) {
        return status;
    }
    const base_finder bases = {find_base, reading, htch__assets_files(assets), reading->faults};
    status = htch__prefab_merge(file->document, bases, allocator,
                                htch__assets_limits(assets)->json_size, &reading->merged);
    const reference_list *list = &reading->merged.references;
    for (size_t i = 0; status == HTCH_OK && i < list->count; i++) {
        const value_reference *merged = &list->items[i].merged->reference;
        tell_reference(
            reading, list->items[i].written,
            (htch_reference){kind_of(merged), .key = merged->key, .status = HTCH_NOT_LOADED});
    }
    return status;
}

void htch__reading_free(prefab_reading *reading) {
    htch__merged_free(&reading->merged);
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(&reading->files, &cursor)) != NULL;) {
        const read_file *file = entry->value;
        htch__document_free(file->document);
    }
    htch__table_free(&reading->files);
    htch__arena_free(&reading->arena);
}
