/* Replication under load: 10,000 live replicas, of which 5,000 a second are replaced. The clients
 * share the server's thread, over ENet on loopback, and only the server's calls are timed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "enet_link.h"
#include "scene.h"
#include "sections.h"

#define CLIENTS 64
#define LIVE 10000
#define SPAWNS_PER_SECOND 5000
#define FRAMES_PER_SECOND 50
#define FRAMES (10 * FRAMES_PER_SECOND)

typedef struct arena {
    scene game;
    htch_instance *instances; /* a ring, with the oldest at `spawned % live` */
    size_t live, spawned;
    size_t per_frame, frames;
} arena;

static void spawn_next(arena *self, size_t count) {
    for (size_t i = 0; i < count; i++, self->spawned++) {
        const float angle = (float)self->spawned;
        const htch_spawn_desc desc = {.position = {angle, 1, 2},
                                      .rotation = {0, 0, sinf(angle), cosf(angle)}};
        htch_instance *place = &self->instances[self->spawned % self->live];
        require(htch_spawn(self->game.world, self->game.pool, &desc, place) == HTCH_OK, "a spawn");
    }
}

static void despawn_oldest(const arena *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const htch_instance oldest = self->instances[(self->spawned + i) % self->live];
        require(htch_despawn(self->game.world, oldest) == HTCH_OK, "a despawn");
    }
}

static arena open_arena(void) {
    arena self = {
        .game = scene_open(&(scene_desc){.policy = {.replicated = true}}),
        .live = scaled(LIVE),
        .per_frame = scaled(SPAWNS_PER_SECOND / FRAMES_PER_SECOND),
        .frames = scaled((size_t)FRAMES),
    };
    self.instances = must_allocate(self.live, sizeof *self.instances);
    spawn_next(&self, self.live);
    return self;
}

static void close_arena(const arena *self) {
    scene_close(&self->game);
    free(self->instances);
}

/* --- The stream alone --- */

static bool count_bytes(void *peer, const void *bytes, size_t size, void *user) {
    (void)bytes;
    (void)user;
    *(size_t *)peer += size;
    return true;
}

static size_t flushed_bytes(htch_server *server, size_t *counter) {
    *counter = 0;
    require(htch_server_flush(server) == HTCH_OK, "htch_server_flush");
    return *counter;
}

static void report_sizes(void) {
    arena self = open_arena();
    htch_server *server;
    size_t counter;
    const htch_server_desc desc = {.send = count_bytes};
    require(htch_server_create(self.game.world, &desc, &server) == HTCH_OK, "htch_server_create");
    require(htch_server_add_peer(server, &counter) == HTCH_OK, "htch_server_add_peer");
    (void)flushed_bytes(server, &counter);
    size_t spawn_bytes = 0;
    size_t despawn_bytes = 0;
    for (size_t frame = 0; frame < self.frames; frame++) {
        despawn_oldest(&self, self.per_frame);
        despawn_bytes += flushed_bytes(server, &counter);
        spawn_next(&self, self.per_frame);
        spawn_bytes += flushed_bytes(server, &counter);
    }
    const double count = (double)(self.frames * self.per_frame);
    report_title("Replication: the stream");
    report("a spawn with a position and a rotation", (double)spawn_bytes / count, "bytes",
           (target){AT_MOST, 40});
    report("a despawn", (double)despawn_bytes / count, "bytes", (target){AT_MOST, 8});
    require(htch_server_destroy(server) == HTCH_OK, "htch_server_destroy");
    close_arena(&self);
}

/* --- Over ENet --- */

typedef struct session {
    arena host;
    link_server server;
    scene guests[CLIENTS];
    link_client clients[CLIENTS];
} session;

/* Seconds, for each frame. */
typedef struct server_times {
    double events[FRAMES], flush[FRAMES], pump[FRAMES];
} server_times;

static void run_clients(session *self) {
    for (size_t i = 0; i < CLIENTS; i++) {
        require(link_client_pump(&self->clients[i]), self->clients[i].error);
        require(htch_wait(self->guests[i].world, HTCH_FOREVER) == HTCH_OK, "htch_wait");
    }
}

static void settle(session *self) {
    do {
        run_clients(self);
        link_server_pump(&self->server);
    } while (self->server.peer_count < CLIENTS || !link_server_is_idle(&self->server));
}

static void connect_all(session *self) {
    link_desc desc = {.max_peers = CLIENTS};
    require(link_server_open(&self->server, self->host.game.world, &desc), self->server.error);
    desc.port = self->server.port;
    for (size_t i = 0; i < CLIENTS; i++) {
        self->guests[i] = scene_open(&(scene_desc){0});
        require(link_client_open(&self->clients[i], self->guests[i].world, &desc),
                self->clients[i].error);
    }
    settle(self);
}

/* The flush is called first by itself, so that the pump has only ENet's work left. */
static void run_server(session *self, server_times *times, size_t frame) {
    const double start = seconds_now();
    despawn_oldest(&self->host, self->host.per_frame);
    spawn_next(&self->host, self->host.per_frame);
    const double played = seconds_now();
    require(htch_server_flush(self->server.server) == HTCH_OK, "htch_server_flush");
    const double flushed = seconds_now();
    link_server_pump(&self->server);
    times->pump[frame] = seconds_now() - flushed;
    times->events[frame] = played - start;
    times->flush[frame] = flushed - played;
}

static double percentile_us(double *seconds, size_t count, size_t percent) {
    return 1e6 * percentile(seconds, count, percent);
}

static void sleep_until(double deadline) {
    const double left = deadline - seconds_now();
    if (left > 0) {
        uv_sleep((unsigned)(left * 1000));
    }
}

static bool has_servers_set(const session *self, size_t client) {
    const arena *host = &self->host;
    bool is_same = scene_live(&self->guests[client]) == host->live;
    for (size_t i = 0; is_same && i < host->live; i++) {
        const uint64_t id = htch_server_id(self->server.server, host->instances[i]);
        const htch_instance replica = htch_client_instance(self->clients[client].client, id);
        const void *copy = htch_get_transform(self->guests[client].world, replica);
        const void *original = htch_get_transform(host->game.world, host->instances[i]);
        is_same = copy != NULL && memcmp(copy, original, sizeof(htch_transform)) == 0;
    }
    return is_same;
}

static void report_session(session *self) {
    const size_t frames = self->host.frames;
    const double events = (double)(2 * frames * self->host.per_frame);
    server_times times = {0};
    self->server.host->totalSentData = 0;
    const double start = seconds_now();
    for (size_t frame = 0; frame < frames; frame++) {
        run_server(self, &times, frame);
        run_clients(self);
        sleep_until(start + ((double)(frame + 1) / FRAMES_PER_SECOND));
    }
    const double elapsed = seconds_now() - start;
    settle(self);
    for (size_t i = 0; i < CLIENTS; i++) {
        require(has_servers_set(self, i), "ending with the server's set");
    }
    report_title("Replication: 64 clients over ENet, each of which ended with the server's set");
    report("spawns a second", events / 2 / elapsed, "", (target){0});
    report("UDP payload for one event and one client",
           self->server.host->totalSentData / events / CLIENTS, "bytes", (target){0});
    report("a frame's spawns and despawns, with encoding (median)",
           percentile_us(times.events, frames, 50), "us", (target){0});
    report("a flush, into ENet's queues (median)", percentile_us(times.flush, frames, 50), "us",
           (target){0});
    report("the same (99th percentile)", percentile_us(times.flush, frames, 99), "us", (target){0});
    report("ENet's sending and receiving in a frame (median)",
           percentile_us(times.pump, frames, 50), "us", (target){0});
}

void bench_net(void) {
    report_sizes();
    require(enet_initialize() == 0, "enet_initialize");
    session *self = must_allocate(1, sizeof *self);
    self->host = open_arena();
    connect_all(self);
    report_session(self);
    for (size_t i = 0; i < CLIENTS; i++) {
        link_client_close(&self->clients[i]);
        scene_close(&self->guests[i]);
    }
    link_server_close(&self->server);
    close_arena(&self->host);
    free(self);
    enet_deinitialize();
}
