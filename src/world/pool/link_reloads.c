#include "world/pool/link_reloads.h"

#include <string.h>

#include "base/memory.h"
#include "files/key.h"
#include "world/pool/links.h"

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
