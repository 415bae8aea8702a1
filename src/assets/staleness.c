#include "assets/staleness.h"

#include "assets/manager.h"

/* When memory runs out it says yes: loading again is safe, and old data is not. */
static bool has_other_source(const asset_entry *entry) {
    file_source *source = NULL;
    const htch_status status = htch__resolve_key(entry->assets, entry->key, &source);
    const source_identity identity =
        source != NULL ? htch__source_identity(source) : (source_identity){0};
    htch__source_release(source);
    return status == HTCH_NO_MEMORY || !htch__identity_equals(identity, entry->content.identity);
}

static bool has_other_choice(htch_assets *assets, const entry_edge *edge) {
    if (edge->reference.fallbacks[0] == NULL) {
        return false;
    }
    return htch__choose_key(assets, &edge->reference) != edge->chosen_key;
}

static bool passes_staleness_on(const asset_entry *target) {
    return !target->assets->desc.watch || target->kind->is_part || target->state == ENTRY_FAILED;
}

static bool needs_check(const asset_entry *entry, uint64_t epoch) {
    return !entry->content.is_stale && entry->content.checked_epoch != epoch;
}

static void begin_check(asset_entry *entry, asset_entry *holder, uint64_t epoch) {
    entry->content.checked_epoch = epoch;
    entry->content.is_stale = has_other_source(entry);
    entry->walk.from = holder;
    entry->walk.cursor = 0;
}

/* Goes on through the entry's edges, and returns a target that must be checked first, or NULL. */
static asset_entry *continue_check(asset_entry *entry, uint64_t epoch) {
    entry_content *content = &entry->content;
    for (; !content->is_stale && entry->walk.cursor < content->edge_count; entry->walk.cursor++) {
        const entry_edge *edge = content->edges[entry->walk.cursor];
        if (edge->target == NULL) {
            continue;
        }
        if (passes_staleness_on(edge->target)) {
            if (needs_check(edge->target, epoch)) {
                return edge->target;
            }
            content->is_stale = edge->target->content.is_stale;
        }
        content->is_stale = content->is_stale || has_other_choice(entry->assets, edge);
    }
    return NULL;
}

bool htch__entry_is_stale(asset_entry *entry) {
    const uint64_t epoch = htch__assets_epoch(entry->assets);
    if (!needs_check(entry, epoch)) {
        return entry->content.is_stale;
    }
    begin_check(entry, NULL, epoch);
    for (asset_entry *current = entry; current != NULL;) {
        asset_entry *target = continue_check(current, epoch);
        if (target != NULL) {
            begin_check(target, current, epoch);
        }
        current = target != NULL ? target : current->walk.from;
    }
    return entry->content.is_stale;
}
