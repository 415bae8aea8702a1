#include "world/pool/links.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"
#include "world/revision.h"

/* A longer chain of links is cut short in a message. */
#define MOST_LINKS_SHOWN 8

typedef struct link_entry {
    list_node link;
    link_set *set;
    const char *key;
    htch_asset asset; /* held; none until it is loaded */
    asset_waiter waiter;
    pool_record *pool; /* once bound */
    list_node linker_link;
    bool is_in_order;

    const struct link_entry *asker; /* NULL for the pool's own prefab */
    const char *file;               /* where the link is written */
    text_place place;
} link_entry;

static link_entry *entry_at(const list_node *node) {
    return CONTAINER_OF(node, link_entry, link);
}

static link_entry *find_entry(const link_set *set, const char *key) {
    folded_key folded;
    htch__key_fold(key, &folded);
    return htch__table_get(&set->by_key, folded.text);
}

static void append_askers(const link_entry *entry) {
    for (int shown = 0; entry->asker != NULL; entry = entry->asker, shown++) {
        if (shown == MOST_LINKS_SHOWN) {
            htch__error_append("; and so on, from %s", entry->set->pool->key);
            return;
        }
        htch__error_append("; linked from %s:%u:%u", entry->file, entry->place.line,
                           entry->place.column);
        if (strcmp(entry->file, entry->asker->key) != 0) {
            htch__error_append(", for %s", entry->asker->key);
        }
    }
}

/* Keeps the last error as the set's, with the links that led to `entry`. */
static void fail(link_set *set, htch_status status, const link_entry *entry) {
    if (set->status == HTCH_OK) {
        if (entry != NULL) {
            append_askers(entry);
        }
        set->status = status;
        set->error = htch__arena_copy(&set->arena, htch_last_error());
    }
}

/* The pool has one. */
static const link_entry *latest_linker(const pool_record *pool) {
    return CONTAINER_OF(pool->linkers.previous, link_entry, linker_link);
}

bool htch__pool_holds_prefab(const pool_record *pool) {
    return htch__pool_is_loaded(pool) || !htch__list_is_empty(&pool->linkers);
}

/* All come from one set that has the pool's prefab, and therefore all that its links reach. */
static htch_asset held_prefab(const link_set *set, const char *folded) {
    const pool_record *pool = set->pool;
    if (set->source != FROM_HELD_OR_CACHE || !htch__pool_holds_prefab(pool)) {
        return (htch_asset){0};
    }
    const link_set *holder =
        htch__pool_is_loaded(pool) ? pool->revision->links : latest_linker(pool)->set;
    const link_entry *held = htch__table_get(&holder->by_key, folded);
    return held != NULL ? held->asset : (htch_asset){0};
}

static void on_loaded(asset_waiter *waiter, htch_status status, const char *error,
                      htch_asset asset);

static htch_status obtain(link_entry *entry, const char *folded) {
    link_set *set = entry->set;
    htch_assets *assets = set->world->assets;
    entry->asset = held_prefab(set, folded);
    if (entry->asset.id == 0) {
        entry->asset = htch__assets_find(assets, entry->key);
    }
    if (entry->asset.id != 0) {
        htch__asset_hold(assets, entry->asset);
        return HTCH_OK;
    }
    if (!set->may_load) {
        return FAILURE(HTCH_NOT_LOADED,
                       "%s is not loaded; use htch_spawn_async, or htch_pool_open and wait for it",
                       entry->key);
    }
    entry->waiter.on_done = on_loaded;
    const htch_status status =
        htch__assets_request(assets, entry->key, set->priority, &entry->waiter);
    set->waiting += status == HTCH_OK;
    return status;
}

static void add_entry(link_set *set, const char *key, const link_entry *asker, const value *link) {
    folded_key folded;
    htch__key_fold(key, &folded);
    if (htch__table_get(&set->by_key, folded.text) != NULL) {
        return;
    }
    link_entry *entry = htch__arena_alloc(&set->arena, sizeof *entry);
    const char *table_key = htch__arena_copy(&set->arena, folded.text);
    const char *own_key = htch__arena_copy(&set->arena, key);
    const char *file = link != NULL ? htch__arena_copy(&set->arena, htch__value_file(link)) : "";
    if (entry == NULL || table_key == NULL || own_key == NULL || file == NULL ||
        !htch__table_set(&set->by_key, table_key, entry)) {
        fail(set, HTCH_NO_MEMORY, NULL);
        return;
    }
    *entry = (link_entry){.set = set, .key = own_key, .asker = asker, .file = file};
    entry->place = link != NULL ? htch__value_place(link) : (text_place){0};
    htch__list_push(&set->entries, &entry->link);
    const htch_status status = obtain(entry, table_key);
    if (status != HTCH_OK) {
        fail(set, status, entry);
    }
}

static void follow_links(link_set *set, const link_entry *entry) {
    if (entry->asset.id == 0) {
        return;
    }
    const prefab *document = htch__prefab_of(set->world->assets, entry->asset);
    if (document == NULL) {
        htch__error_set("%s is not a prefab: a pool's key ends in .prefab or .prefab.json",
                        entry->key);
        fail(set, HTCH_BAD_DATA, entry);
        return;
    }
    for (uint32_t i = 0; i < document->link_count && set->status == HTCH_OK; i++) {
        add_entry(set, document->links[i]->reference.key, entry, document->links[i]);
    }
}

/* The list grows as it is walked, so a chain of any length needs no recursion. */
static void follow_links_after(link_set *set, const list_node *done) {
    for (list_node *node = done->next; node != &set->entries && set->status == HTCH_OK;
         node = node->next) {
        follow_links(set, entry_at(node));
    }
}

static void on_loaded(asset_waiter *waiter, htch_status status, const char *error,
                      htch_asset asset) {
    link_entry *entry = CONTAINER_OF(waiter, link_entry, waiter);
    link_set *set = entry->set;
    set->waiting--;
    if (status == HTCH_OK) {
        const list_node *last = set->entries.previous;
        entry->asset = asset;
        follow_links(set, entry);
        follow_links_after(set, last);
    } else {
        htch__error_set("%s", error);
        fail(set, status, entry);
    }
    if (htch__link_set_has_arrived(set)) {
        htch__pool_wake(set->world, set->pool);
    }
}

void htch__link_set_refresh(link_set *set) {
    follow_links_after(set, &set->entries);
}

static htch_status start(const link_set *settings, link_set **out) {
    memory_arena arena = {.allocator = settings->world->allocator};
    link_set *set = htch__arena_alloc(&arena, sizeof *set);
    *out = set;
    if (set == NULL) {
        return HTCH_NO_MEMORY;
    }
    *set = *settings;
    set->arena = arena;
    set->by_key.allocator = arena.allocator;
    htch__list_init(&set->entries);
    add_entry(set, set->pool->key, NULL, NULL);
    htch__link_set_refresh(set);
    return HTCH_OK;
}

htch_status htch__link_set_failure(const link_set *set) {
    return FAILURE(set->status, "%s", set->error != NULL ? set->error : "out of memory");
}

htch_status htch__link_set_gather(htch_world *world, pool_record *pool, link_source source,
                                  link_set **out) {
    htch_status status = start(&(link_set){.world = world, .pool = pool, .source = source}, out);
    if (status == HTCH_OK && (*out)->status != HTCH_OK) {
        status = htch__link_set_failure(*out);
        htch__link_set_free(*out, DROP_AND_CACHE);
        *out = NULL;
    }
    return status;
}

htch_status htch__link_set_load(htch_world *world, pool_record *pool, link_source source,
                                int priority, link_set **out) {
    const link_set settings = {
        .world = world, .pool = pool, .source = source, .may_load = true, .priority = priority};
    return start(&settings, out);
}

void htch__link_set_raise_priority(link_set *set, int priority) {
    if (priority <= set->priority) {
        return;
    }
    set->priority = priority;
    for (list_node *node = set->entries.next; node != &set->entries; node = node->next) {
        htch__assets_raise_priority(set->world->assets, &entry_at(node)->waiter, priority);
    }
}

static htch_status build(const link_entry *entry, const link_target *links, prefab_blueprint *out) {
    const htch_world *world = entry->set->world;
    const blueprint_source source = {
        .assets = world->assets,
        .prefab = entry->asset,
        .links = links,
        .components = &world->components,
        .ignore_unknown_components = world->ignore_unknown_components,
    };
    const htch_status status = htch__blueprint_build(&source, out);
    if (status != HTCH_OK) {
        htch__assets_blame_mount(world->assets, entry->asset);
        htch__error_append("; in the prefab %s", entry->key);
        append_askers(entry);
    }
    return status;
}

static htch_status try_build(const link_entry *entry) {
    prefab_blueprint trial;
    const htch_status status = build(entry, NULL, &trial);
    if (status == HTCH_OK) {
        htch__blueprint_free(&trial);
    }
    return status;
}

htch_status htch__link_set_try(const link_set *set) {
    htch_status status = HTCH_OK;
    for (list_node *node = set->entries.next; node != &set->entries && status == HTCH_OK;
         node = node->next) {
        status = try_build(entry_at(node));
    }
    return status;
}

/* Entries come in the order that workers finish, which must not decide the ids of pools. */
static void order_as_written(link_set *set) {
    list_node *last = set->entries.next;
    entry_at(last)->is_in_order = true;
    for (const list_node *done = &set->entries; done != last; done = done->next) {
        const prefab *document = htch__prefab_of(set->world->assets, entry_at(done->next)->asset);
        for (uint32_t i = 0; i < document->link_count; i++) {
            link_entry *entry = find_entry(set, document->links[i]->reference.key);
            if (!entry->is_in_order) {
                entry->is_in_order = true;
                htch__list_remove(&entry->link);
                htch__list_push(last->next, &entry->link);
                last = &entry->link;
            }
        }
    }
}

static htch_status bind_link(link_entry *entry) {
    htch_world *world = entry->set->world;
    pool_record *pool = NULL;
    htch_status status = htch__pool_for_key(world, entry->key, &pool);
    if (status != HTCH_OK) {
        return status;
    }
    if (htch__list_is_empty(&pool->linkers) || latest_linker(pool)->asset.id != entry->asset.id) {
        status = try_build(entry);
    }
    if (status == HTCH_OK) {
        htch__list_push(&pool->linkers, &entry->linker_link);
        entry->pool = pool;
    }
    return status;
}

htch_status htch__link_set_bind(link_set *set) {
    if (set->status != HTCH_OK) {
        return htch__link_set_failure(set);
    }
    order_as_written(set);
    entry_at(set->entries.next)->pool = set->pool;
    htch_status status = HTCH_OK;
    for (list_node *node = set->entries.next->next; node != &set->entries && status == HTCH_OK;
         node = node->next) {
        status = bind_link(entry_at(node));
    }
    return status;
}

htch_status htch__link_set_build(link_set *set, prefab_blueprint *out) {
    const link_entry *own = entry_at(set->entries.next);
    const prefab *document = htch__prefab_of(set->world->assets, own->asset);
    link_target *targets = htch__arena_alloc(&set->arena, document->link_count * sizeof *targets);
    if (targets == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t i = 0; i < document->link_count; i++) {
        const link_entry *entry = find_entry(set, document->links[i]->reference.key);
        targets[i] = (link_target){.pool = entry->pool->id, .asset = entry->asset};
    }
    return build(own, targets, out);
}

htch_asset htch__link_set_own_prefab(const link_set *set) {
    return entry_at(set->entries.next)->asset;
}

bool htch__link_set_holds(const link_set *set, htch_asset asset) {
    for (list_node *node = set->entries.next; node != &set->entries; node = node->next) {
        if (entry_at(node)->asset.id == asset.id) {
            return true;
        }
    }
    return false;
}

static void let_go(link_entry *entry, drop_mode drop) {
    htch_assets *assets = entry->set->world->assets;
    htch__assets_cancel(assets, &entry->waiter);
    htch__list_remove(&entry->linker_link);
    if (entry->asset.id != 0) {
        htch__asset_drop(assets, entry->asset, drop);
    }
}

void htch__link_set_free(link_set *set, drop_mode drop) {
    if (set == NULL) {
        return;
    }
    for (list_node *node = set->entries.next; node != &set->entries; node = node->next) {
        let_go(entry_at(node), drop);
    }
    htch__table_free(&set->by_key);
    memory_arena arena = set->arena;
    htch__arena_free(&arena);
}
