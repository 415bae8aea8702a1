#include "assets/inspect.h"

#include <string.h>

#include <hatchery/inspect.h>

#include "assets/cache.h"
#include "assets/failure.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "assets/update.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/deflate.h"
#include "files/key.h"

/* --- Files --- */

static htch_status find_file(htch_assets *assets, const char *key, file_source **out) {
    clean_key clean;
    htch_status status = htch__key_clean(key, &clean);
    if (status != HTCH_OK) {
        return status;
    }
    clean_key file;
    const asset_kind *kind = htch__kind_of_key(assets, clean.text);
    htch__kind_file(kind, clean.text, &file);
    status = htch__files_resolve(assets->files, file.text, out);
    if (status == HTCH_NOT_FOUND) {
        htch__failure_explain_missing(assets, kind, clean.text);
    }
    return status;
}

htch_status htch_file_get_info(htch_assets *assets, const char *key, htch_file_info *out) {
    if (out == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `out` is NULL", __func__);
    }
    *out = (htch_file_info){0};
    file_source *source = NULL;
    htch_status status = htch__assets_admit(assets, CALL_READ, __func__);
    if (status == HTCH_OK) {
        status = find_file(assets, key, &source);
    }
    if (status != HTCH_OK) {
        return status;
    }
    htch__source_release(assets->described_file);
    assets->described_file = source;
    const char *mount = htch__source_mount(source);
    out->key = htch__source_key(source);
    out->mount = strcmp(mount, "htch_put") != 0 ? mount : NULL;
    out->size = htch__source_size(source);
    return HTCH_OK;
}

static htch_status read_whole(htch_assets *assets, const char *key, file_bytes *out) {
    file_source *source = NULL;
    htch_status status = find_file(assets, key, &source);
    if (status != HTCH_OK) {
        return status;
    }
    status = htch__source_read(source, assets->limits.file_size, out);
    if (status != HTCH_OK) {
        htch__error_set("%s: %s (in %s)", htch__source_key(source), htch_last_error(),
                        htch__source_mount(source));
    }
    htch__source_release(source);
    return status;
}

htch_status htch_file_read(htch_assets *assets, const char *key,
                           void (*receive)(const void *bytes, size_t size, void *user),
                           void *user) {
    htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (receive == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    file_bytes file;
    status = read_whole(assets, key, &file);
    if (status != HTCH_OK) {
        return status;
    }
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
    receive(file.bytes, file.size, user);
    htch__guard_leave(&assets->call_guard, outer);
    htch__free(assets->allocator, file.bytes, file.size + 1);
    return HTCH_OK;
}

htch_status htch__read_text_now(htch_assets *assets, const char *key,
                                void (*receive)(const void *bytes, size_t size, void *user),
                                void *user) {
    htch_file_info info;
    const htch_status status = htch_file_get_info(assets, key, &info);
    if (status == HTCH_OK && info.size > assets->limits.json_size) {
        return FAILURE(HTCH_TOO_LARGE,
                       "%s: the file is larger than the limit of %zu bytes for JSON", info.key,
                       assets->limits.json_size);
    }
    return status == HTCH_OK ? htch_file_read(assets, key, receive, user) : status;
}

uint32_t htch_crc32(uint32_t crc, const void *bytes, size_t size) {
    return bytes != NULL ? htch__crc32(crc, bytes, size) : crc;
}

/* --- Assets --- */

const char *htch_key_type(htch_assets *assets, const char *key) {
    clean_key clean;
    if (htch__assets_admit(assets, CALL_READ, __func__) != HTCH_OK ||
        htch__key_clean(key, &clean) != HTCH_OK) {
        return NULL;
    }
    return htch__kind_of_key(assets, clean.text)->name;
}

static size_t memory_of(const asset_entry *entry) {
    const asset_entry *part = htch__entry_own_part(entry);
    return entry->content.job.data_size + (part != NULL ? part->content.job.data_size : 0);
}

htch_asset_info htch_asset_get_info(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry == NULL) {
        return (htch_asset_info){0};
    }
    return (htch_asset_info){entry->kind->name, entry->content.file_size, memory_of(entry)};
}

htch_status htch_asset_warnings(htch_assets *assets, htch_asset asset,
                                void (*visit)(const char *message, void *user), void *user) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `visit` is NULL", __func__);
    }
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry == NULL) {
        return FAILURE(HTCH_STALE, "%s: the handle names no loaded asset", __func__);
    }
    byte_buffer messages = {.allocator = assets->allocator};
    if (entry->kind->warn != NULL) {
        entry->kind->warn(assets, &entry->content.job, &messages);
    }
    const bool is_whole = !messages.failed;
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
    for (size_t at = 0; is_whole && at < messages.size;
         at += strlen((char *)messages.bytes + at) + 1) {
        visit((const char *)messages.bytes + at, user);
    }
    htch__guard_leave(&assets->call_guard, outer);
    htch__buffer_free(&messages);
    return is_whole ? HTCH_OK : htch__no_memory();
}

/* --- References --- */

/* An asset and the parts that it reaches, each once. The visitor may start loads, which use the
 * entries' own scratch, so this is gathered first. */
typedef struct entry_family {
    const asset_entry **members;
    size_t count, capacity;
    bool has_broken_part;
} entry_family;

static bool add_member(entry_family *family, asset_entry *entry, uint64_t mark) {
    const asset_entry **members =
        htch__grow(entry->assets->allocator, family->members, &family->capacity, family->count + 1,
                   sizeof(asset_entry *));
    if (members == NULL) {
        return false;
    }
    family->members = members;
    members[family->count++] = entry;
    entry->walk.mark = mark;
    return true;
}

static bool gather_family(entry_family *family, asset_entry *entry) {
    const uint64_t mark = ++entry->assets->loader.walks;
    if (!add_member(family, entry, mark)) {
        return false;
    }
    for (size_t member = 0; member < family->count; member++) {
        const entry_content *content = &family->members[member]->content;
        for (size_t i = 0; i < content->edge_count; i++) {
            asset_entry *part = content->edges[i]->target;
            if (part == NULL || !part->kind->is_part || part->walk.mark == mark) {
                continue;
            }
            family->has_broken_part = family->has_broken_part || part->state == ENTRY_FAILED;
            if (!add_member(family, part, mark)) {
                return false;
            }
        }
    }
    return true;
}

typedef struct reference_visitor {
    htch_assets *assets;
    void (*visit)(const htch_reference *reference, void *user);
    void *user;
    bool shows_mentions;
} reference_visitor;

static htch_reference_kind kind_of(const htch_assets *assets, const asset_reference *reference) {
    if (reference->declared_as != 0) {
        return reference->declared_as;
    }
    if (reference->role == REFERENCE_BASE) {
        return HTCH_REFERENCE_BASE;
    }
    if (reference->role == REFERENCE_DEFERRED) {
        return HTCH_REFERENCE_DEFERRED;
    }
    const bool is_link = reference->role == REFERENCE_LINK ||
                         (reference->role == REFERENCE_MENTION &&
                          htch__kind_of_key(assets, reference->key) == assets->prefab_kind);
    return is_link ? HTCH_REFERENCE_LINK : HTCH_REFERENCE_DEPENDENCY;
}

static void visit_edge(const reference_visitor *visitor, const entry_edge *edge) {
    const asset_reference *declared = &edge->reference;
    htch_reference reference = {
        .kind = kind_of(visitor->assets, declared),
        .written = declared->written,
        .key = edge->chosen_key != NULL ? edge->chosen_key : declared->key,
        .file = declared->file,
        .line = declared->place.line,
        .column = declared->place.column,
        .status = HTCH_NOT_LOADED,
    };
    saved_error error;
    if (edge->target != NULL && edge->target->state == ENTRY_LOADED) {
        reference.status = HTCH_OK;
        reference.memory = memory_of(edge->target);
    } else if (edge->target != NULL) {
        reference.status = htch__failure_explain(edge->target);
        htch__error_save(&error);
        reference.error = error.text;
    }
    const call_scope outer = htch__guard_enter(&visitor->assets->call_guard, SCOPE_CALLBACK);
    visitor->visit(&reference, visitor->user);
    htch__guard_leave(&visitor->assets->call_guard, outer);
}

/* Visits either the bases or all the rest. */
static void visit_family(const reference_visitor *visitor, const entry_family *family, bool bases) {
    for (size_t member = 0; member < family->count; member++) {
        const asset_entry *entry = family->members[member];
        const size_t first = entry->kind->part != NULL ? 1 : 0;
        for (size_t i = first; i < entry->content.edge_count; i++) {
            const entry_edge *edge = entry->content.edges[i];
            const reference_role role = edge->reference.role;
            const bool is_mention =
                role == REFERENCE_MENTION || (role == REFERENCE_DEFERRED && entry->kind->is_part);
            const bool is_base = kind_of(visitor->assets, &edge->reference) == HTCH_REFERENCE_BASE;
            if (is_base == bases && !edge->reference.is_indirect &&
                (!is_mention || visitor->shows_mentions)) {
                visit_edge(visitor, edge);
            }
        }
    }
}

htch_status htch_inspect(htch_assets *assets, const char *key,
                         void (*visit)(const htch_reference *reference, void *user), void *user) {
    htch_status status = htch__assets_admit_running(assets, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `visit` is NULL", __func__);
    }
    asset_entry *entry = NULL;
    status = htch__load_blocking(assets, key, &entry);
    if (status != HTCH_OK) {
        return status;
    }
    entry_family family = {0};
    htch__assets_lock(assets);
    const bool is_gathered = gather_family(&family, entry);
    htch__assets_unlock(assets);
    if (is_gathered) {
        const reference_visitor visitor = {assets, visit, user, family.has_broken_part};
        visit_family(&visitor, &family, true);
        visit_family(&visitor, &family, false);
    }
    htch__free(assets->allocator, family.members, family.capacity * sizeof(asset_entry *));
    status = htch__load_conclude(entry);
    return is_gathered ? status : htch__no_memory();
}

htch_status htch_inspect_leave_links_unloaded(htch_assets *assets) {
    const htch_status status = htch__assets_admit_running(assets, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        atomic_store(&assets->leaves_links_unloaded, true);
    }
    return status;
}
