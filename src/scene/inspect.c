/* What tools ask of a scene file. They read it on the spot, and need no world. */
#include "scene/inspect.h"

#include <hatchery/scene.h>

#include "assets/inspect.h"
#include "assets/kind.h"
#include "assets/subscriber.h"
#include "base/error.h"
#include "codec/json/json.h"

typedef struct scene_reading {
    scene_file file;
    scene_document *document;
    htch_status status;
} scene_reading;

static void parse(const void *bytes, size_t size, void *user) {
    scene_reading *reading = user;
    reading->file.bytes = bytes;
    reading->file.size = size;
    reading->status = htch__scene_read(&reading->file, &reading->document);
}

htch_status htch__scene_read_now(htch_assets *assets, const char *key, fault_handler *faults,
                                 scene_document **out) {
    htch_file_info info;
    htch_status status = htch_file_get_info(assets, key, &info);
    clean_key own_spelling;
    if (status == HTCH_OK) {
        status = htch__key_clean(info.key, &own_spelling);
    }
    if (status != HTCH_OK) {
        return status;
    }
    scene_reading reading = {.file = {.allocator = htch__assets_allocator(assets),
                                      .files = htch__assets_files(assets),
                                      .key = own_spelling.text,
                                      .max_size = htch__assets_limits(assets)->json_size,
                                      .faults = faults}};
    status = htch__read_text_now(assets, key, parse, &reading);
    *out = reading.document;
    return status == HTCH_OK ? reading.status : status;
}

static htch_reference_kind kind_of(const scene_reference *reference) {
    if (reference->is_deferred) {
        return HTCH_REFERENCE_DEFERRED;
    }
    return reference->names_prefab ? HTCH_REFERENCE_LINK : HTCH_REFERENCE_DEPENDENCY;
}

void htch__scene_visit_references(const scene_reference *first,
                                  void (*visit)(const htch_reference *reference, void *user),
                                  void *user) {
    for (const scene_reference *at = first; at != NULL; at = at->next) {
        const htch_reference reference = {.kind = kind_of(at),
                                          .written = at->text.text,
                                          .key = at->key,
                                          .file = htch__value_file(at->written),
                                          .line = at->written->line,
                                          .column = at->written->column,
                                          .status = HTCH_NOT_LOADED};
        visit(&reference, user);
    }
}

htch_status htch_scene_inspect(htch_assets *assets, const char *key,
                               void (*visit)(const htch_reference *reference, void *user),
                               void *user) {
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `visit` is NULL", __func__);
    }
    scene_document *document = NULL;
    const htch_status status = htch__scene_read_now(assets, key, NULL, &document);
    if (status != HTCH_OK) {
        return status;
    }
    const call_scope outer = htch__guard_enter(htch__assets_call_guard(assets), SCOPE_CALLBACK);
    htch__scene_visit_references(document->references, visit, user);
    htch__guard_leave(htch__assets_call_guard(assets), outer);
    htch__scene_free(document);
    return HTCH_OK;
}

htch_status htch_scene_json(htch_assets *assets, const char *key, htch_receive_text *receive,
                            void *user) {
    if (receive == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    scene_document *document = NULL;
    htch_status status = htch__scene_read_now(assets, key, NULL, &document);
    if (status != HTCH_OK) {
        return status;
    }
    byte_buffer text = {.allocator = htch__assets_allocator(assets)};
    htch__json_write(&text, document->root, (json_style){.indented = true});
    htch__scene_free(document);
    status = text.failed ? htch__no_memory() : HTCH_OK;
    if (status == HTCH_OK) {
        htch__guard_give_text(htch__assets_call_guard(assets), SCOPE_RESOURCE_HOOK, &text, receive,
                              user);
    }
    htch__buffer_free(&text);
    return status;
}
