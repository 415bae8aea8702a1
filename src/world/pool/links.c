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
#include "world/pool/links.h"

#include <limits.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

/* A longer chain of links is cut short in a message. */
#define MOST_LINKS_SHOWN 8

/* One walk may run inside another, so a prefab has a place in each. */
typedef enum walk_level {
    OUTER_WALK,
    INNER_WALK,
} walk_level;

typedef struct walk_place {
    uint64_t walk;
    held_prefab *next;
    held_prefab *asker; /* The walk came here by its link number `asker_link`. */
    uint32_t asker_link;
} walk_place;

/* The way from a prefab to one that has failed or does not fit the components. Later walks jump to
 * its end, so that the loads which fail on one chain of links go along it only once. */
typedef struct fault_trail {
    uint64_t found_at; /* The trail holds only while this equals the graph's `edits`. */
    held_prefab *cause;
    held_prefab *shown_from; /* A message names the links from here on. */
    uint32_t link;           /* the next on the way */
} fault_trail;

struct held_prefab {
    htch_world *world;
    held_prefab *older;  /* of the same key */
    htch_asset asset;    /* held; none until it arrives */
    pool_record *pool;   /* set once it has been checked against the components */
    held_prefab **links; /* by link index; NULL until they have been looked up */
    uint32_t link_count;
    uint32_t holders; /* loads, revisions, reloads and live values */
    uint32_t linkers; /* links to it from prefabs, live values and other prefabs' revisions */
    bool is_prefab;   /* false for a game's own asset, which has no pool */
    bool is_ready;
    bool is_for_reload;
    /* The stamps at which it was last seen to be current, with all that it reaches, or not to be.
     */
    uint64_t current_at, stale_at;

    asset_waiter waiter;
    bool is_loading;
    uint64_t asked_at;  /* the manager's count of changes when its read was asked for */
    uint64_t failed_in; /* the graph's `attempt` */
    int priority;
    list_node waiting_loads;
    htch_status status;
    char *error;
    /* The last walk from here found this prefab still loading, or NULL if all had arrived. That
     * holds only while `followed_at` equals the graph's `edits`. */
    held_prefab *awaited;
    uint64_t followed_at;
    fault_trail trail;

    struct reload_trial *trial;
    list_node suspect_link;
    drop_mode drop;
    uint32_t suspect_linkers;
    walk_place places[2];
    const char *folded_key; /* follows `key` */
    char key[];
};

/* A reload's new links, which are loaded and checked before the reload may go on. */
typedef struct reload_trial {
    prefab_load load; /* of a stand-in for `subject` that has those links */
    held_prefab *subject;
    list_node link;
} reload_trial;

static const prefab *htch__held_document(const held_prefab *held) {
    return htch__prefab_of(held->world->assets, held->asset);
}

htch_asset htch__links_asset(const held_prefab *held) {
    return held->asset;
}

/* Where a node's links have been listed up to. Start with zero. */
typedef struct link_cursor {
    uint32_t in_document;
    size_t in_asset;
} link_cursor;

/* The links of the document come first, so that their indices are the same here. */
static bool htch__held_next_link(const held_prefab *held, link_cursor *cursor, asset_link *out) {
    const prefab *document = htch__held_document(held);
    if (document != NULL && cursor->in_document < document->link_count) {
        *out = (asset_link){document->links[cursor->in_document++]->reference.key, true};
        return true;
    }
    return htch__asset_next_link(held->world->assets, held->asset, &cursor->in_asset, out);
}

static uint32_t htch__held_count_links(const held_prefab *held) {
    uint32_t count = 0;
    link_cursor cursor = {0};
    for (asset_link link; htch__held_next_link(held, &cursor, &link);) {
        count++;
    }
    return count;
}

/* --- Walks. They go breadth first and in the order written, with no recursion and no memory --- */

typedef struct link_walk {
    walk_level level;
    uint64_t id;
    held_prefab *first, *last;
} link_walk;

static link_walk htch__link_walk_begin(htch_world *world, walk_level level) {
    return (link_walk){.level = level, .id = ++world->links.walks};
}

static bool htch__link_walk_has(const link_walk *walk, const held_prefab *held) {
    return held->places[walk->level].walk == walk->id;
}

/* Returns whether the prefab is new to the walk. */
static bool htch__link_walk_add(link_walk *walk, held_prefab *held, held_prefab *asker,
                                uint32_t asker_link) {
    if (htch__link_walk_has(walk, held)) {
        return false;
    }
    held->places[walk->level] = (walk_place){walk->id, NULL, asker, asker_link};
    *(walk->last != NULL ? &walk->last->places[walk->level].next : &walk->first) = held;
    walk->last = held;
    return true;
}

static link_walk htch__link_walk_from(held_prefab *start, walk_level level) {
    link_walk walk = htch__link_walk_begin(start->world, level);
    htch__link_walk_add(&walk, start, NULL, 0);
    return walk;
}

/* With no `wanted`, it visits them all. */
static void htch__link_walk_add_links(link_walk *walk, held_prefab *held,
                                      bool (*wanted)(const held_prefab *)) {
    for (uint32_t i = 0; i < held->link_count; i++) {
        if (wanted == NULL || wanted(held->links[i])) {
            htch__link_walk_add(walk, held->links[i], held, i);
        }
    }
}

static held_prefab *htch__link_walk_next(const link_walk *walk, const held_prefab *held) {
    return held->places[walk->level].next;
}

static void append_asker(const held_prefab *asker, uint32_t link_index) {
    if (!asker->is_prefab || link_index >= htch__held_document(asker)->link_count) {
        const bool is_link = asker->links[link_index]->is_prefab;
        htch__error_append("; %s %s", is_link ? "linked from" : "needed by", asker->key);
        return;
    }
    const value *link = htch__held_document(asker)->links[link_index];
    const text_place at = htch__value_place(link);
    htch__error_append("; linked from %s:%u:%u", htch__value_file(link), at.line, at.column);
    if (strcmp(htch__value_file(link), asker->key) != 0) {
        htch__error_append(", for %s", asker->key);
    }
}

/* Adds to the last error the links by which the outer walk came to `held`. */
static void htch__link_walk_explain(const held_prefab *held) {
    for (int shown = 0; held->places[OUTER_WALK].asker != NULL; shown++) {
        const walk_place *place = &held->places[OUTER_WALK];
        held = place->asker;
        if (shown < MOST_LINKS_SHOWN) {
            append_asker(held, place->asker_link);
        } else if (held->places[OUTER_WALK].asker == NULL) {
            htch__error_append("; and so on, from %s", held->key);
        }
    }
}

/* --- Trails to a fault --- */

static bool htch__trail_is_fresh(const held_prefab *held) {
    return held->trail.found_at == held->world->links.edits;
}

/* Marks the way by which the outer walk came to `cause`. */
static void htch__trail_leave(held_prefab *cause) {
    fault_trail trail = {.found_at = cause->world->links.edits, .cause = cause};
    int steps = 0;
    for (held_prefab *held = cause; held != NULL; held = held->places[OUTER_WALK].asker) {
        trail.shown_from = steps++ <= MOST_LINKS_SHOWN ? held : trail.shown_from;
        held->trail = htch__trail_is_fresh(held) ? held->trail : trail;
        trail.link = held->places[OUTER_WALK].asker_link;
    }
}

/* Returns the cause. To append_askers it then seems that the outer walk has come there. */
static held_prefab *htch__trail_jump(held_prefab *held) {
    held_prefab *at = held->trail.shown_from;
    if (at != held) {
        at->places[OUTER_WALK].asker = held;
    }
    for (; at != held->trail.cause; at = at->links[at->trail.link]) {
        walk_place *next = &at->links[at->trail.link]->places[OUTER_WALK];
        next->asker = at;
        next->asker_link = at->trail.link;
    }
    return at;
}

/* --- Finding a key's prefab --- */

/* It rises whenever a prefab may have ceased to be current. */
static uint64_t current_stamp(const htch_world *world) {
    return htch__assets_changes(world->assets) + world->links.edits;
}

static bool htch__links_asked_lately(const held_prefab *held) {
    return held->asked_at == htch__assets_changes(held->world->assets);
}

/* Loads that were under way together share a failure. A ready prefab that is being reloaded will
 * change in place, so it needs no second node. */
static bool htch__links_node_is_current(const held_prefab *held) {
    htch_assets *assets = held->world->assets;
    if (held->status != HTCH_OK) {
        return held->failed_in == held->world->links.attempt && htch__links_asked_lately(held);
    }
    return held->asset.id == 0 || htch__asset_is_current(assets, held->asset) ||
           (held->is_ready && htch__asset_is_reloading(assets, held->asset));
}

/* A new request tries again whatever has failed before it. */
static void htch__links_forget_failures(htch_world *world) {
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

static held_prefab *htch__links_newest(const htch_world *world, const char *key) {
    folded_key folded;
    htch__key_fold(key, &folded);
    return htch__table_get(&world->links.by_key, folded.text);
}

/* The newest ready prefab of a key that a prefab of another key links to, or NULL. */
static held_prefab *htch__links_find_linked(const htch_world *world, const char *key) {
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

static held_prefab *htch__links_create(htch_world *world, const char *key, const char *folded) {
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

typedef enum lookup_purpose {
    FOR_USE,    /* a link, or a call that cannot wait */
    FOR_LOAD,   /* a pool's own prefab, whose reload is worth waiting for */
    FOR_RELOAD, /* a link that a reload brings */
} lookup_purpose;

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

/* Gives NULL when out of memory. The caller must hold the result or link to it. */
static held_prefab *htch__links_find_or_add(htch_world *world, asset_link link,
                                            lookup_purpose purpose) {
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

static void htch__links_suspect(held_prefab *held, drop_mode drop) {
    if (held->holders == 0 && !htch__list_is_linked(&held->suspect_link)) {
        held->drop = drop;
        htch__add_work(held->world, &held->world->links.suspects, &held->suspect_link);
    }
}

void htch__links_release(held_prefab *held, drop_mode drop) {
    held->holders--;
    htch__links_suspect(held, drop);
}

/* The array has one spare place, so that a prefab with no links has an array too. */
static size_t htch__links_array_size(uint32_t count) {
    return ((size_t)count + 1) * sizeof(held_prefab *);
}

static void htch__links_drop(held_prefab *held, uint32_t made) {
    for (uint32_t i = 0; i < made; i++) {
        held->links[i]->linkers--;
        htch__links_suspect(held->links[i], DROP_AND_CACHE);
    }
    htch__free(held->world->allocator, held->links, htch__links_array_size(held->link_count));
    held->links = NULL;
    held->link_count = 0;
}

static void htch__links_stop_loading(held_prefab *held) {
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

static void htch__links_free_unreachable(htch_world *world) {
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

/* --- Following links --- */

static void on_arrival(asset_waiter *waiter, htch_status status, const char *error,
                       htch_asset asset);

/* Keeps the last error as the prefab's. */
static void fail(held_prefab *held, htch_status status) {
    /* HTCH_NOT_LOADED would pass for a load that is still under way. */
    held->status = status != HTCH_NOT_LOADED ? status : HTCH_IO_ERROR;
    held->error = htch__string_copy(held->world->allocator, htch_last_error());
    held->failed_in = held->world->links.attempt;
    held->world->links.has_failed = true;
    held->world->links.edits++;
}

static void look_up_links(held_prefab *held) {
    if (held->is_prefab && htch__held_document(held) == NULL) {
        fail(held, FAILURE(HTCH_BAD_DATA,
                           "%s is not a prefab: a pool's key ends in .prefab or .prefab.json",
                           held->key));
        return;
    }
    const uint32_t count = htch__held_count_links(held);
    held_prefab **links = htch__alloc(held->world->allocator, htch__links_array_size(count));
    uint32_t made = 0;
    link_cursor cursor = {0};
    for (asset_link link; links != NULL && htch__held_next_link(held, &cursor, &link); made++) {
        links[made] =
            htch__links_find_or_add(held->world, link, held->is_for_reload ? FOR_RELOAD : FOR_USE);
        if (links[made] == NULL) {
            break;
        }
        links[made]->linkers++;
    }
    held->links = links;
    held->link_count = count;
    if (links == NULL || made < count) {
        htch__links_drop(held, made);
        fail(held, HTCH_NO_MEMORY);
    }
}

/* With no `load`, a node for a reload is one that find_linked_by_asset has asked for. */
static htch_asset find_loaded(const held_prefab *held, const prefab_load *load) {
    htch_assets *assets = held->world->assets;
    const htch_asset linked = load == NULL && held->is_for_reload
                                  ? htch__assets_find_linked(assets, held->key)
                                  : (htch_asset){0};
    return linked.id != 0 ? linked : htch__assets_find(assets, held->key);
}

/* With no `load`, only the cache is asked. */
static void obtain(held_prefab *held, prefab_load *load) {
    htch_assets *assets = held->world->assets;
    const htch_asset cached = find_loaded(held, load);
    const bool waits =
        load != NULL && !held->is_for_reload && htch__asset_is_reloading(assets, cached);
    held->asset = waits ? (htch_asset){0} : cached;
    if (held->asset.id != 0) {
        htch__asset_hold(assets, held->asset);
        htch__links_stop_loading(held);
    } else if (load != NULL && held->is_loading) {
        htch__assets_raise_priority(assets, &held->waiter, held->priority);
    } else if (load != NULL) {
        held->asked_at = htch__assets_changes(assets);
        held->waiter.on_done = on_arrival;
        held->waiter.preload = load->prefab != NULL ? &load->preload : NULL;
        const htch_status status =
            htch__assets_request(assets, held->key, held->priority, &held->waiter);
        held->waiter.preload = NULL;
        held->is_loading = status == HTCH_OK;
        if (status != HTCH_OK) {
            fail(held, status);
        }
    }
}

/* What it waited for may have arrived, and be waiting for links of its own. All on the way learn
 * where that ends, so that the loads of one chain do not each go along it. */
static void skip_arrivals(held_prefab *held) {
    const uint64_t edits = held->world->links.edits;
    held_prefab *end = held->awaited;
    while (!end->is_loading && end->followed_at == edits && end->awaited != NULL) {
        end = end->awaited;
    }
    while (held->awaited != end) {
        held_prefab *next = held->awaited;
        held->awaited = end;
        held = next;
    }
}

/* Whether an earlier walk has left nothing to do from here. `*missing` gets what it waits for. */
static bool was_followed(held_prefab *held, const prefab_load *load, held_prefab **missing) {
    const uint64_t edits = held->world->links.edits;
    if (held->followed_at != edits || held->awaited == NULL) {
        return held->followed_at == edits;
    }
    skip_arrivals(held);
    if (load == NULL || load->priority > held->priority || !held->awaited->is_loading) {
        return false;
    }
    *missing = held->awaited;
    return true;
}

static bool is_unready(const held_prefab *held) {
    return !held->is_ready;
}

/* Does what can be done for one prefab, and returns what it is seen to wait for, if anything. */
static held_prefab *advance(link_walk *walk, held_prefab *held, prefab_load *load) {
    held_prefab *missing = NULL;
    if (was_followed(held, load, &missing)) {
        return missing;
    }
    if (load != NULL && load->priority > held->priority) {
        held->priority = load->priority;
    }
    if (held->asset.id == 0 && held->status == HTCH_OK) {
        obtain(held, load);
    }
    if (held->asset.id != 0 && held->links == NULL && held->status == HTCH_OK) {
        look_up_links(held);
    }
    htch__link_walk_add_links(walk, held, is_unready);
    return held->asset.id == 0 ? held : NULL;
}

static htch_status explain_missing(const held_prefab *held) {
    if (held->status != HTCH_OK) {
        htch__error_set("%s", held->error != NULL ? held->error : "out of memory");
    } else {
        htch__error_set("%s is not loaded; use htch_spawn_async, or htch_pool_open and wait for it",
                        held->key);
    }
    htch__link_walk_explain(held);
    return held->status != HTCH_OK ? held->status : HTCH_NOT_LOADED;
}

static void note_followed(held_prefab *held, held_prefab *awaited) {
    held->awaited = awaited;
    held->followed_at = held->world->links.edits;
}

/* This is the one walker of links. It takes from the cache, or with a `load` requests, all that
 * `start` reaches. After HTCH_NOT_LOADED with a load, `start->awaited` is what to wait for. */
static htch_status follow(held_prefab *start, prefab_load *load) {
    link_walk walk = htch__link_walk_from(start, OUTER_WALK);
    held_prefab *awaited = NULL;
    held_prefab *waiting = NULL;
    for (held_prefab *held = start; held != NULL; held = htch__link_walk_next(&walk, held)) {
        const bool is_bound_to_fail =
            htch__trail_is_fresh(held) && held->trail.cause->status != HTCH_OK;
        held = is_bound_to_fail ? htch__trail_jump(held) : held;
        held_prefab *missing = is_bound_to_fail ? NULL : advance(&walk, held, load);
        if (held->status != HTCH_OK) {
            htch__trail_leave(held);
        }
        if (held->status != HTCH_OK || (missing != NULL && load == NULL)) {
            return explain_missing(held);
        }
        awaited = missing != NULL ? missing : awaited;
        waiting = missing != NULL ? held : waiting;
    }
    for (held_prefab *held = start; held != NULL && awaited == NULL;
         held = htch__link_walk_next(&walk, held)) {
        note_followed(held, NULL);
    }
    for (; waiting != NULL; waiting = waiting->places[OUTER_WALK].asker) {
        note_followed(waiting, awaited);
    }
    return awaited != NULL ? HTCH_NOT_LOADED : HTCH_OK;
}

static void on_arrival(asset_waiter *waiter, htch_status status, const char *error,
                       htch_asset asset) {
    held_prefab *held = CONTAINER_OF(waiter, held_prefab, waiter);
    htch__links_stop_loading(held);
    if (status == HTCH_OK) {
        held->asset = asset;
        if (!htch__links_asked_lately(held) && !htch__links_node_is_current(held)) {
            /* Those that link to it have passed for current while it loaded. */
            held->world->links.edits++;
        }
        (void)follow(held, &(prefab_load){.priority = held->priority});
    } else {
        fail(held, FAILURE(status, "%s", error));
    }
}

/* --- Loads --- */

htch_status htch__links_follow(prefab_load *load) {
    const htch_status status = follow(load->prefab, load);
    htch__list_remove(&load->waiting_link);
    if (status == HTCH_NOT_LOADED) {
        htch__list_push(&load->prefab->awaited->waiting_loads, &load->waiting_link);
    }
    return status;
}

bool htch__links_begin_load(htch_world *world, prefab_load *load, const char *key, int priority) {
    htch__links_forget_failures(world);
    load->prefab = htch__links_find_or_add(world, (asset_link){key, true}, FOR_LOAD);
    if (load->prefab != NULL) {
        load->prefab->holders++;
        load->priority = priority;
    }
    return load->prefab != NULL;
}

static void htch__links_stop_load(htch_world *world, prefab_load *load) {
    htch__list_remove(&load->waiting_link);
    htch__assets_end_preload(world->assets, &load->preload);
    htch__links_release(load->prefab, DROP_AND_CACHE);
    load->prefab = NULL;
}

void htch__links_end_load(htch_world *world, prefab_load *load) {
    const bool has_failed = htch__trail_is_fresh(load->prefab);
    htch__links_stop_load(world, load);
    /* A queued read that nobody wants any more must not happen. But loads fail together, so what
     * they leave waits for one walk in htch__links_collect. */
    if (!has_failed) {
        htch__links_free_unreachable(world);
    }
}

/* --- Blueprints --- */

static htch_status find_pool(void *world, const char *key, htch_pool *out) {
    return htch__pool_id_for_key(world, key, out);
}

/* With no `targets`, it only checks the prefab against the world's components. */
static htch_status build(const held_prefab *held, const link_target *targets,
                         prefab_blueprint *out) {
    const htch_world *world = held->world;
    const blueprint_source source = {
        .assets = world->assets,
        .prefab = held->asset,
        .links = targets,
        .components = &world->components,
        .ignore_unknown_components = world->ignore_unknown_components,
        .find_pool = find_pool,
        .context = held->world,
    };
    const htch_status status = htch__blueprint_build(&source, out);
    if (status != HTCH_OK) {
        htch__assets_blame_mount(world->assets, held->asset);
        htch__error_append("; in the prefab %s", held->key);
        htch__link_walk_explain(held);
    }
    return status;
}

/* Pools get their ids here, in the order written, whatever order the workers finished in. */
static htch_status check(held_prefab *held, bool needs_trial_build) {
    pool_record *pool = NULL;
    htch_status status = htch__pool_for_key(held->world, held->key, &pool);
    prefab_blueprint trial = {0};
    if (status == HTCH_OK && needs_trial_build) {
        status = build(held, NULL, &trial);
        htch__blueprint_free(&trial);
    }
    held->pool = status == HTCH_OK ? pool : NULL;
    return status;
}

static htch_status build_with_links(const held_prefab *held, prefab_blueprint *out) {
    const htch_allocator *allocator = held->world->allocator;
    const uint32_t count = htch__held_document(held)->link_count;
    link_target *targets = htch__calloc(allocator, count, sizeof *targets);
    if (targets == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++) {
        targets[i] = (link_target){held->links[i]->pool->id, held->links[i]->asset};
    }
    const htch_status status = build(held, targets, out);
    htch__free(allocator, targets, count * sizeof *targets);
    return status;
}

/* The game may have registered the missing component since the trail was left. */
static htch_status check_trail(held_prefab *held) {
    held_prefab *cause = held->trail.cause;
    const htch_status status = check(htch__trail_jump(held), true);
    if (status == HTCH_OK) {
        held->world->links.edits++;
    } else {
        htch__trail_leave(cause);
    }
    return status;
}

/* Checks all that `start` reaches and that is not ready, and lists those in `*walk`. */
static htch_status check_links(held_prefab *start, link_walk *walk) {
    *walk = htch__link_walk_from(start, OUTER_WALK);
    for (held_prefab *at = start; at != NULL; at = htch__link_walk_next(walk, at)) {
        if (htch__trail_is_fresh(at)) {
            const htch_status status = check_trail(at);
            return status == HTCH_OK ? check_links(start, walk) : status;
        }
        const htch_status status =
            at->is_prefab && at->pool == NULL ? check(at, at != start) : HTCH_OK;
        if (status != HTCH_OK) {
            htch__trail_leave(at);
            return status;
        }
        htch__link_walk_add_links(walk, at, is_unready);
    }
    return HTCH_OK;
}

htch_status htch__links_build(held_prefab *held, prefab_blueprint *out) {
    link_walk walk;
    htch_status status = check_links(held, &walk);
    if (status == HTCH_OK && held->is_prefab) {
        status = build_with_links(held, out);
    }
    for (held_prefab *at = held; at != NULL && status == HTCH_OK;
         at = htch__link_walk_next(&walk, at)) {
        at->is_ready = true;
    }
    held->pool = held->is_ready ? held->pool : NULL;
    return status;
}

size_t htch__links_list_pools(held_prefab *held, pool_record **out) {
    link_walk walk = htch__link_walk_from(held, OUTER_WALK);
    size_t count = 0;
    for (held_prefab *at = held; at != NULL; at = htch__link_walk_next(&walk, at)) {
        const bool is_other_pool = at->is_prefab && at->pool != held->pool;
        if (is_other_pool && out != NULL) {
            out[count] = at->pool;
        }
        count += is_other_pool;
        htch__link_walk_add_links(&walk, at, NULL);
    }
    return count;
}

/* Makes a prefab ready, or says why this world cannot use it. */
static htch_status htch__links_try_build(held_prefab *held) {
    prefab_blueprint blueprint = {0};
    const htch_status status = htch__links_build(held, &blueprint);
    htch__blueprint_free(&blueprint);
    return status;
}

/* Makes a ready node from the versions that a game's asset holds. Like a reload's links, those may
 * be stale, so it looks them up in the same way. */
static held_prefab *find_linked_by_asset(htch_world *world, const char *key) {
    if (htch__assets_find_linked(world->assets, key).id == 0) {
        return NULL;
    }
    saved_error error;
    htch__error_save(&error);
    held_prefab *held = htch__links_find_or_add(world, (asset_link){key, true}, FOR_RELOAD);
    if (held != NULL && (follow(held, NULL) != HTCH_OK || htch__links_try_build(held) != HTCH_OK)) {
        htch__links_suspect(held, DROP_AND_CACHE);
        held = NULL;
    }
    world->links.edits++; /* New nodes pass for current, which these may not be. */
    htch__error_restore(&error);
    return held;
}

htch_status htch__links_hold_loaded(htch_world *world, const char *key, held_prefab **out) {
    htch__links_forget_failures(world);
    held_prefab *held = htch__links_find_or_add(world, (asset_link){key, true}, FOR_USE);
    if (held == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = follow(held, NULL);
    if (status == HTCH_OK && !held->is_ready && htch__links_lead_to(world, key)) {
        status = htch__links_try_build(held);
    }
    if (status != HTCH_OK) {
        /* A link must spawn, so its old version serves if the new one is missing or broken. */
        htch__links_suspect(held, DROP_AND_CACHE);
        htch__links_free_unreachable(world);
        held = htch__links_find_linked(world, key);
        held = held != NULL ? held : find_linked_by_asset(world, key);
    }
    if (held == NULL) {
        return status;
    }
    held->holders++;
    *out = held;
    return HTCH_OK;
}

htch_status htch__links_hold_ready(htch_world *world, const char *key, held_prefab **out) {
    const pool_record *pool = htch__pool_find(world, key);
    if (pool != NULL && htch__pool_is_loaded(pool)) {
        *out = pool->revision->held[0];
        (*out)->holders++;
        return HTCH_OK;
    }
    htch_status status = htch__links_hold_loaded(world, key, out);
    if (status == HTCH_OK && !(*out)->is_ready) {
        status = htch__links_try_build(*out);
        if (status != HTCH_OK) {
            htch__links_release(*out, DROP_AND_CACHE);
        }
    }
    return status;
}

void htch__links_add_linker(held_prefab *held) {
    held->holders++;
    held->linkers++;
}

void htch__links_remove_linker(held_prefab *held) {
    held->linkers--;
    htch__links_release(held, DROP_AND_CACHE);
}

bool htch__links_hold_for(held_prefab *held, prefab_revision *revision) {
    revision->held = htch__pool_alloc(held->world, held->pool,
                                      htch__links_array_size(held->link_count), DEFAULT_ALIGN);
    if (revision->held == NULL) {
        return false;
    }
    revision->held_count = held->link_count + 1;
    for (uint32_t i = 0; i < revision->held_count; i++) {
        revision->held[i] = i == 0 ? held : held->links[i - 1];
        revision->held[i]->holders++;
        revision->held[i]->linkers += revision->held[i] != held;
    }
    return true;
}

void htch__links_release_for(htch_world *world, prefab_revision *revision) {
    for (uint32_t i = 0; i < revision->held_count; i++) {
        revision->held[i]->linkers -= revision->held[i] != revision->held[0];
        htch__links_release(revision->held[i], revision->drop);
    }
    htch__pool_free(world, revision->root.pool, revision->held,
                    revision->held_count * sizeof(held_prefab *));
    revision->held = NULL;
    revision->held_count = 0;
}

/* --- Hot reload --- */

static void end_trial(reload_trial *trial) {
    htch_world *world = trial->subject->world;
    trial->subject->trial = NULL;
    htch__list_remove(&trial->link);
    htch__links_release(trial->subject, DROP_AND_CACHE);
    htch__links_stop_load(world, &trial->load);
    htch__free(world->allocator, trial, sizeof *trial);
}

static bool begin_trial(held_prefab *subject) {
    htch_world *world = subject->world;
    reload_trial *trial = htch__calloc(world->allocator, 1, sizeof *trial);
    held_prefab *stand_in =
        trial != NULL ? htch__links_create(world, subject->key, subject->folded_key) : NULL;
    if (stand_in == NULL) {
        htch__free(world->allocator, trial, sizeof *trial);
        return false;
    }
    htch__links_forget_failures(world);
    htch__asset_hold(world->assets, subject->asset);
    stand_in->asset = subject->asset;
    stand_in->is_prefab = subject->is_prefab;
    stand_in->is_for_reload = true;
    stand_in->holders++;
    subject->holders++;
    subject->trial = trial;
    *trial = (reload_trial){.load.prefab = stand_in, .subject = subject};
    htch__list_push(&world->links.trials, &trial->link);
    return true;
}

/* The file may have been saved again while the trial's links were loading. */
static bool has_links_of_new_version(const held_prefab *stand_in) {
    bool is_same =
        stand_in->links != NULL && stand_in->link_count == htch__held_count_links(stand_in);
    link_cursor cursor = {0};
    asset_link link;
    for (uint32_t i = 0; is_same && htch__held_next_link(stand_in, &cursor, &link); i++) {
        folded_key folded;
        htch__key_fold(link.key, &folded);
        is_same = strcmp(folded.text, stand_in->links[i]->folded_key) == 0;
    }
    return is_same;
}

static htch_status try_reload(held_prefab *subject) {
    if (subject->trial != NULL && !has_links_of_new_version(subject->trial->load.prefab)) {
        end_trial(subject->trial);
    }
    if (subject->trial == NULL && !begin_trial(subject)) {
        return HTCH_NO_MEMORY;
    }
    reload_trial *trial = subject->trial;
    htch_status status = htch__links_follow(&trial->load);
    if (status == HTCH_OK) {
        status = htch__links_try_build(trial->load.prefab);
    }
    if (status != HTCH_OK && status != HTCH_NOT_LOADED) {
        end_trial(trial);
    }
    return status;
}

htch_status htch__links_try_reload(htch_world *world, htch_asset asset, const char *key) {
    htch_status status = HTCH_OK;
    for (held_prefab *held = htch__links_newest(world, key); held != NULL && status == HTCH_OK;
         held = held->older) {
        if (held->asset.id == asset.id && held->is_ready) {
            status = try_reload(held);
        }
    }
    return status;
}

void htch__links_reloaded(htch_world *world, htch_asset asset, const char *key) {
    for (held_prefab *held = htch__links_newest(world, key); held != NULL; held = held->older) {
        if (held->asset.id != asset.id) {
            continue;
        }
        world->links.edits++;
        htch__links_drop(held, held->link_count);
        if (held->trial != NULL) {
            held_prefab *stand_in = held->trial->load.prefab;
            held->links = stand_in->links;
            held->link_count = stand_in->link_count;
            stand_in->links = NULL;
            stand_in->link_count = 0;
            end_trial(held->trial);
        } else {
            held->pool = NULL;
        }
    }
}

void htch__links_collect(htch_world *world) {
    const bool is_closing = (world->blockers & BLOCKER_CLOSING) != 0;
    const list_node *trials = &world->links.trials;
    for (list_node *node = trials->next; node != trials;) {
        reload_trial *trial = CONTAINER_OF(node, reload_trial, link);
        node = node->next;
        /* Another world may have refused the reload. */
        if (is_closing || !htch__asset_is_reloading(world->assets, trial->subject->asset)) {
            end_trial(trial);
        }
    }
    htch__links_free_unreachable(world);
}

/* --- For htch_asset_why --- */

htch_world *htch__links_world(const held_prefab *held) {
    return held->world;
}

static bool describe_prefab(const void *subject, byte_buffer *text) {
    htch__buffer_text(text, ((const held_prefab *)subject)->key);
    return false;
}

static bool describe_trial(const void *subject, byte_buffer *text) {
    const reload_trial *trial = subject;
    htch__buffer_format(text, "a reload of %s that is under way", trial->subject->key);
    return true;
}

static void list_prefab(const held_prefab *held, hold_list *list) {
    const asset_holder holder = {held, describe_prefab};
    htch__holds_add_asset(list, held->asset, holder, HOLD_STAND_IN);
    htch__holds_add(list, held->waiter.entry, holder, HOLD_STAND_IN);
    for (uint32_t i = 0; i < held->link_count; i++) {
        htch__holds_add(list, held->links[i], holder, held->links[i]->is_prefab ? HOLD_LINK : 0);
    }
}

static bool is_stand_in(const held_prefab *held) {
    const held_prefab *other = htch__table_get(&held->world->links.by_key, held->folded_key);
    while (other != NULL && other != held) {
        other = other->older;
    }
    return other == NULL;
}

/* A trial's stand-in has no place by key, and outlasts its trial among the suspects. */
void htch__links_list_holds(const htch_world *world, hold_list *list) {
    size_t cursor = 0;
    for (const table_entry *key; (key = htch__table_next(&world->links.by_key, &cursor)) != NULL;) {
        for (const held_prefab *held = key->value; held != NULL; held = held->older) {
            list_prefab(held, list);
        }
    }
    const list_node *suspects = &world->links.suspects;
    for (list_node *node = suspects->next; node != suspects; node = node->next) {
        const held_prefab *held = CONTAINER_OF(node, held_prefab, suspect_link);
        if (is_stand_in(held)) {
            list_prefab(held, list);
        }
    }
    const list_node *trials = &world->links.trials;
    for (list_node *node = trials->next; node != trials; node = node->next) {
        const reload_trial *trial = CONTAINER_OF(node, reload_trial, link);
        const asset_holder holder = {trial, describe_trial};
        list_prefab(trial->load.prefab, list);
        htch__holds_add(list, trial->load.prefab, holder, 0);
        htch__holds_add(list, trial->subject, holder, HOLD_SHORTCUT);
        htch__holds_add_preload(list, &trial->load.preload, holder);
    }
}
