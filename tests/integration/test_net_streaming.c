/* A client beside other work that would fill every update. */
#include <stdio.h>
#include <uv.h>

#include "support/match.h"

#define FRAMES 60
#define SPAWNS_PER_FRAME 20
#define UPLOADS 400
#define SPAWN_SECONDS 10e-6

static double upload_seconds;
static size_t uploads;

static bool decode_anything(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    return true;
}

static bool upload(const htch_type_event *event, void *user) {
    (void)event;
    (void)user;
    guest.now += upload_seconds;
    uploads++;
    return true;
}

static void take_time(const htch_hook_event *event) {
    (void)event;
    guest.now += SPAWN_SECONDS;
}

static void stream_in_background(void) {
    const char *const extensions[] = {".far", NULL};
    const htch_type_desc type = {"far", extensions, decode_anything, .on_load = upload};
    assert_ok(htch_type_register(guest.assets, &type));
    const uint64_t files_read = htch_assets_get_stats(guest.assets).files_read;
    for (int i = 0; i < UPLOADS; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%d.far", i);
        must(htch_put(guest.assets, key, "", 0) == HTCH_OK);
        must(htch_load_async(guest.assets, key, &(htch_load_desc){.priority = -1}, NULL) ==
             HTCH_OK);
    }
    while (htch_assets_get_stats(guest.assets).files_read < files_read + UPLOADS) {
        uv_sleep(1);
    }
}

/* [U1] With uploads of a quarter of the budget, and of more than all of it. */
START_TEST(a_client_keeps_up_while_textures_stream) {
    upload_seconds = _i == 0 ? 0.0005 : 0.003;
    node_load(&guest);
    guest.on_spawn = take_time;
    stream_in_background();
    for (size_t frame = 0; frame < FRAMES; frame++) {
        for (size_t i = 0; i < SPAWNS_PER_FRAME; i++) {
            node_spawn(&host, host.bolt, 0);
        }
        host.trace[0] = '\0';
        guest.trace[0] = '\0';
        assert_ok(htch_server_flush(host.server));
        assert_ok(pipe_deliver(&line, guest.client));
        assert_ok(htch_update(guest.world, 0));
        ck_assert_uint_le(host.spawns - guest.spawns, (size_t)2 * SPAWNS_PER_FRAME);
    }
    ck_assert(uploads >= FRAMES && uploads < UPLOADS);
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_loop_test(tests, a_client_keeps_up_while_textures_stream, 0, 2);
}
