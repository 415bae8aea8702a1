#include "assets/failure.h"

#include <string.h>

#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

#define CHAIN_NAMES_MAX 16

/* The mount that `file` came from, if it is one of the entry's parts. */
static const char *mount_of_part(const asset_entry *entry, const char *file) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const asset_entry *part = entry->content.edges[i]->target;
        if (part != NULL && part->kind->is_part && strcmp(part->key, file) == 0) {
            return part->mount;
        }
    }
    return NULL;
}

/* A merged prefab's fault can lie in a base, which may come from another mount. */
void htch__failure_name_mount(const asset_entry *entry) {
    const char *mount = mount_of_part(entry, htch__error_place()->file);
    if (mount == NULL && entry->source != NULL) {
        mount = htch__source_mount(entry->source);
    }
    if (mount != NULL) {
        htch__error_append(" (in %s)", mount);
    }
}

static void keep_last_error(asset_entry *entry, htch_status status) {
    saved_error cause;
    htch__error_save(&cause);
    htch__failure_clear(entry);
    char *text = htch__string_copy(entry->assets->allocator, cause.text);
    entry->failure = (entry_failure){
        .status = text != NULL ? status : HTCH_NO_MEMORY,
        .origin = entry,
        .cause = text,
        .has_place = text != NULL && cause.place.line > 0,
    };
}

static bool says_key_already(const char *message, const char *key) {
    const size_t length = strlen(key);
    return strncmp(message, key, length) == 0 && message[length] == ':';
}

void htch__failure_record(asset_entry *entry, htch_status status) {
    if (htch__error_place()->file[0] == '\0' && !says_key_already(htch_last_error(), entry->key)) {
        htch__error_locate(entry->key, 0, 0);
    }
    htch__failure_name_mount(entry);
    keep_last_error(entry, status);
}

void htch__failure_record_missing(asset_entry *entry) {
    htch__error_locate(entry->key, 0, 0);
    keep_last_error(entry, HTCH_NOT_FOUND);
}

void htch__failure_clear(asset_entry *entry) {
    htch__string_free(entry->assets->allocator, entry->failure.cause);
    entry->failure = (entry_failure){0};
}

/* That a prefab needs its own document tells the user nothing. */
static bool is_worth_naming(const entry_edge *edge) {
    const asset_entry *part = htch__entry_own_part(edge->holder);
    return part == NULL || edge->target != part || strcmp(edge->holder->key, part->key) != 0;
}

void htch__failure_inherit(asset_entry *entry, const entry_edge *edge) {
    const entry_failure *inner = &edge->target->failure;
    entry->failure = (entry_failure){
        .status = inner->status,
        .origin = inner->origin,
        .blamed = edge,
        .innermost = inner->innermost,
    };
    if (inner->innermost == NULL && is_worth_naming(edge)) {
        entry->failure.innermost = edge;
    }
}

void htch__failure_explain_missing(htch_assets *assets, const asset_kind *kind, const char *key) {
    clean_key file;
    htch__kind_file(kind, key, &file);
    htch__files_explain_missing(assets->files, file.text);
    htch__error_prepend("%s: ", key);
}

static void explain_origin(const asset_entry *origin) {
    if (origin->failure.cause != NULL) {
        htch__error_set("%s", origin->failure.cause);
    } else {
        htch__error_set("%s: out of memory", origin->key);
    }
}

static void append_place(const asset_reference *reference) {
    htch__error_append("; needed by %s", reference->file);
    if (reference->place.line > 0) {
        htch__error_append(":%u:%u", reference->place.line, reference->place.column);
    }
}

/* The first reference of `holder` to its base `file`, or NULL. */
static const asset_reference *reference_to_base(const asset_entry *holder, const char *file) {
    for (size_t i = 0; i < holder->content.edge_count; i++) {
        const entry_edge *edge = holder->content.edges[i];
        if (edge->reference.role == REFERENCE_BASE && edge->target != NULL &&
            strcmp(edge->target->key, file) == 0) {
            return &edge->reference;
        }
    }
    return NULL;
}

/* A prefab holds the references of its bases as its own. This names the way back from them. */
static void append_bases(const entry_edge *edge) {
    const asset_entry *holder = edge->holder;
    const asset_reference *reference = &edge->reference;
    for (size_t named = 0; strcmp(reference->file, holder->key) != 0; named++) {
        reference = named < CHAIN_NAMES_MAX ? reference_to_base(holder, reference->file) : NULL;
        if (reference == NULL) {
            htch__error_append("; ...; needed by %s", holder->key);
            return;
        }
        append_place(reference);
    }
}

static void append_asker(const entry_edge *edge) {
    append_place(&edge->reference);
    append_bases(edge);
}

/* A cause with no place of its own takes that of the reference which led to it. */
static void add_innermost(const entry_failure *failure) {
    const entry_edge *edge = failure->innermost;
    const asset_reference *reference = &edge->reference;
    if (reference->place.line == 0 || failure->origin->failure.has_place) {
        append_asker(edge);
        return;
    }
    htch__error_locate(reference->file, reference->place.line, reference->place.column);
    append_bases(edge);
}

/* A long chain loses its middle, which keeps the cost of a message bounded. */
static void append_outer_askers(const entry_failure *failure) {
    const entry_edge *chain[CHAIN_NAMES_MAX];
    size_t count = 0;
    const entry_edge *edge = failure->blamed;
    for (; edge != failure->innermost && count < CHAIN_NAMES_MAX;
         edge = edge->target->failure.blamed) {
        if (is_worth_naming(edge)) {
            chain[count++] = edge;
        }
    }
    if (edge != failure->innermost) {
        htch__error_append("; ...");
    }
    while (count > 0) {
        append_asker(chain[--count]);
    }
}

htch_status htch__failure_explain(const asset_entry *entry) {
    const entry_failure *failure = &entry->failure;
    explain_origin(failure->origin);
    if (failure->innermost != NULL) {
        add_innermost(failure);
        append_outer_askers(failure);
    }
    return failure->status;
}

htch_status htch__assets_expect_file(htch_assets *assets, const char *key) {
    file_source *source = NULL;
    const htch_status status = htch__files_resolve(assets->files, key, &source);
    htch__source_release(source);
    if (status == HTCH_NOT_FOUND) {
        htch__failure_explain_missing(assets, assets->prefab_kind, key);
    }
    return status;
}
