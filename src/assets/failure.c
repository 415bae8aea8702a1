#include "assets/failure.h"

#include <string.h>

#include "assets/manager.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

#define CHAIN_NAMES_MAX 16

/* If ":digits" ends at `end`, where its colon is; else 0. */
static size_t number_before(const char *text, size_t end) {
    size_t start = end;
    while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9') {
        start--;
    }
    return start > 0 && start < end && text[start - 1] == ':' ? start - 1 : 0;
}

/* The length of `file` in a message that begins "file:line:column: "; else 0. */
static size_t placed_file_length(const char *message) {
    const char *end = strstr(message, ": ");
    if (end == NULL) {
        return 0;
    }
    return number_before(message, number_before(message, (size_t)(end - message)));
}

static bool begins_with_key(const char *message, const char *key) {
    const size_t length = strlen(key);
    return strncmp(message, key, length) == 0 && message[length] == ':';
}

static file_source *source_named_in(htch_assets *assets, const char *message) {
    const size_t length = placed_file_length(message);
    clean_key file;
    file_source *source = NULL;
    if (length > 0 && htch__path_clean(message, length, &file) == HTCH_OK) {
        (void)htch__resolve_key(assets, file.text, &source);
    }
    return source;
}

/* A merged prefab's fault can lie in a base, which may come from another mount. */
static file_source *source_at_fault(const asset_entry *entry, const char *message) {
    file_source *source =
        begins_with_key(message, entry->key) ? NULL : source_named_in(entry->assets, message);
    return source == NULL && entry->source != NULL ? htch__source_retain(entry->source) : source;
}

/* Takes the source, which may be NULL. */
static void append_mount(file_source *source) {
    if (source != NULL) {
        htch__error_append(" (in %s)", htch__source_mount(source));
        htch__source_release(source);
    }
}

void htch__assets_blame_mount(htch_assets *assets, htch_asset asset) {
    (void)asset;
    saved_error cause;
    htch__error_save(&cause);
    file_source *source = source_named_in(assets, cause.text);
    htch__error_restore(&cause);
    append_mount(source);
}

void htch__failure_record(asset_entry *entry, htch_status status) {
    saved_error cause;
    htch__error_save(&cause);
    file_source *source = source_at_fault(entry, cause.text);
    htch__error_restore(&cause);
    if (placed_file_length(cause.text) == 0 && !begins_with_key(cause.text, entry->key)) {
        htch__error_prepend("%s: ", entry->key);
    }
    append_mount(source);
    htch__error_save(&cause);
    char *text = htch__string_copy(entry->assets->allocator, cause.text);
    entry->failure = (entry_failure){
        .status = text != NULL ? status : HTCH_NO_MEMORY,
        .origin = entry,
        .cause = text,
    };
}

void htch__failure_record_missing(asset_entry *entry) {
    entry->failure = (entry_failure){.status = HTCH_NOT_FOUND, .origin = entry};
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

void htch__failure_explain_missing(htch_assets *assets, const char *key) {
    clean_key file;
    htch__key_file(key, &file);
    htch__files_explain_missing(assets->files, file.text);
    htch__error_prepend("%s: ", key);
}

static void explain_origin(const asset_entry *origin) {
    if (origin->failure.cause != NULL) {
        htch__error_set("%s", origin->failure.cause);
    } else if (origin->failure.status == HTCH_NOT_FOUND) {
        htch__failure_explain_missing(origin->assets, origin->key);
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
static void add_innermost(const entry_edge *edge) {
    const asset_reference *reference = &edge->reference;
    if (reference->place.line == 0 || placed_file_length(htch_last_error()) > 0) {
        append_asker(edge);
        return;
    }
    htch__error_prepend("%s:%u:%u: ", reference->file, reference->place.line,
                        reference->place.column);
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
        add_innermost(failure->innermost);
        append_outer_askers(failure);
    }
    return failure->status;
}
