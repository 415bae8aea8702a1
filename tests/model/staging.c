/* [C3] [C4] What a scene may do between its call and its completion: open pools, reserve objects,
 * recycle, and come alive. The contract does not say in which update it does the first two. */
#include <inttypes.h>

#include "model.h"
#include "prefabs.h"
#include "report.h"

static bool is_unborn(const scene *request) {
    return request->awaits_completion && !request->was_born;
}

uint32_t entries_of(const scene *request, const family *owner) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < request->count; i++) {
        count += request->entries[i].family == owner;
    }
    return count;
}

uint32_t unborn_entries(const family *owner) {
    uint32_t count = 0;
    for (size_t i = 0; i < MAX_SCENES; i++) {
        count += is_unborn(&model.scenes[i]) ? entries_of(&model.scenes[i], owner) : 0;
    }
    return count;
}

/* [P3] What a scene gives back past max is shed by the next update. The max may have been lowered
 * meanwhile, or the scene may have made objects to replace victims that then live on. */
void give_back_entries(const scene *request) {
    for (uint32_t i = 0; i < request->count; i++) {
        const scene_entry *entry = &request->entries[i];
        family *owner = entry->family;
        owner->step.retimed |= owner->policy_changes != entry->policy_changes ||
                               policy_of(owner).when_full == HTCH_WHEN_FULL_RECYCLE;
    }
}

/* The request for a failed scene's pool may outlast it, but not the world's requests. */
void follow_scene_opens(family *owner) {
    if (!owner->may_be_opened_by_scene) {
        return;
    }
    owner->step.touched = owner->step.blurred = true;
    if (unborn_entries(owner) == 0 && htch_progress(model.world) == 1) {
        owner->may_be_opened_by_scene = false;
        owner->step.retimed = true;
    }
}

/* --- Teardowns --- */

static uint32_t group_of(const scene *request, const scene_entry *entry) {
    return request->desc.group != 0 ? request->desc.group : entry->group;
}

bool scene_matches(const scene *request, const teardown *ending) {
    bool matches = ending->all;
    for (uint32_t i = 0; i < request->count; i++) {
        const scene_entry *entry = &request->entries[i];
        matches |= ending->pool == entry->family->pools ||
                   (ending->group != 0 && ending->group == group_of(request, entry));
    }
    return matches;
}

void cancel_scenes(const teardown *ending) {
    for (size_t i = 0; i < MAX_SCENES; i++) {
        scene *request = &model.scenes[i];
        if (is_unborn(request) && scene_matches(request, ending)) {
            request->is_cancelled = true;
            give_back_entries(request);
        }
    }
}

/* --- Coming alive --- */

static void take_entry(life *root, const scene *request, const scene_entry *entry) {
    root->prefab = entry->family->loaded;
    root->version = entry->family->version;
    root->group = group_of(request, entry);
    root->local = entry->local;
    root->label = entry->label;
    root->absent_nodes = entry->absent_nodes;
    root->inactive = entry->inactive || request->desc.inactive;
    root->order = ++model.sequence;
    const bool timer_waits = request->desc.inactive && !entry->inactive;
    if (entry->has_time_left && !timer_waits) {
        life_set_timer(root, entry->delay);
        root->timer_by_call = true;
    } else {
        root->auto_despawn = entry->delay;
    }
}

/* [C1] [C2] */
static void birth_of_scene(scene *request) {
    EXPECT(request->awaits_completion && !request->was_born && !request->is_cancelled &&
               request->fault_status == HTCH_OK,
           "[C4] a scene that must fail came alive");
    request->was_born = true;
    for (uint32_t i = 0; i < request->count; i++) {
        scene_entry *entry = &request->entries[i];
        EXPECT(entry->handle.id != 0, "[C3] entry %u did not come alive with the others", i);
        observe_pool(entry->family);
        EXPECT(entry->family->loaded, "[C1] %s is not loaded", entry->family->key);
        life *root = life_add(entry->family, entry->handle);
        take_entry(root, request, entry);
        birth_of_tree(root);
    }
    for (uint32_t i = 0; i < request->count; i++) {
        const scene_entry *entry = &request->entries[i];
        const family *owner = entry->family;
        EXPECT(objects_in_use(owner) <= policy_of(owner).max ||
                   owner->policy_changes != entry->policy_changes,
               "[C4] a scene took %s over its max", owner->key);
        if (entry->parent) {
            const htch_instance above = entry->parent->handle;
            life_of(entry->handle)->parent =
                life_of(entry->parent_node == 0
                            ? above
                            : htch_get_child(model.world, above, node_path(entry->parent_node)));
        }
    }
}

/* A save's filter is told of every live root, also an inactive one. */
static bool identify(const htch_instance *instance, void *user) {
    if (!life_find(*instance)) {
        const float z = htch_get_transform(model.world, *instance)->position.z;
        EXPECT(z >= 1 && z <= MAX_SCENES * MAX_ENTRIES, "nobody spawned %" PRIx64, instance->id);
        scene *request = &model.scenes[((uint32_t)z - 1) / MAX_ENTRIES];
        request->entries[((uint32_t)z - 1) % MAX_ENTRIES].handle = *instance;
        *(scene **)user = request;
    }
    return false;
}

static void ignore_text(const char *text, size_t size, void *user) {
    (void)text;
    (void)size;
    (void)user;
}

static bool has_unmet_instances(const pool *subject) {
    return htch_pool_get_stats(model.world, subject->id).spawned >
           subject->spawned + subject->step.taken;
}

/* Hooks run before the completion gives the handles, so the model has to search for those. */
bool meet_scene(void) {
    bool has_unmet = false;
    for (size_t i = 0; i < MAX_SCENES && model.updating; i++) {
        const scene *request = &model.scenes[i];
        has_unmet |= is_unborn(request) && has_unmet_instances(request->entries[0].family->pools);
    }
    scene *arrived = NULL;
    if (has_unmet) {
        const htch_save_desc desc = {.filter = identify, .user = (void *)&arrived};
        EXPECT_STATUS(htch_scene_save(model.world, &desc, ignore_text, NULL), BIT(HTCH_OK));
        EXPECT(arrived, "a pool has spawned what is not live");
        birth_of_scene(arrived);
    }
    return has_unmet;
}
