/* What the asset manager needs to know of one kind of asset.
 *
 * A load runs in rounds. In each, `step` runs on a worker and declares references; the manager then
 * loads them all, and the load fails if one of them does. Rounds follow one another on the workers.
 * After the last, `finish` runs on the owning thread.
 *
 * A *part* is an asset that the game never sees, such as a prefab's document or a sprite's sheet.
 * It is cached by kind and key, shared by all who refer to it, and freed with the last of them. Its
 * data never changes, so workers may read it and other data may point into it: when its file
 * changes a new part is made, and whoever held the old one is loaded again. */
#ifndef HTCH_ASSETS_KIND_H
#define HTCH_ASSETS_KIND_H

#include <string.h>

#include <hatchery/assets.h>
#include <hatchery/inspect.h>

#include "codec/json/value.h"
#include "files/key.h"

typedef struct asset_kind asset_kind;
typedef struct asset_entry asset_entry;

typedef enum reference_role {
    REFERENCE_DEPENDENCY, /* loaded and held, as the kind that its key says */
    REFERENCE_BASE,       /* loaded and held, as the part that `kind` says */
    REFERENCE_LINK,       /* only named, for tools */
    /* Only named. Tools see a part's mentions when a broken base keeps the real references from
     * ever being declared. */
    REFERENCE_MENTION,
    REFERENCE_DEFERRED, /* only named, for tools, and not loaded with a pool either */
} reference_role;

#define FALLBACKS_MAX 2

typedef struct asset_reference {
    reference_role role;
    const asset_kind *kind; /* needed for a base; otherwise NULL lets the key decide */
    const char *key;        /* from the root, without the "@" */
    /* The first of `key` and these that has a file is taken. Unused ones are NULL, and any needs a
     * `kind`. */
    const char *fallbacks[FALLBACKS_MAX];
    const char *written; /* as the user wrote it; NULL for the same as `key` */
    const char *file;    /* the key of the file that holds it; NULL for the job's own */
    text_place place;    /* zero if there is none */
    /* What htch_decode_refer called it, or 0. A game's bases and links are held as dependencies. */
    htch_reference_kind declared_as;
    bool is_indirect; /* It is a link of one of those links. */
} asset_reference;

/* One load, as its kind sees it. */
typedef struct asset_job {
    const asset_kind *kind;
    const htch_allocator *allocator;
    const htch_limits *limits;
    const char *key; /* in its file's own spelling; good for as long as `data` */
    uint32_t round;  /* from 0 */
    /* The file, followed by a NUL, in round 0 of a kind that has no `part`. To keep it, set `bytes`
     * to NULL, and later free `size + 1` bytes. */
    uint8_t *bytes;
    size_t size;
    /* The result, which lasts from round to round. Unless NULL it goes to `free_data` in the end,
     * also when the step that set it fails. */
    void *data;
    size_t data_size;         /* what it counts for in the memory budget */
    bool wants_another_round; /* false at the start of each step */
} asset_job;

struct asset_kind {
    const char *name;
    bool is_part;
    bool is_leaf;      /* it never declares a reference */
    bool is_text;      /* its file is held to the limit for JSON and XML */
    bool has_fragment; /* its keys are "file#name" */
    /* If set, this kind reads no file. The key's file is loaded as this part, which is reference 0
     * and is there before round 0. */
    const asset_kind *part;

    /* On a worker. A message gives the cause, and its place if it has one (htch__error_locate): the
     * manager adds the key, the archive and the chain of assets that asked. */
    htch_status (*step)(asset_job *job);
    /* The rest run on the owning thread, and all but `free_data` may be NULL. */
    htch_status (*finish)(htch_assets *assets, asset_job *job);
    /* Undoes a `finish` that succeeded. The dependencies are still there. */
    void (*unload)(htch_assets *assets, asset_job *job);
    /* The parts that the data points into may be gone already. A kind that has a `part` may have to
     * start its rounds again, and then this runs on any thread. */
    void (*free_data)(htch_assets *assets, asset_job *job);
    /* For data whose address must survive a reload: exchanges what the two hold. */
    void (*exchange)(void *data, void *other);
    /* Whether a dependency has reloaded into something that the data no longer fits. */
    bool (*is_broken)(const asset_job *job);
    /* For tools: appends a message, with its NUL, for each likely mistake in a loaded asset. */
    void (*warn)(htch_assets *assets, const asset_job *job, byte_buffer *messages);
};

/* What follows the file in a clean key of this kind: "#name", or else "". */
static inline const char *htch__kind_fragment(const asset_kind *kind, const char *key) {
    const char *mark = kind->has_fragment ? htch__key_sprite_mark(key) : NULL;
    return mark != NULL ? mark : key + strlen(key);
}

/* The key without that. `key` may lie in `out`. */
static inline void htch__kind_file(const asset_kind *kind, const char *key, clean_key *out) {
    out->length = (size_t)(htch__kind_fragment(kind, key) - key);
    memmove(out->text, key, out->length);
    out->text[out->length] = '\0';
}

/* --- In `step` and `finish` --- */

/* Only in `step`. Copies the reference, and fails only for lack of memory. References of all roles
 * and rounds are numbered together, in the order declared; `index` may be NULL. A key may be
 * declared many times, and is loaded once. */
htch_status htch__job_refer(asset_job *job, const asset_reference *reference, uint32_t *index);

struct file_system *htch__job_files(const asset_job *job);

/* The loaded part behind a reference of an earlier round. */
const asset_entry *htch__job_part(const asset_job *job, uint32_t index);
const void *htch__part_data(const asset_entry *part);

/* --- On the owning thread. These check no call guard --- */

/* NULL unless `asset` is loaded and of this kind. */
void *htch__asset_data_of(htch_assets *assets, htch_asset asset, const asset_kind *kind);
/* What `asset` holds for its reference number `index`; none if that is not a dependency. */
htch_asset htch__asset_dependency(htch_assets *assets, htch_asset asset, uint32_t index);
const htch_allocator *htch__assets_allocator(const htch_assets *assets);

/* htch_assets_create, given the kind of `.prefab` and `.prefab.json` keys. */
htch_status htch__assets_create(const htch_assets_desc *desc, const asset_kind *prefab_kind,
                                htch_assets **out);

#endif
