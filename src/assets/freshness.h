/* Whether an entry is still what a new load of its key would give. */
#ifndef HTCH_ASSETS_FRESHNESS_H
#define HTCH_ASSETS_FRESHNESS_H

#include "assets/cache.h"
#include "base/buffer.h"

/* What a key led to. The index cannot have heard of a later change. */
typedef struct file_lookup {
    indexed_file *file;  /* pinned */
    file_source *source; /* NULL if there is no file */
} file_lookup;

typedef enum lookup_mode {
    LOOKUP_REQUEST,   /* for the game's own request, which must see a file that was just written */
    LOOKUP_REFERENCE, /* for a reference */
    LOOKUP_QUIET,     /* like that, but a missing file gets no message */
} lookup_mode;

/* Looks up the file of a clean key, and unlocks for that. If it is missing, the last error says
 * where it was looked for. False when out of memory; otherwise the look-up must be ended. */
bool htch__lookup_begin(htch_assets *assets, const asset_kind *kind, const char *key,
                        lookup_mode mode, file_lookup *out);
void htch__lookup_end(htch_assets *assets, file_lookup *lookup);
source_identity htch__lookup_identity(const file_lookup *lookup);

/* Looks up those files of an entry, and of what it holds, that may have changed. Returns true if
 * there were any. It has then unlocked: find the entry again, and repeat until this is false. */
bool htch__check_files_of(asset_entry *entry);
/* Whether a new request may share an entry whose files have been checked. */
bool htch__entry_is_current(const asset_entry *entry);
/* The entry that a new request may share, or NULL. May unlock. */
asset_entry *htch__find_current(htch_assets *assets, const cache_key *key);

/* --- Hearing of changes --- */

/* The file of this clean key has changed. Looks it up at once, and unlocks for that. */
void htch__note_key_changed(htch_assets *assets, const char *key);
/* This file, or any in this folder, may have changed. A worker will look. */
void htch__note_path_suspect(htch_assets *assets, const char *folded);
/* Any key may have changed. Requests will look, and a worker too if assets reload in place. */
void htch__note_all_suspect(htch_assets *assets);
/* The same for requests, but a worker looks only at these folded keys, each ending in a NUL. */
void htch__note_keys_suspect(htch_assets *assets, const byte_buffer *keys);
/* Some keys are now of another type. */
void htch__note_types_changed(htch_assets *assets);

/* --- Marking entries --- */

/* Marks the entry and whatever that outdates, and queues the reloads that follow from it. */
void htch__entry_mark_stale(asset_entry *entry);
/* Tells its dependents whether it is outdated, after that may have changed. */
void htch__spread_outdated(asset_entry *entry);
/* The same, but it counts from nothing, so that the members of a cycle cannot outdate one another.
 */
void htch__recount_outdated(asset_entry *entry);
/* Makes an edge count in its holder just if its target is outdated. Call after attaching or
 * detaching it. */
void htch__edge_update(entry_edge *edge);
/* Detaches and updates the entry's edges from the one numbered `first` on. */
void htch__entry_detach_edges(asset_entry *entry, size_t first);

/* Whether a worker has followed its references since the last update. A change to one of those
 * then has it followed again, and does not outdate the entry. */
bool htch__entry_can_refollow(const asset_entry *entry);
/* Whether following a reference to it again could give something newer. */
bool htch__entry_is_overtaken(const asset_entry *entry);
void htch__entry_queue_refollow(asset_entry *entry);

/* Queues the entry's reload, unless it has one. An entry that is loading reloads afterwards. */
void htch__reload_request(asset_entry *entry);
/* Something has changed: queues the failed reloads that any change may mend. */
void htch__reloads_retry_failed(htch_assets *assets);
/* Queues the next step of a loaded entry's reload. */
void htch__reload_queue_step(asset_entry *entry);
/* Counts what waits and progress must cover before a change has taken effect. */
void htch__pending_begin(htch_assets *assets);
void htch__pending_end(htch_assets *assets);

#endif
