/* A loaded pool holds every prefab that its links reach. Pools share one graph of these prefabs, so
 * n pools that all reach one another cost no more than their n prefabs do.
 *
 * A prefab is *ready* once all that it reaches has loaded and fits the world's components, and a
 * walk never needs to enter a ready one. Only a hot reload changes a ready prefab's links. When a
 * key's source changes in any other way, its holders keep what they have and later loads get a new
 * node, so one key can have several.
 *
 * A game's own asset that leads to links has a node too, between the prefabs that depend on it and
 * those that it links to. So its links are checked, held and reloaded just as a prefab's are.
 *
 * Links may form cycles, which counting alone would never free. A prefab that loses a holder
 * becomes a suspect, and htch__links_collect sees whether anything outside still leads to it. */
#include "world/pool/link_graph.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "files/key.h"
#include "world/pool/link_walk.h"

htch_asset htch__links_asset(const held_prefab *held) {
    return held->asset;
}

bool htch__held_next_link(const held_prefab *held, link_cursor *cursor, asset_link *out) {
    const prefab *document = htch__held_document(held);
    if (document != NULL && cursor->in_document < document->link_count) {
        *out = (asset_link){document->links[cursor->in_document++]->reference.key, true};
        return true;
    }
    return htch__asset_next_link(held->world->assets, held->asset, &cursor->in_asset, out);
}

uint32_t htch__held_count_links(const held_prefab *held) {
    uint32_t count = 0;
    link_cursor cursor = {0};
    for (asset_link link; htch__held_next_link(held, &cursor, &link);) {
        count++;
    }
    return count;
}

/* --- Finding a key's prefab --- */

/* It rises whenever a prefab may have ceased to be current. */
static uint64_t current_stamp(const htch_world *world) {
    return htch__assets_changes(world->assets) + world->links.edits;
}

bool htch__links_asked_lately(const held_prefab *held) {
    return held->asked_at == htch__assets_changes(held->world->assets);
}

bool htch__links_node_is_current(const held_prefab *held) {
    htch_assets *assets = held->world->assets;
    if (held->status != HTCH_OK) {
        return held->failed_in == held->world->links.attempt && htch__links_asked_lately(held);
    }
    return held->asset.id == 0 || htch__asset_is_current(assets, held->asset) ||
           (held->is_ready && htch__asset_is_reloading(assets, held->asset));
}

void htch__links_forget_failures(htch_world *world) {
    if (world->links.has_failed) {
        world->links.has_failed = false;
        world->links.attempt++;
        world->links.edits++;
    }
}

/* Whether a load that started from nothing would get this prefab and all that it reaches. */
static bool is_current(held_prefab *start) {
    const uint64_t stamp = current_stamp(start->world);
    link_walk walk = htch__link_walk_from(start, INNER_WALK);
    for (held_prefab *held = start; held != NULL; held = htch__link_walk_next(&walk, held)) {
        if (held->current_at == stamp) {
            continue;
        }
        if (held->stale_at == stamp || !htch__links_node_is_current(held)) {
            for (; held != NULL; held = held->places[INNER_WALK].asker) {
                held->stale_at = stamp;
            }
            return false;
        }
        htch__link_walk_add_links(&walk, held, NULL);
    }
    for (held_prefab *held = start; held != NULL; held = htch__link_walk_next(&walk, held)) {
        held->current_at = stamp;
    }
    return true;
}

bool htch__links_are_current(held_prefab *held) {
    return is_current(held) && !htch__asset_awaits_reload(held->world->assets, held->asset);
}

held_prefab *htch__links_newest(const htch_world *world, const char *key) {
    folded_key folded;
    htch__key_fold(key, &folded);
    return htch__table_get(&world->links.by_key, folded.text);
}

held_prefab *htch__links_find_linked(const htch_world *world, const char *key) {
    for (held_prefab *held = htch__links_newest(world, key); held != NULL; held = held->older) {
        uint32_t own_links = 0;
        for (uint32_t i = 0; i < held->link_count; i++) {
            own_links += held->links[i] == held;
        }
        if (held->is_prefab && held->is_ready && held->linkers > own_links) {
            return held;
        }
    }
    return NULL;
}

bool htch__links_lead_to(const htch_world *world, const char *key) {
    return htch__links_find_linked(world, key) != NULL ||
           htch__assets_find_linked(world->assets, key).id != 0;
}

static size_t size_of(const char *key, const char *folded) {
    return sizeof(held_prefab) + strlen(key) + 1 + strlen(folded) + 1;
}

held_prefab *htch__links_create(htch_world *world, const char *key, const char *folded) {
    held_prefab *held = htch__calloc(world->allocator, 1, size_of(key, folded));
    if (held != NULL) {
        const size_t key_size = strlen(key) + 1;
        memcpy(held->key, key, key_size);
        held->folded_key = memcpy(held->key + key_size, folded, strlen(folded) + 1);
        held->world = world;
        held->current_at = current_stamp(world);
        held->priority = INT_MIN;
        htch__list_init(&held->waiting_loads);
    }
    return held;
}

/* A reload takes any prefab that is ready, even a stale one, and shares no other with an ordinary
 * load. A request for a stale prefab may be waiting for that very reload. */
static bool suits(held_prefab *held, lookup_purpose purpose) {
    if (held->is_ready && purpose == FOR_RELOAD) {
        return true;
    }
    if (!held->is_ready && held->is_for_reload != (purpose == FOR_RELOAD)) {
        return false;
    }
    if (held->is_loading) {
        /* After a change, the read that is under way may be of a source that was replaced. */
        return htch__links_asked_lately(held);
    }
    return purpose == FOR_LOAD ? htch__links_are_current(held) : is_current(held);
}

held_prefab *htch__links_find_or_add(htch_world *world, asset_link link, lookup_purpose purpose) {
    const char *key = link.key;
    folded_key folded;
    htch__key_fold(key, &folded);
    held_prefab *newest = htch__table_get(&world->links.by_key, folded.text);
    for (held_prefab *held = newest; held != NULL; held = held->older) {
        if (held->is_prefab == link.is_prefab && suits(held, purpose)) {
            return held;
        }
    }
    held_prefab *held = htch__links_create(world, key, folded.text);
    if (held == NULL || !htch__table_set(&world->links.by_key, held->folded_key, held)) {
        htch__free(world->allocator, held, size_of(key, folded.text));
        return NULL;
    }
    held->older = newest;
    held->is_prefab = link.is_prefab;
    held->is_for_reload = purpose == FOR_RELOAD;
    return held;
}

/* --- Letting go --- */

void htch__links_suspect(held_prefab *held, drop_mode drop) {
    if (held->holders == 0 && !htch__list_is_linked(&held->suspect_link)) {
        held->drop = drop;
        htch__add_work(held->world, &held->world->links.suspects, &held->suspect_link);
    }
}

void htch__links_release(held_prefab *held, drop_mode drop) {
    held->holders--;
    htch__links_suspect(held, drop);
}

size_t htch__links_array_size(uint32_t count) {
    return ((size_t)count + 1) * sizeof(held_prefab *);
}

void htch__links_drop(held_prefab *held, uint32_t made) {
    for (uint32_t i = 0; i < made; i++) {
        held->links[i]->linkers--;
        htch__links_suspect(held->links[i], DROP_AND_CACHE);
    }
    htch__free(held->world->allocator, held->links, htch__links_array_size(held->link_count));
    held->links = NULL;
    held->link_count = 0;
}

void htch__links_stop_loading(held_prefab *held) {
    htch_world *world = held->world;
    htch__assets_cancel(world->assets, &held->waiter);
    held->is_loading = false;
    held->followed_at = 0;
    for (list_node *node; (node = htch__list_pop(&held->waiting_loads)) != NULL;) {
        prefab_load *load = CONTAINER_OF(node, prefab_load, waiting_link);
        if (load->pool != NULL) {
            htch__add_work(world, &world->work.requests, &load->pool->request_link);
        } else {
            htch__assets_resume_reload(world->assets, load->prefab->asset);
        }
    }
}

static void unlist(held_prefab *held) {
    string_table *table = &held->world->links.by_key;
    held_prefab *newer = htch__table_get(table, held->folded_key);
    if (newer == held && held->older != NULL) {
        (void)htch__table_set(table, held->older->folded_key, held->older);
    } else if (newer == held) {
        htch__table_remove(table, held->folded_key);
    }
    for (; newer != NULL; newer = newer->older) {
        newer->older = newer->older == held ? held->older : newer->older;
    }
}

static void destroy(held_prefab *held) {
    htch_world *world = held->world;
    htch__links_stop_loading(held);
    unlist(held);
    if (held->asset.id != 0) {
        htch__asset_drop(world->assets, held->asset, held->drop);
    }
    htch__string_free(world->allocator, held->error);
    htch__free(world->allocator, held->links, htch__links_array_size(held->link_count));
    htch__free(world->allocator, held, size_of(held->key, held->folded_key));
}

static bool is_unheld(const held_prefab *held) {
    return held->holders == 0;
}

/* Lists the suspects and the unheld prefabs that they reach, and counts the links among them. */
static link_walk list_suspects(htch_world *world) {
    link_walk walk = htch__link_walk_begin(world, OUTER_WALK);
    for (list_node *node; (node = htch__list_pop(&world->links.suspects)) != NULL;) {
        held_prefab *held = CONTAINER_OF(node, held_prefab, suspect_link);
        if (is_unheld(held)) {
            htch__link_walk_add(&walk, held, NULL, 0);
        }
    }
    for (held_prefab *held = walk.first; held != NULL; held = htch__link_walk_next(&walk, held)) {
        for (uint32_t i = 0; i < held->link_count; i++) {
            held_prefab *link = held->links[i];
            if (is_unheld(link) && htch__link_walk_add(&walk, link, held, i)) {
                link->drop = held->drop;
            }
            link->suspect_linkers += is_unheld(link);
        }
    }
    return walk;
}

/* Lists those that something else links to, and all that they reach. */
static link_walk list_survivors(htch_world *world, const link_walk *suspects) {
    link_walk walk = htch__link_walk_begin(world, INNER_WALK);
    for (held_prefab *held = suspects->first; held != NULL;
         held = htch__link_walk_next(suspects, held)) {
        if (held->linkers > held->suspect_linkers) {
            htch__link_walk_add(&walk, held, NULL, 0);
        }
        held->suspect_linkers = 0;
    }
    for (held_prefab *held = walk.first; held != NULL; held = htch__link_walk_next(&walk, held)) {
        htch__link_walk_add_links(&walk, held, is_unheld);
    }
    return walk;
}

void htch__links_free_unreachable(htch_world *world) {
    const link_walk suspects = list_suspects(world);
    const link_walk survivors = list_survivors(world, &suspects);
    for (held_prefab *held = suspects.first; held != NULL;
         held = htch__link_walk_next(&suspects, held)) {
        for (uint32_t i = 0; i < held->link_count && !htch__link_walk_has(&survivors, held); i++) {
            held->links[i]->linkers--;
        }
    }
    for (held_prefab *held = suspects.first, *next; held != NULL; held = next) {
        next = htch__link_walk_next(&suspects, held);
        if (!htch__link_walk_has(&survivors, held)) {
            destroy(held);
        }
    }
}
