/* Whether replication's costs follow the work: each row is measured at one size, and at ten times
 * that. A server hands its bytes straight to a client in the same process. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meter.h"
#include "scene.h"
#include "sections.h"

#define TRIES 5
#define SPAWNS_UNDER_CHAIN 2000
#define BACKLOG ((size_t)1 << 30)

typedef struct pairing {
    scene host, guest;
    htch_server *server;
    htch_client *client;
    meter guest_memory;
} pairing;

static bool send_to_client(void *client, const void *bytes, size_t size, void *user) {
    (void)user;
    require(htch_client_receive(client, bytes, size) == HTCH_OK, "htch_client_receive");
    return true;
}

/* Both ends have `prewarm` objects ready, so that only replication is measured. */
static void pair_up(pairing *self, const char *prefab, size_t prewarm) {
    const htch_allocator allocator = meter_allocator(&self->guest_memory);
    self->host = scene_open(&(scene_desc){.prefab = prefab, .prewarm = prewarm});
    require(htch_pool_set_policy(self->host.world, self->host.pool,
                                 &(htch_policy){.replicated = true}) == HTCH_OK,
            "htch_pool_set_policy");
    self->guest =
        scene_open(&(scene_desc){.prefab = prefab, .prewarm = prewarm, .allocator = &allocator});
    const htch_server_desc server = {.send = send_to_client, .max_backlog = BACKLOG};
    const htch_client_desc client = {.max_backlog = BACKLOG};
    require(htch_server_create(self->host.world, &server, &self->server) == HTCH_OK,
            "htch_server_create");
    require(htch_client_create(self->guest.world, &client, &self->client) == HTCH_OK,
            "htch_client_create");
    require(htch_server_add_peer(self->server, self->client) == HTCH_OK, "htch_server_add_peer");
}

static void part(const pairing *self) {
    require(htch_server_destroy(self->server) == HTCH_OK, "htch_server_destroy");
    require(htch_client_destroy(self->client) == HTCH_OK, "htch_client_destroy");
    scene_close(&self->host);
    scene_close(&self->guest);
}

/* Seconds that the client's updates took. */
typedef struct catch_up {
    double total, longest;
} catch_up;

static catch_up relay(const pairing *self) {
    catch_up took = {0};
    require(htch_server_flush(self->server) == HTCH_OK, "htch_server_flush");
    while (scene_live(&self->guest) != scene_live(&self->host)) {
        const double start = seconds_now();
        require(htch_update(self->guest.world, 0) == HTCH_OK, "htch_update");
        const double seconds = seconds_now() - start;
        took.total += seconds;
        took.longest = fmax(took.longest, seconds);
        require(htch_client_receive(self->client, NULL, 0) == HTCH_OK, "applying the messages");
    }
    return took;
}

/* --- Many replicas --- */

typedef struct wave_cost {
    catch_up arrival;
    double bytes_kept; /* by the client once all have gone */
} wave_cost;

static wave_cost send_wave(size_t count) {
    pairing self = {0};
    pair_up(&self, NULL, count);
    const size_t bytes_before = self.guest_memory.bytes;
    htch_instance *instances = scene_fill(&self.host, count);
    wave_cost cost = {.arrival = relay(&self)};
    require(htch_despawn_many(self.host.world, instances, count) == count, "despawning");
    (void)relay(&self);
    cost.bytes_kept = (double)self.guest_memory.bytes - (double)bytes_before;
    free(instances);
    part(&self);
    return cost;
}

static wave_cost best_wave(size_t count) {
    wave_cost best = send_wave(count);
    for (int i = 1; i < TRIES; i++) {
        const catch_up took = send_wave(count).arrival;
        best.arrival.total = fmin(best.arrival.total, took.total);
        best.arrival.longest = fmin(best.arrival.longest, took.longest);
    }
    return best;
}

/* --- A prefab with many children --- */

static double time_first_spawn(size_t children) {
    char *prefab = must_allocate(children + 1, 32);
    char *end = prefab + sprintf(prefab, "{\"children\": {");
    for (size_t i = 0; i < children; i++) {
        end += sprintf(end, "\"child%zu\": {},", i);
    }
    memcpy(end, "}}", 3);
    pairing self = {0};
    pair_up(&self, prefab, 1);
    free(scene_fill(&self.host, 1));
    const double seconds = relay(&self).total;
    part(&self);
    free(prefab);
    return seconds;
}

/* --- A parent that is not replicated --- */

static double time_spawns_under_chain(size_t depth) {
    pairing self = {0};
    pair_up(&self, NULL, SPAWNS_UNDER_CHAIN);
    htch_world *world = self.host.world;
    const htch_pool local = scene_add_pool(&self.host, 0, 0);
    require(htch_wait(world, HTCH_FOREVER) == HTCH_OK, "htch_wait");
    htch_spawn_desc desc = {.position = {1, 0, 0}};
    for (size_t i = 0; i < depth; i++) {
        htch_instance link;
        require(htch_spawn(world, local, &desc, &link) == HTCH_OK, "a local spawn");
        require(htch_server_id(self.server, link) == 0, "keeping the chain local");
        desc.parent = link;
    }
    const double start = seconds_now();
    for (size_t i = 0; i < scaled(SPAWNS_UNDER_CHAIN); i++) {
        require(htch_spawn(world, self.host.pool, &desc, NULL) == HTCH_OK, "a spawn");
    }
    const double seconds = seconds_now() - start;
    part(&self);
    return seconds;
}

static double tenfold_ratio(double (*time)(size_t size), size_t size) {
    double small = INFINITY;
    double large = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        small = fmin(small, time(size));
        large = fmin(large, time(10 * size));
    }
    return large / small;
}

void bench_replication(void) {
    const wave_cost small = best_wave(scaled(30000));
    const wave_cost large = best_wave(scaled(300000));
    report_title("Replication at ten times the size, as times the cost");
    report("a client takes in 300,000 replicas", large.arrival.total / small.arrival.total, "x",
           (target){0});
    report("its longest update", large.arrival.longest / small.arrival.longest, "x", (target){0});
    report("a client's first spawn of a prefab with 4,000 children",
           tenfold_ratio(time_first_spawn, scaled(400)), "x", (target){0});
    report("a spawn under a local chain of 1,000",
           tenfold_ratio(time_spawns_under_chain, scaled(100)), "x", (target){0});
    report_title("The client of those 300,000 replicas");
    report("its time for each", 1e9 * large.arrival.total / (double)scaled(300000), "ns",
           (target){0});
    report("its longest update, with a budget of 2 ms", 1e3 * large.arrival.longest, "ms",
           (target){0});
    report("the memory that it keeps when they have gone", large.bytes_kept / 1024, "KiB",
           (target){0});
}
