#include "world/holders.h"

#include "world/held_values.h"
#include "world/jobs.h"
#include "world/linked_opens.h"
#include "world/observers.h"
#include "world/pool/link_holds.h"
#include "world/pool/status.h"
#include "world/revision.h"
#include "world/storage/slab.h"

/* --- A pool in words --- */

/* Facts stand in one pair of brackets, with commas between. */
typedef struct fact_list {
    byte_buffer *text;
    size_t count;
} fact_list;

static void add_fact(fact_list *facts, const char *fact) {
    htch__buffer_format(facts->text, "%s%s", facts->count++ == 0 ? " (" : ", ", fact);
}

static void add_count(fact_list *facts, uint32_t count, const char *one, const char *many) {
    if (count > 0) {
        add_fact(facts, "");
        htch__buffer_format(facts->text, "%u %s", count, count == 1 ? one : many);
    }
}

static void end_facts(const fact_list *facts) {
    htch__buffer_text(facts->text, facts->count > 0 ? ")" : "");
}

static uint32_t slots_in_use(const object_store *store) {
    return store->used - store->idle_count;
}

static uint32_t children_in_use(const prefab_revision *revision) {
    uint32_t count = 0;
    for (uint32_t node = 1; node < htch__revision_nodes(revision); node++) {
        count += slots_in_use(&revision->children[node - 1]);
    }
    return count;
}

static void add_users(fact_list *facts, const pool_record *pool) {
    const uint32_t live = htch__pool_live(pool);
    add_count(facts, pool->opens, "open", "opens");
    add_count(facts, live, "live instance", "live instances");
    add_count(facts, pool->replicas, "of them a server's", "of them a server's");
    add_count(facts, pool->pending, "pending spawn", "pending spawns");
    add_count(facts, pool->in_transition - pool->pending, "instance that is starting or ending",
              "instances that are starting or ending");
    if (pool->occupied == 0 && pool->occupied_pools > 0) {
        const uint32_t children = children_in_use(pool->revision);
        add_count(facts, children, "live child", "live children");
        if (children == 0) {
            add_fact(facts, "live children of an earlier version");
        }
    }
}

/* Times are rounded up to whole seconds, so the locale's decimal mark plays no part. */
static void add_release(fact_list *facts, const pool_record *pool) {
    add_fact(facts, "not in use");
    add_count(facts, htch__pool_idle_count(pool), "idle object", "idle objects");
    const double ttl = htch__pool_ttl(pool);
    if (isinf(ttl)) {
        add_fact(facts, "never released because its memory_release_ttl is \"never\"");
    } else if (pool->phase == POOL_TRIMMING) {
        add_fact(facts, "released ");
        htch__buffer_format(facts->text, "%.0f s after the last of them is trimmed", ceil(ttl));
    } else {
        htch_world *world = htch__links_world(pool->revision->held[0]);
        add_fact(facts, "released in ");
        htch__buffer_format(facts->text, "%.0f s", ceil(htch__pool_release_in(world, pool)));
    }
}

static bool describe_current(const void *subject, byte_buffer *text) {
    const pool_record *pool = ((const prefab_revision *)subject)->root.pool;
    fact_list facts = {.text = text};
    htch__buffer_format(text, "the pool of %s", pool->key);
    if (!htch__pool_is_loaded(pool)) {
        add_fact(&facts, "loading");
    }
    if (htch__pool_is_loaded(pool) && !htch__pool_is_in_use(pool)) {
        add_release(&facts, pool);
    } else {
        add_users(&facts, pool);
    }
    end_facts(&facts);
    return true;
}

static bool describe_retired(const void *subject, byte_buffer *text) {
    const prefab_revision *revision = subject;
    fact_list facts = {.text = text};
    htch__buffer_format(text, "an earlier version of the pool of %s", revision->root.pool->key);
    add_count(&facts, slots_in_use(&revision->root), "instance", "instances");
    if (facts.count == 0) {
        add_count(&facts, children_in_use(revision), "live child", "live children");
    }
    if (facts.count == 0) {
        add_fact(&facts, "being freed in updates");
    }
    end_facts(&facts);
    return true;
}

/* --- Pools --- */

static bool describe_linked_opens(const void *subject, byte_buffer *text) {
    const pool_record *pool = CONTAINER_OF(subject, pool_record, linked_opens);
    htch__buffer_format(text, "a linked open of %s", pool->key);
    return true;
}

static void list_revision(const prefab_revision *revision, hold_list *list) {
    const asset_holder holder = {revision,
                                 revision->is_retired ? describe_retired : describe_current};
    for (uint32_t i = 0; i < revision->held_count; i++) {
        htch__holds_add(list, revision->held[i], holder, i == 0 ? 0 : HOLD_LINK | HOLD_SHORTCUT);
    }
    for (size_t i = 0; i < htch__revision_asset_count(revision); i++) {
        htch__holds_add_asset(list, htch__revision_asset(revision, i), holder, HOLD_SHORTCUT);
    }
}

static void list_pool(const pool_record *pool, hold_list *list) {
    if (pool->revision != NULL) {
        const asset_holder holder = {pool->revision, describe_current};
        list_revision(pool->revision, list);
        htch__holds_add(list, pool->load.prefab, holder, 0);
        htch__holds_add_preload(list, &pool->load.preload, holder);
    }
    for (const linked_open *open = pool->linked_opens; open != NULL; open = open->earlier) {
        const asset_holder holder = {&pool->linked_opens, describe_linked_opens};
        for (size_t i = 0; i < open->kept; i++) {
            htch__holds_add(list, open->pools[i]->revision, holder, 0);
        }
    }
}

/* --- Object stores. A retired revision is known only to them, and to the list of those to free ---
 */

static bool is_first_listed_store(const object_store *store) {
    uint32_t node = 0;
    while (!htch__list_is_linked(&htch__revision_store(store->revision, node)->world_link)) {
        node++;
    }
    return node == store->node;
}

static bool describe_values(const void *subject, byte_buffer *text) {
    htch__buffer_format(text, "values that htch_set_json or a scene gave to instances of %s",
                        ((const pool_record *)subject)->key);
    return true;
}

static void list_values(const object_store *store, hold_list *list) {
    const asset_holder holder = {store->pool, describe_values};
    for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
        for (slot_ref slot = {page, 0}; page->used > 0 && slot.row < page->rows; slot.row++) {
            htch__held_list_life(slot, list, holder);
        }
    }
}

static void list_stores(const htch_world *world, hold_list *list) {
    store_walk walk = htch__stores_of(world, NULL);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        const prefab_revision *revision = store->revision;
        if (revision->is_retired && !htch__list_is_linked(&revision->reap_link) &&
            is_first_listed_store(store)) {
            list_revision(revision, list);
        }
        if (store->holding_lives > 0) {
            list_values(store, list);
        }
    }
    const list_node *reapable = &world->work.reapable;
    for (list_node *node = reapable->next; node != reapable; node = node->next) {
        list_revision(CONTAINER_OF(node, prefab_revision, reap_link), list);
    }
}

/* --- Clients, and the whole world --- */

static bool describe_client(const void *subject, byte_buffer *text) {
    (void)subject;
    htch__buffer_text(text, "a client, until it has applied the server's spawns");
    return true;
}

static void list_clients(const htch_world *world, hold_list *list) {
    for (const replicator *at = world->replicators; at != NULL; at = at->next) {
        for (list_node *node = at->leases.next; node != &at->leases; node = node->next) {
            const replicator_lease *lease = CONTAINER_OF(node, replicator_lease, link);
            htch__lease_list(&lease->lease, list, (asset_holder){at, describe_client});
        }
    }
}

void htch__world_list_holds(const htch_world *world, hold_list *list) {
    htch__links_list_holds(world, list);
    for (uint32_t i = 0; i < world->pool_count; i++) {
        list_pool(world->pools[i], list);
    }
    list_stores(world, list);
    list_clients(world, list);
    for (list_node *node = world->jobs.next; node != &world->jobs; node = node->next) {
        const world_job *job = CONTAINER_OF(node, world_job, link);
        job->list_holds(job, list);
    }
}
