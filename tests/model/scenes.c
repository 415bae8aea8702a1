/* Spawns random scenes, some of them faulty, and checks their completions. */
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "dice.h"
#include "json_text.h"
#include "prefabs.h"

/* With no budget, this many updates read a scene, open its pools and spawn it. */
#define MOST_UPDATES 4

/* --- Choosing and writing a scene --- */

static bool has_node(const scene_entry *entry, uint32_t node) {
    return source_of(entry->family)->has[node] && !(entry->absent_nodes & BIT(node));
}

static void choose_entry(const scene *request, scene_entry *entry) {
    const profile *odds = &model.profile;
    entry->local = (place){(float)below(16), one_in(odds->turn_odds)};
    entry->group = one_in(odds->group_odds) ? 1 + below(3) : 0;
    entry->inactive = one_in(odds->inactive_odds);
    entry->delay = one_in(odds->timer_odds) ? any_time() : 0;
    entry->has_time_left = entry->delay != 0 && one_in(2);
    entry->policy_changes = entry->family->policy_changes;
    if (request->suits_any_version) {
        return;
    }
    entry->label = below(2) * below(1000);
    for (uint32_t node = 1; node < NODES; node++) {
        if (!has_node(entry, node_parent(node)) || one_in(6)) {
            entry->absent_nodes |= BIT(node);
        }
    }
}

/* A parent may come earlier or later in the file. */
static void choose_parent(const scene *request, scene_entry *entry) {
    const scene_entry *parent = &request->entries[below(request->count)];
    for (const scene_entry *above = parent; above; above = above->parent) {
        if (above == entry) {
            return;
        }
    }
    const uint32_t node = request->suits_any_version ? 0 : below(NODES);
    entry->parent = parent;
    entry->parent_node = has_node(parent, node) ? node : 0;
}

/* Returns false if the model could not tell which version of a prefab the scene would get. */
static bool choose_entries(scene *request) {
    request->count = 1 + below(one_in(4) ? MAX_ENTRIES : 4);
    request->suits_any_version = one_in(2);
    for (uint32_t i = 0; i < request->count; i++) {
        family *owner = any_family();
        observe_pool(owner);
        if (owner->has_other_source || source_of(owner)->broken) {
            return false;
        }
        request->entries[i].family = owner;
        choose_entry(request, &request->entries[i]);
    }
    for (uint32_t i = 0; i < request->count; i++) {
        if (one_in(model.profile.parent_odds)) {
            choose_parent(request, &request->entries[i]);
        }
    }
    return true;
}

static void append_absent_children(text *json, const scene_entry *entry, uint32_t node) {
    append(json, "\"children\": {");
    for (uint32_t child = 1; child < NODES; child++) {
        if (node_parent(child) == node && source_of(entry->family)->has[child]) {
            append(json, "\"%s\": %s", node_name(child), has_node(entry, child) ? "{" : "null, ");
            if (has_node(entry, child)) {
                append_absent_children(json, entry, child);
                append(json, "}, ");
            }
        }
    }
    append(json, "}, ");
}

static void append_labels(text *json, const scene_entry *entry) {
    append(json, "\"components\": {");
    for (uint32_t kind = 0; kind < PARTS && entry->label != 0; kind++) {
        if (source_of(entry->family)->parts[0] & BIT(kind)) {
            append(json, "\"%s\": {\"label\": \"%u\"}, ", part_name(kind), entry->label);
        }
    }
    append(json, "}, ");
}

/* Its z tells which entry of which scene an instance is. */
static void append_entry(text *json, const scene *request, uint32_t index) {
    const scene_entry *entry = &request->entries[index];
    const float offset = entry->parent ? 0 : request->desc.position.x;
    append(json, "\n{\"prefab\": \"@%s\", \"name\": \"%u\", \"group\": %u, %s", entry->family->key,
           index, entry->group, entry->inactive ? "\"inactive\": true, " : "");
    append(json, "\"transform\": {\"position\": [%g, 0, %u], %s}, ",
           place_within(entry->local, (place){.x = node_x(0)}).x - offset,
           1 + (uint32_t)(request - model.scenes) * MAX_ENTRIES + index,
           entry->local.turned ? "\"rotation\": [0, 0, 1, 0]" : "");
    append_time(json, entry->has_time_left ? "time_left" : "auto_despawn", entry->delay);
    if (entry->parent) {
        append(json, "\"parent\": \"#%td%s%s\", ", entry->parent - request->entries,
               entry->parent_node != 0 ? "/" : "", node_path(entry->parent_node));
    }
    if (!request->suits_any_version) {
        append_labels(json, entry);
        append_absent_children(json, entry, 0);
    }
    append(json, "},");
}

static void append_fault(text *json, scene *request) {
    const char *key = request->entries[0].family->key;
    request->fault_status = HTCH_BAD_DATA;
    switch (below(3)) {
    case 0: /* The reader finds this one. */
        append(json, "{\"prefab\": ");
        break;
    case 1: /* The loads do. */
        append(json, "{\"prefab\": \"@gone.prefab\"}");
        request->desc.lenient = one_in(2); /* [C7] */
        request->fault_status = request->desc.lenient ? HTCH_OK : HTCH_NOT_FOUND;
        break;
    default: /* It is found once all the other entries have been reserved. */
        append(json, "{\"prefab\": \"@%s\", \"components\": {\"nothing\": {}}}", key);
    }
}

static void put_scene(scene *request, const char *key) {
    text json = {.size = 0};
    append(&json, "{\"hatchery_scene\": 1, \"instances\": [");
    for (uint32_t i = 0; i < request->count; i++) {
        append_entry(&json, request, i);
    }
    if (one_in(6)) {
        append_fault(&json, request);
    }
    append(&json, "]}");
    TRACE("%s: %s", key, json.letters);
    EXPECT_STATUS(htch_put(model.assets, key, json.letters, json.size), or_shut_down(BIT(HTCH_OK)));
}

/* --- Completions --- */

/* A scene completes at the moment that it finds a pool full. */
static uint32_t outcomes_of(const scene *request) {
    uint32_t outcomes = BIT(request->fault_status);
    if (request->is_cancelled || model.shutting_down) {
        outcomes &= ~BIT(HTCH_OK);
    }
    outcomes |= request->is_cancelled || request->may_be_cancelled ? BIT(HTCH_CANCELLED) : 0;
    for (size_t i = 0; i < FAMILIES && !request->is_cancelled; i++) {
        const family *owner = &model.families[i];
        const uint32_t count = entries_of(request, owner);
        if (count > 0 && room_for(owner, count, NULL).may_be_full) {
            outcomes |= BIT(HTCH_FULL);
        }
        if (count > 0 && owner->create_failures != request->create_failures[i]) {
            outcomes |= BIT(HTCH_HOOK_FAILED);
        }
    }
    return or_shut_down(outcomes);
}

static bool has_earlier_descendant(const scene *request, uint32_t index) {
    const life *subject = life_of(request->entries[index].handle);
    for (uint32_t i = 0; i < index; i++) {
        if (life_descends_from(life_of(request->entries[i].handle), subject)) {
            return true;
        }
    }
    return false;
}

/* [C3] Only hooks show the order, and only if they have not activated anything themselves. */
static void check_start_order(const scene *request, uint32_t index) {
    const scene_entry *entry = &request->entries[index];
    const life *subject = life_of(entry->handle);
    for (uint32_t i = 0; i < request->count && subject->spawn_hooks; i++) {
        const life *other = life_of(request->entries[i].handle);
        const bool is_earlier = i < index && !has_earlier_descendant(request, index);
        const bool comes_first =
            &request->entries[i] == entry->parent || (is_earlier && !request->entries[i].parent);
        EXPECT(!comes_first || !other->spawn_hooks || other->activated < subject->activated,
               "[C3] entry %u started before entry %u", index, i);
    }
}

static void check_entries(const scene *request, const htch_scene_event *event) {
    const size_t skipped = request->desc.lenient ? 1 : 0;
    EXPECT(event->count == request->count + skipped, "a scene has %zu entries", event->count);
    EXPECT(!skipped || event->instances[request->count].id == 0, "[C7] an entry was not skipped");
    for (uint32_t i = 0; i < request->count; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%u", i);
        EXPECT(event->instances[i].id == request->entries[i].handle.id &&
                   strcmp(event->names[i], name) == 0,
               "entry %u has a wrong handle or name", i);
        compare_life(life_of(event->instances[i]));
        if (model.nested_calls == 0) {
            check_start_order(request, i);
        }
    }
}

/* [G2] [C3] [C4] */
static void on_scene_complete(const htch_scene_event *event, void *user) {
    scene *request = user;
    TRACE("%s completes: %s %s", event->key, htch_status_name(event->status),
          event->error ? event->error : "");
    EXPECT(request->awaits_completion, "[G2] a scene completed twice");
    check_completion_time(request->update);
    settle();
    request->awaits_completion = false;
    EXPECT_STATUS(event->status, outcomes_of(request));
    const bool is_ok = event->status == HTCH_OK;
    EXPECT(is_ok == request->was_born && is_ok == (event->error == NULL) &&
               is_ok == (event->count > 0),
           "[C4] the completion of %s is amiss", event->key);
    if (is_ok) {
        check_entries(request, event);
    } else {
        give_back_entries(request);
    }
    const bool was_cancelled_by_hook = event->status == HTCH_CANCELLED && model.nested_calls > 0;
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        owner->tally.maybe_refused += event->status == HTCH_FULL && entries_of(request, owner) > 0;
        const bool may_have_recycled =
            (is_ok || was_cancelled_by_hook) && entries_of(request, owner) > 0;
        EXPECT(owner->scene_victims == 0 || may_have_recycled, "[C4] %s recycled for nothing",
               owner->key);
        owner->scene_victims = 0;
        if (request->prefabs[i].id != 0) {
            EXPECT_STATUS(htch_asset_release(model.assets, request->prefabs[i]), BIT(HTCH_OK));
        }
    }
    model.depth++;
    act_in_callback(is_ok ? life_of(event->instances[0]) : NULL);
    model.depth--;
}

void check_scenes_completed(uint64_t before_update) {
    for (size_t i = 0; i < MAX_SCENES; i++) {
        const scene *request = &model.scenes[i];
        EXPECT(!request->awaits_completion || request->update >= before_update,
               "[G2] scene %zu did not complete", i);
    }
}

void check_no_scene_is_late(void) {
    if (!model.profile.budgeted && model.updates >= MOST_UPDATES) {
        check_scenes_completed(model.updates - MOST_UPDATES + 1);
    }
}

/* --- The call --- */

/* The worker's timing must not decide when a scene ends, or a seed would not replay. So its file is
 * read before an update, and its prefabs are held. */
void finish_scene_reads(void) {
    for (scene *request = model.scenes; request < model.scenes + MAX_SCENES; request++) {
        if (!request->awaits_completion || request->was_read) {
            continue;
        }
        request->was_read = true;
        wait_for_worker();
        for (size_t i = 0; i < FAMILIES; i++) {
            const family *owner = &model.families[i];
            if (entries_of(request, owner) > 0) {
                EXPECT_STATUS(htch_load(model.assets, owner->key, &request->prefabs[i]),
                              BIT(HTCH_OK));
            }
        }
    }
}

/* [D7] A teardown that is under way refuses the call, or cancels the scene once it has been read.
 */
static void meet_teardowns(scene *request) {
    for (uint32_t i = 0; i < model.teardown_count; i++) {
        const teardown *ending = &model.teardowns[i];
        if (scene_matches(request, ending)) {
            request->may_be_cancelled = true;
            request->is_cancelled |= binds_spawns(ending);
        }
    }
}

void call_scene_spawn(void) {
    scene *request = &ANY_OF(model.scenes);
    if (request->awaits_completion || (!model.shutting_down && !is_time_for_reads())) {
        return;
    }
    *request = (scene){.desc = {.on_complete = on_scene_complete, .user = request},
                       .update = model.updates};
    htch_scene_desc *desc = &request->desc;
    desc->group = one_in(2 * model.profile.group_odds) ? 1 + below(3) : 0;
    desc->inactive = one_in(model.profile.inactive_odds);
    desc->priority = (int)below(3);
    desc->position.x = (float)below(4);
    if (!choose_entries(request)) {
        return;
    }
    char key[32];
    (void)snprintf(key, sizeof key, "%td.scene", request - model.scenes);
    put_scene(request, key);
    CALL("scene_spawn %s, group %u%s", key, desc->group, desc->inactive ? ", inactive" : "");
    meet_teardowns(request);
    const uint32_t allowed = BIT(HTCH_OK) | (request->may_be_cancelled ? BIT(HTCH_CANCELLED) : 0);
    const htch_status status = htch_scene_spawn(model.world, key, desc);
    EXPECT_STATUS(status, model.shutting_down ? BIT(HTCH_SHUT_DOWN) : allowed);
    request->awaits_completion = status == HTCH_OK;
    for (size_t i = 0; i < FAMILIES && status == HTCH_OK; i++) {
        family *owner = &model.families[i];
        request->create_failures[i] = owner->create_failures;
        owner->may_be_opened_by_scene |= entries_of(request, owner) > 0;
        /* The pool may be released, and loaded for the scene, between two callbacks. */
        owner->tally.maybe_loads += entries_of(request, owner) > 0;
        observe_pool(owner);
    }
}
