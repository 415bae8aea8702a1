#include "prefabs.h"

#include <stdlib.h>

#include "calls.h"
#include "dice.h"
#include "json_text.h"
#include "report.h"
#include "support/zip_builder.h"

static prefab versions[MAX_PREFABS];
static uint32_t version_count;
static htch_mount_desc base_zip, mod_zip;

const char *node_path(uint32_t node) {
    static const char *const paths[NODES] = {"", "a", "b", "a/c"};
    return paths[node];
}

const char *node_name(uint32_t node) {
    return node == 3 ? "c" : node_path(node);
}

uint32_t node_parent(uint32_t node) {
    return node == 3 ? 1 : 0;
}

float node_x(uint32_t node) {
    return (float)(node + 1);
}

const char *part_name(uint32_t kind) {
    static const char *const names[PARTS] = {"plain", "full", "lively", "keeper"};
    return names[kind];
}

/* From less than a tick to hours, so as to reach every level of a timer wheel. */
double any_time(void) {
    static const double times[] = {HTCH_NOW, 0.0004, 0.01,  1.0 / 60,    0.05, 0.1,
                                   0.1,      0.25,   0.5,   1,           2,    5,
                                   20,       300,    20000, HTCH_FOREVER};
    return ANY_OF(times);
}

static bool in_two_tries(uint32_t odds) {
    const bool first = one_in(odds);
    return first || one_in(odds);
}

htch_policy any_policy(void) {
    const uint32_t odds = model.profile.policy_odds;
    htch_policy policy = {0};
    policy.prewarm = one_in(odds) ? 1 + below(6) : 0;
    policy.max = in_two_tries(odds) ? 1 + below(2 + model.profile.crowd / 3) : 0;
    policy.when_full = in_two_tries(odds) ? HTCH_WHEN_FULL_RECYCLE : 0;
    policy.memory_release_ttl = one_in(odds) ? any_time() : 0;
    policy.auto_despawn = one_in(odds) ? any_time() : 0;
    policy.trim_interval = one_in(odds) ? 0.05 * (1 + below(20)) : 0;
    policy.shrink_after = one_in(odds) ? any_time() : 0;
    policy.single_use = one_in(3 * odds);
    return policy;
}

static const prefab *any_prefab(family *owner, bool broken) {
    prefab *made = &versions[version_count++];
    *made = (prefab){.value = (int32_t)version_count, .broken = broken, .policy = any_policy()};
    const bool has_hooks = one_in(model.profile.hook_odds);
    const bool is_tree = one_in(model.profile.child_odds);
    for (uint32_t node = 0; node < NODES; node++) {
        made->has[node] = node == 0 || (is_tree && made->has[node_parent(node)] && !one_in(3));
        made->parts[node] = has_hooks ? below(BIT(PARTS)) : BIT(PART_PLAIN);
        made->child_timer[node] = one_in(model.profile.timer_odds) ? any_time() : 0;
    }
    owner->has_children |= is_tree;
    return made;
}

static void append_policy(text *json, const htch_policy *policy) {
    if (policy->prewarm) {
        append(json, "\"prewarm\": %u, ", policy->prewarm);
    }
    if (policy->max) {
        append(json, "\"max\": %u, ", policy->max);
    }
    append(json, "%s", policy->when_full ? "\"when_full\": \"recycle\", " : "");
    append(json, "%s", policy->single_use ? "\"single_use\": true, " : "");
    append_time(json, "memory_release_ttl", policy->memory_release_ttl);
    append_time(json, "auto_despawn", policy->auto_despawn);
    append_time(json, "trim_interval", policy->trim_interval);
    append_time(json, "shrink_after", policy->shrink_after);
}

static void append_node(text *json, const prefab *file, uint32_t node) {
    const htch_policy child_policy = {.auto_despawn = file->child_timer[node]};
    append(json, "{\"pool\": {");
    append_policy(json, node == 0 ? &file->policy : &child_policy);
    append(json, "}, \"transform\": {\"position\": [%g, 0]}, \"components\": {", node_x(node));
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        if (file->parts[node] & BIT(kind)) {
            append(json, "\"%s\": {\"value\": %d}, ", part_name(kind), file->value);
        }
    }
    append(json, "}, \"children\": {");
    for (uint32_t child = 1; child < NODES; child++) {
        if (file->has[child] && node_parent(child) == node) {
            append(json, "\"%s\": ", node_name(child));
            append_node(json, file, child);
            append(json, ", ");
        }
    }
    append(json, "}}");
}

static text text_of(const family *owner, const prefab *file) {
    text json = {.size = 0};
    append_node(&json, file, 0);
    append(&json, "%s", file->broken ? " oops" : "");
    TRACE("%s: %s", owner->key, json.letters);
    return json;
}

static void add_to_zip(zip_builder *zip, const family *owner, const prefab *file) {
    const text json = text_of(owner, file);
    zip_add(zip, &(zip_item){.name = owner->key, .bytes = json.letters, .size = json.size});
}

/* With `watch` the outcome of a broken edit depends on the cache, which the model leaves out. */
static bool any_brokenness(void) {
    return !model.profile.watch && one_in(12);
}

void prefabs_mount(void) {
    zip_builder base = {0};
    zip_builder mod = {0};
    version_count = 0;
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        owner->in_base = any_prefab(owner, i > 0 && any_brokenness());
        add_to_zip(&base, owner, owner->in_base);
        if (i == 0 || one_in(3)) {
            owner->in_mod = any_prefab(owner, any_brokenness());
            add_to_zip(&mod, owner, owner->in_mod);
        }
    }
    base_zip.bytes = zip_finish(&base, &base_zip.size);
    mod_zip.bytes = zip_finish(&mod, &mod_zip.size);
    EXPECT_STATUS(htch_mount(model.assets, "base.zip", &base_zip), BIT(HTCH_OK));
}

void prefabs_free(void) {
    free((void *)base_zip.bytes);
    free((void *)mod_zip.bytes);
}

/* The workers' timing must not decide in which update a load ends, or a seed would not replay. So
 * reads are finished before an update, and none starts where that same update could finish it. */
bool is_time_for_reads(void) {
    return !model.waiting && !model.in_manager && !(model.updating && model.hook_depth > 0);
}

bool may_start_read(family *owner) {
    observe_pool(owner);
    if (model.shutting_down || owner->loaded || htch_is_loaded(model.assets, owner->key)) {
        return true;
    }
    if (!is_time_for_reads()) {
        return false;
    }
    owner->is_being_read = true;
    return true;
}

void finish_reads(void) {
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        if (owner->is_being_read) {
            EXPECT_STATUS(htch_load(model.assets, owner->key, NULL),
                          BIT(source_of(owner)->broken ? HTCH_BAD_DATA : HTCH_OK));
            owner->is_being_read = false;
        }
    }
}

/* [C3] A scene that has begun to reserve objects must start again after a reload. */
static bool do_scenes_allow_change(const family *owner) {
    bool allows = !owner->may_be_opened_by_scene || (model.profile.watch && owner->loaded);
    for (size_t i = 0; i < MAX_SCENES; i++) {
        const scene *request = &model.scenes[i];
        allows &= !request->awaits_completion || request->suits_any_version ||
                  entries_of(request, owner) == 0;
    }
    return allows;
}

/* A change during a load could go either way, with the timing of the workers. */
static bool can_change(family *owner) {
    observe_pool(owner);
    return !owner->asked && !owner->is_being_read && !model.shutting_down &&
           !(model.profile.watch && model.depth > 0) && do_scenes_allow_change(owner);
}

/* [A10] */
void pool_was_reloaded(family *owner) {
    EXPECT(owner->awaits_reload, "[A9] %s was reloaded, though its source is the same", owner->key);
    owner->awaits_reload = false;
    model.reloads_due--;
    observe_pool(owner);
    if (owner->loaded) {
        owner->loaded = source_of(owner);
        owner->version++;
        owner->policy_changes++;
        owner->prewarm = claim_prewarm(owner, policy_of(owner).prewarm);
        owner->has_leftovers = true;
        owner->step.touched = owner->step.blurred = owner->step.retimed = true;
    }
}

/* [U9] */
bool may_load_afresh(family *owner) {
    if (model.shutting_down || !owner->has_other_source) {
        return false;
    }
    const htch_pool_stats stats = htch_pool_get_stats(model.world, owner->pools[0].id);
    return stats.loaded && stats.live + stats.pending == 0;
}

/* Just before the change. [A2] Without `watch`, a pool that is in use keeps its version. */
static void expect_reload(family *owner) {
    owner->has_other_source = !model.profile.watch && owner->loaded;
    owner->awaits_reload = model.profile.watch && htch_is_loaded(model.assets, owner->key);
    model.reloads_due += owner->awaits_reload;
}

static void finish_reloads(void) {
    if (!model.profile.watch) {
        return;
    }
    model.reloading = true;
    EXPECT_STATUS(htch_assets_wait(model.assets, HTCH_FOREVER), BIT(HTCH_OK));
    model.reloading = false;
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        /* One that nobody holds may be dropped instead. */
        observe_pool(owner);
        EXPECT(!owner->awaits_reload || !owner->loaded, "[A9] %s was not reloaded", owner->key);
        owner->awaits_reload = false;
    }
    model.reloads_due = 0;
}

void call_put(void) {
    family *owner = any_family();
    if (version_count == MAX_PREFABS || !can_change(owner)) {
        return;
    }
    owner->put = any_prefab(owner, any_brokenness());
    const text json = text_of(owner, owner->put);
    CALL("put %s", owner->key);
    expect_reload(owner);
    EXPECT_STATUS(htch_put(model.assets, owner->key, json.letters, json.size), BIT(HTCH_OK));
    finish_reloads();
}

void call_mount(void) {
    for (size_t i = 0; i < FAMILIES; i++) {
        if (!can_change(&model.families[i])) {
            return;
        }
    }
    CALL("%s mod.zip", model.mod_mounted ? "unmount" : "mount");
    for (size_t i = 0; i < FAMILIES; i++) {
        if (model.families[i].in_mod && !model.families[i].put) {
            expect_reload(&model.families[i]);
        }
    }
    const htch_status status = model.mod_mounted ? htch_unmount(model.assets, "mod.zip")
                                                 : htch_mount(model.assets, "mod.zip", &mod_zip);
    EXPECT_STATUS(status, BIT(HTCH_OK));
    model.mod_mounted = !model.mod_mounted;
    finish_reloads();
}
