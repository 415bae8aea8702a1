#include "world/pool/links.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/pool/link_walk.h"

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

void htch__links_stop_load(htch_world *world, prefab_load *load) {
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

htch_status htch__links_try_build(held_prefab *held) {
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
