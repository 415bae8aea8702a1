/* The report command, on traces of games that each test plays. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "support/scene_fixture.h"
#include "support/tool.h"

#define TRACE "play.trace"
#define HEADER "[{'ph':'M','name':'hatchery_trace','args':{'version':1}},\n"

static const json_t *report;

static void start_trace(void) {
    assert_ok(htch_trace_start(game.assets, scratch_path(TRACE)));
}

static void report_on(const char *path) {
    const json_t *lines = output_lines(EXPECT_EXIT(0, "report", path, "--json"));
    ck_assert_uint_eq(json_array_size(lines), 1);
    report = json_array_get(lines, 0);
}

static void stop_and_report(void) {
    assert_ok(htch_trace_stop(game.assets));
    report_on(TRACE);
}

static const char *text_of(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    ck_assert_msg(text != NULL, "no text \"%s\"", name);
    return text;
}

static long long number_of(const json_t *object, const char *name) {
    ck_assert_msg(json_is_number(json_object_get(object, name)), "no number \"%s\"", name);
    return llround(json_number_value(json_object_get(object, name)));
}

/* A NULL kind looks among the pools. */
static const json_t *find(const char *kind, const char *key) {
    const json_t *items = json_object_get(report, kind != NULL ? "findings" : "pools");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (strcmp(text_of(item, "key"), key) == 0 &&
            (kind == NULL || strcmp(text_of(item, "kind"), kind) == 0)) {
            return item;
        }
    }
    ck_abort_msg("nothing about %s", key);
    return NULL;
}

static size_t count_findings(void) {
    return json_array_size(json_object_get(report, "findings"));
}

static void spawn_and_end(htch_pool pool, uint32_t count) {
    assert_ok(htch_spawn_many(game.world, pool, NULL, count, NULL, NULL));
    htch_despawn_pool(game.world, pool);
}

/* The caller frees it. */
static char *page_of(const char *trace, size_t *size) {
    assert_mentions(EXPECT_EXIT(0, "report", trace, "-o", "page.html")->out, "wrote page.html");
    return read_whole_file(scratch_path("page.html"), size);
}

START_TEST(a_pool_that_grew_in_play_gets_its_peak_and_a_margin) {
    start_trace();
    const htch_pool spark = open_prefab("spark", "'pool': {'prewarm': 5}");
    const htch_pool fitting = open_prefab("fitting", "'pool': {'prewarm': 12}");
    const htch_pool capped = open_prefab("capped", "'pool': {'max': 20, 'when_full': 'recycle'}");
    spawn_and_end(spark, 40);
    spawn_and_end(fitting, 10);
    for (int i = 0; i < 30; i++) {
        spawn(capped);
    }
    update(0.1);
    stop_and_report();

    const json_t *finding = find("created_in_play", "spark.prefab");
    assert_mentions(text_of(finding, "message"), "created 35 objects in play");
    ck_assert_str_eq(text_of(finding, "cure"), "Set prewarm to 44.");
    ck_assert_int_eq(number_of(find(NULL, "spark.prefab"), "prewarm"), 44);
    ck_assert_int_eq(number_of(find(NULL, "spark.prefab"), "memory_release_ttl"), 30);
    ck_assert_int_eq(number_of(find(NULL, "fitting.prefab"), "prewarm"), 11);
    ck_assert_int_eq(number_of(find(NULL, "capped.prefab"), "prewarm"), 20);
    ck_assert_uint_eq(count_findings(), 2);
    assert_mentions(EXPECT_EXIT(0, "report", TRACE)->out, "Set prewarm to 44.");
}
END_TEST

/* One `prewarm` has to serve the children too, and a child can outlive its root. */
START_TEST(detached_children_raise_the_proposal) {
    start_trace();
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 1}, 'children': {'wing': {}}");
    for (int i = 0; i < 10; i++) {
        const htch_instance root = spawn(ship);
        assert_ok(htch_set_parent(game.world, child_of(root, "wing"), (htch_instance){0}));
        despawn(root);
    }
    stop_and_report();
    ck_assert_int_eq(number_of(find(NULL, "ship.prefab"), "prewarm"), 11);
    assert_mentions(text_of(find("created_in_play", "ship.prefab"), "message"),
                    "9 of them for its children");
    ck_assert_uint_eq(json_array_size(json_object_get(report, "pools")), 1);
}
END_TEST

START_TEST(each_cause_of_late_objects_has_its_own_cure) {
    start_trace();
    spawn(cache_prefab("unopened", "'pool': {'prewarm': 4}"));
    spawn_and_end(open_prefab("once", "'pool': {'single_use': true}"), 3);
    const htch_pool cleared = open_prefab("cleared", "'pool': {'prewarm': 4}");
    assert_ok(htch_pool_clear(game.world, cleared));
    spawn(cleared);
    const htch_pool shot = define_prefab("shot", "");
    const htch_pool gun =
        put_prefab("gun.prefab", "{'components': {'body': {'link': '@shot.prefab'}}}");
    assert_ok(htch_pool_open_linked(game.world, gun, NULL));
    wait_for_requests();
    spawn(shot);
    update(0);
    stop_and_report();

    assert_mentions(text_of(find("created_in_play", "unopened.prefab"), "cure"), "htch_pool_open");
    ck_assert(json_is_true(json_object_get(find(NULL, "unopened.prefab"), "open_before_play")));
    assert_mentions(text_of(find("created_in_play", "once.prefab"), "cure"), "single_use");
    ck_assert_str_eq(text_of(find("created_in_play", "shot.prefab"), "cure"), "Set prewarm to 2.");
    assert_mentions(text_of(find("created_in_play", "cleared.prefab"), "cure"), "htch_pool_clear");
    ck_assert(json_is_false(json_object_get(find(NULL, "cleared.prefab"), "open_before_play")));
}
END_TEST

START_TEST(waste_waits_refusals_and_failed_loads_are_found) {
    start_trace();
    spawn(open_prefab("roomy", "'pool': {'prewarm': 500, 'memory_release_ttl': 'never'}"));
    const htch_pool tight = open_prefab("tight", "'pool': {'prewarm': 1, 'max': 1}");
    spawn(tight);
    assert_status(htch_spawn(game.world, tight, NULL, NULL), HTCH_FULL);
    assert_ok(htch_spawn_async(game.world, define_prefab("boss", ""), NULL, NULL));
    wait_for_requests();
    assert_status(htch_load(game.assets, "absent.png", NULL), HTCH_NOT_FOUND);
    assert_status(htch_load(game.assets, "absent.png", NULL), HTCH_NOT_FOUND);
    stop_and_report();

    assert_mentions(text_of(find("over_prewarmed", "roomy.prefab"), "cure"), "prewarm to 2,");
    ck_assert_str_eq(text_of(find(NULL, "roomy.prefab"), "memory_release_ttl"), "never");
    assert_mentions(text_of(find("refused", "tight.prefab"), "message"), "refused 1 spawn.");
    assert_mentions(text_of(find("waited", "boss.prefab"), "message"), "1 spawn waited. Its load");
    ck_assert_int_eq(number_of(find("load_failed", "absent.png"), "count"), 2);
}
END_TEST

static bool refuse_to_create(const htch_hook_event *event) {
    (void)event;
    return false;
}

/* Opening them earlier would be no cure. Two of these prefabs load well as assets. */
START_TEST(a_pool_that_fails_is_found_whatever_the_cause) {
    start_trace();
    const htch_pool typo = put_prefab("typo.prefab", "{'components': {'bodi': {}}}");
    assert_ok(htch_spawn_async(game.world, typo, NULL, NULL));
    assert_ok(htch_spawn_async(game.world, htch_pool_of(game.world, "gone.prefab"), NULL, NULL));
    game.on_create = refuse_to_create;
    assert_ok(htch_pool_open(game.world, define_prefab("hook", "'pool': {'prewarm': 1}"), NULL));
    wait_for_requests();
    stop_and_report();

    assert_mentions(text_of(find("load_failed", "typo.prefab"), "message"), "bad_data");
    assert_mentions(text_of(find("load_failed", "hook.prefab"), "message"), "hook_failed");
    ck_assert_int_eq(number_of(find("load_failed", "gone.prefab"), "count"), 1);
    ck_assert_uint_eq(count_findings(), 3);
}
END_TEST

/* [S4] */
START_TEST(spawns_that_failed_after_a_release_are_found) {
    start_trace();
    const htch_pool wave = open_prefab("wave", "'pool': {'prewarm': 1}");
    close_pool(wave);
    update(60);
    assert_status(htch_spawn(game.world, wave, NULL, NULL), HTCH_NOT_LOADED);
    assert_status(htch_spawn_many(game.world, wave, NULL, 5, NULL, NULL), HTCH_NOT_LOADED);
    stop_and_report();
    assert_mentions(text_of(find("not_loaded", "wave.prefab"), "message"), "2 spawns failed");
    ck_assert(json_is_true(json_object_get(find(NULL, "wave.prefab"), "open_before_play")));
}
END_TEST

/* Uses the pool for a moment, and then lets `pause` of the game's seconds pass. */
static void play_rounds(htch_pool pool, int rounds, double pause, bool releases_early) {
    for (int round = 0; round < rounds; round++) {
        open_pool(pool);
        spawn_and_end(pool, 1);
        close_pool(pool);
        if (releases_early) {
            htch_release_unused(game.world);
        }
        for (int step = 0; step < 10; step++) {
            update(pause / 10);
        }
    }
}

START_TEST(the_proposed_ttl_ends_the_reloads) {
    const htch_pool wave = define_prefab("wave", "'pool': {'prewarm': 1, 'memory_release_ttl': 2}");
    start_trace();
    play_rounds(wave, 4, 20, false);
    stop_and_report();
    assert_mentions(text_of(find("reloaded", "wave.prefab"), "message"), "again 3 times");
    assert_mentions(text_of(find("reloaded", "wave.prefab"), "cure"), "from 2 to 25");
    const double ttl = (double)number_of(find(NULL, "wave.prefab"), "memory_release_ttl");

    set_policy(wave, (htch_policy){.memory_release_ttl = ttl});
    start_trace();
    play_rounds(wave, 4, 20, false);
    stop_and_report();
    ck_assert_int_eq(number_of(find(NULL, "wave.prefab"), "loads"), 1);
    ck_assert_uint_eq(count_findings(), 0);
}
END_TEST

/* [S2] Editing the prefab would change nothing. */
START_TEST(a_ttl_that_a_spawn_supplies_is_to_be_raised_there) {
    const htch_pool wave = cache_prefab("wave", "");
    despawn(spawn_with(wave, (htch_spawn_desc){.memory_release_ttl = 1}));
    start_trace();
    play_rounds(wave, 3, 20, false);
    stop_and_report();
    assert_mentions(text_of(find("reloaded", "wave.prefab"), "cure"), "from 1 to 25 in the spawn");
    assert_mentions(text_of(find(NULL, "wave.prefab"), "reason"), "A spawn supplies its TTL");
}
END_TEST

/* [R3] The countdown starts only when the last object has gone. */
START_TEST(the_pause_of_a_pool_that_trims_counts_from_then) {
    const htch_pool wave = define_prefab(
        "wave", "'pool': {'prewarm': 1, 'memory_release_ttl': 2, 'trim_interval': 1}");
    start_trace();
    play_rounds(wave, 3, 20, false);
    stop_and_report();
    assert_mentions(text_of(find(NULL, "wave.prefab"), "reason"), "after it was trimmed");
}
END_TEST

START_TEST(a_ttl_is_not_proposed_where_it_would_not_help) {
    start_trace();
    play_rounds(define_prefab("evicted", "'pool': {'prewarm': 1}"), 3, 1, true);
    play_rounds(define_prefab("rare", "'pool': {'prewarm': 1}"), 3, 3000, false);
    stop_and_report();
    assert_mentions(text_of(find("reloaded", "evicted.prefab"), "cure"), "memory_budget");
    assert_mentions(text_of(find("reloaded", "rare.prefab"), "cure"), "long stretches");
    ck_assert_int_eq(number_of(find(NULL, "evicted.prefab"), "memory_release_ttl"), 30);
    ck_assert_int_eq(number_of(find(NULL, "rare.prefab"), "memory_release_ttl"), 30);
}
END_TEST

/* [A3] Each world may spell it in its own way. */
START_TEST(a_key_in_two_worlds_gets_one_proposal) {
    start_trace();
    spawn_and_end(open_prefab("ship", ""), 10);
    htch_world *menu = add_world(NULL);
    assert_ok(htch_spawn_many(menu, htch_pool_of(menu, "Ship.prefab"), NULL, 30, NULL, NULL));
    assert_ok(htch_update(menu, 0));
    assert_ok(htch_world_destroy(menu));
    stop_and_report();
    ck_assert_uint_eq(json_array_size(json_object_get(report, "pools")), 1);
    ck_assert_int_eq(number_of(find(NULL, "ship.prefab"), "peak"), 30);
    ck_assert_int_eq(number_of(find(NULL, "ship.prefab"), "created_late"), 40);
    char *page = page_of(TRACE, NULL);
    assert_mentions(page, "World 2: ");
    free(page);
}
END_TEST

START_TEST(a_small_pool_in_another_world_does_not_bound_the_proposal) {
    start_trace();
    spawn_and_end(open_prefab("ship", ""), 100);
    update(0);
    htch_world *menu = add_world(NULL);
    const htch_pool shown = htch_pool_of(menu, "ship.prefab");
    assert_ok(htch_pool_set_policy(menu, shown, &(htch_policy){.max = 4, .memory_release_ttl = 2}));
    assert_ok(htch_spawn(menu, shown, NULL, NULL));
    assert_ok(htch_world_destroy(menu));
    stop_and_report();
    ck_assert_int_eq(number_of(find(NULL, "ship.prefab"), "prewarm"), 110);
    ck_assert_int_eq(number_of(find(NULL, "ship.prefab"), "memory_release_ttl"), 30);
}
END_TEST

/* --- Applying the proposals --- */

static void play_async(htch_pool pool) {
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 20; i++) {
            assert_ok(htch_spawn_async(game.world, pool, NULL, NULL));
        }
        wait_for_requests();
    }
}

static void play_waves(htch_pool pool) {
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    for (uint32_t wave = 1; wave <= 3; wave++) {
        spawn_and_end(pool, 10 * wave);
        update(20);
        update(20);
    }
}

static void play_scenes(htch_pool pool) {
    (void)pool;
    for (int round = 0; round < 3; round++) {
        assert_scene(spawn_entries("{'prefab': '@ship.prefab'}, {'prefab': '@ship.prefab'}",
                                   (htch_scene_desc){0}),
                     HTCH_OK);
    }
}

static void play_with_wrecks(htch_pool pool) {
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    for (int i = 0; i < 10; i++) {
        const htch_instance root = spawn(pool);
        assert_ok(htch_set_parent(game.world, child_of(root, "wing"), (htch_instance){0}));
        despawn(root);
    }
}

static void play_in_turn(htch_pool pool) {
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    for (int i = 0; i < 10; i++) {
        assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL));
    }
}

static const struct {
    const char *policy;
    void (*play)(htch_pool pool);
} plays[] = {
    {"", play_async},
    {"'max': 25, 'when_full': 'recycle'", play_async},
    {"'max': 40", play_in_turn},
    {"'memory_release_ttl': 50, 'shrink_after': 5", play_waves},
    {"'memory_release_ttl': 50, 'trim_interval': 1", play_waves},
    {"", play_scenes},
    {"", play_with_wrecks},
};

/* A new game is played as `plays[index]`, with the last report's proposal if there is one. */
static void play_and_report(int index, const json_t *proposal) {
    start_game(NULL, NULL);
    char members[128];
    (void)snprintf(members, sizeof members, "'pool': {%s}, 'children': {'wing': {}}",
                   plays[index].policy);
    const htch_pool ship = define_prefab("ship", members);
    start_trace();
    if (proposal != NULL) {
        set_policy(ship, (htch_policy){.prewarm = (uint32_t)number_of(proposal, "prewarm")});
    }
    if (json_is_true(json_object_get(proposal, "open_before_play"))) {
        open_pool(ship);
    }
    plays[index].play(ship);
    stop_and_report();
}

START_TEST(the_proposals_end_late_creation) {
    play_and_report(_i, NULL);
    ck_assert_int_gt(number_of(find("created_in_play", "ship.prefab"), "count"), 0);
    play_and_report(_i, find(NULL, "ship.prefab"));
    ck_assert_uint_eq(count_findings(), 0);
}
END_TEST

/* Detached children, like a client's replicas, can outnumber the `max` that cuts a prewarm. */
START_TEST(a_max_that_cuts_the_prewarm_is_named) {
    start_trace();
    play_with_wrecks(
        open_prefab("ship", "'pool': {'prewarm': 2, 'max': 2}, 'children': {'wing': {}}"));
    stop_and_report();
    ck_assert_str_eq(text_of(find("created_in_play", "ship.prefab"), "cure"),
                     "Set prewarm to 11, and max too, since that limits it.");
}
END_TEST

/* [S10] A higher `max` would only fill up too. */
START_TEST(spare_children_of_a_pool_that_recycles_are_explained) {
    start_trace();
    play_in_turn(open_prefab(
        "ship", "'pool': {'prewarm': 4, 'max': 4, 'when_full': 'recycle'}, 'children': {'a': {}}"));
    stop_and_report();
    const json_t *finding = find("created_in_play", "ship.prefab");
    ck_assert_int_eq(number_of(finding, "count"), 3);
    assert_mentions(text_of(finding, "cure"), "spare children");
    ck_assert_ptr_null(strstr(text_of(finding, "cure"), "Set prewarm"));
}
END_TEST

START_TEST(a_pool_that_recycles_is_not_told_to) {
    start_trace();
    const htch_pool ship = open_prefab("ship", "'pool': {'max': 2, 'when_full': 'recycle'}");
    assert_status(htch_spawn_many(game.world, ship, NULL, 3, NULL, NULL), HTCH_FULL);
    stop_and_report();
    assert_mentions(text_of(find("refused", "ship.prefab"), "cure"), "too few instances");
}
END_TEST

/* [P2] Editing the prefab would change nothing. */
START_TEST(a_prewarm_that_an_open_asks_for_is_to_be_lowered_there) {
    start_trace();
    const htch_pool ship = define_prefab("ship", "");
    assert_ok(htch_pool_open(game.world, ship, &(htch_open_desc){.prewarm = 500}));
    wait_for_requests();
    despawn(spawn(ship));
    close_pool(ship);
    stop_and_report();
    assert_mentions(text_of(find("over_prewarmed", "ship.prefab"), "cure"), "to 2 in the open");
}
END_TEST

/* The first level's open says nothing of the size that the pool had in the second. */
START_TEST(late_objects_are_held_against_the_prewarm_of_their_time) {
    start_trace();
    const htch_pool ship = define_prefab("ship", "");
    assert_ok(htch_pool_open(game.world, ship, &(htch_open_desc){.prewarm = 12}));
    wait_for_requests();
    close_pool(ship);
    update(60);
    spawn_and_end(open_pool(ship), 10);
    stop_and_report();
    assert_mentions(text_of(find("created_in_play", "ship.prefab"), "message"), "prewarm of 0.");
    ck_assert_str_eq(text_of(find("created_in_play", "ship.prefab"), "cure"), "Set prewarm to 11.");
}
END_TEST

START_TEST(a_pool_that_the_trace_never_saw_loaded_is_not_judged) {
    const htch_pool boss = open_prefab("boss", "'pool': {'prewarm': 500}");
    spawn_and_end(boss, 400);
    close_pool(boss);
    update(60);
    start_trace();
    update(1);
    stop_and_report();
    ck_assert_uint_eq(count_findings(), 0);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "pools")), 0);
}
END_TEST

static htch_status hold_read(const char *key, void *user) {
    (void)user;
    return strcmp(key, "slow.tga") == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

START_TEST(a_load_that_was_given_up_has_not_failed) {
    start_trace();
    put_texture("slow.tga");
    const htch_pool ship =
        put_prefab("ship.prefab", "{'components': {'body': {'image': '@slow.tga'}}}");
    assert_ok(htch_assets_on_read(game.assets, hold_read, NULL));
    assert_ok(htch_pool_open(game.world, ship, NULL));
    assert_status(htch_wait(game.world, 0.02), HTCH_TIMED_OUT);
    close_pool(ship);
    update(0);
    assert_ok(htch_load_async(game.assets, "slow.tga", NULL, NULL));
    stop_game();
    report_on(TRACE);
    ck_assert_uint_eq(count_findings(), 0);
}
END_TEST

/* [W1] The world sleeps from the release until the spawn. */
START_TEST(a_polled_world_gives_the_real_gap) {
    const htch_pool wave = define_prefab("wave", "'pool': {'memory_release_ttl': 2}");
    load_asset("wave.prefab");
    start_trace();
    for (int round = 0; round < 3; round++) {
        despawn(spawn(wave));
        assert_ok(htch_world_poll(game.world));
        game.now += 2;
        assert_ok(htch_world_poll(game.world));
        game.now += 18;
    }
    stop_and_report();
    assert_mentions(text_of(find("reloaded", "wave.prefab"), "cure"), "from 2 to 25");
}
END_TEST

static void dawdle(const htch_hook_event *event) {
    (void)event;
    uv_sleep(3);
}

START_TEST(the_page_stands_alone_and_keeps_text_as_text) {
    static const char key[] = "<img src=x onerror=a()>&'\".prefab";
    start_trace();
    assert_ok(htch_trace_mark(game.assets, "</title><script>a()</script>\x1b"));
    spawn_with(open_pool(put_prefab(key, "{" PROBE("p") "}")),
               (htch_spawn_desc){.auto_despawn = 1});
    game.on_despawn = dawdle;
    update(1);
    stop_and_report();
    ck_assert_int_eq(number_of(find(NULL, key), "peak"), 1);

    char *page = page_of(TRACE, NULL);
    static const char *const absent[] = {"<script", "<img", "<link", "://", "url(", "\x1b"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++) {
        ck_assert_msg(strstr(page, absent[i]) == NULL, "the page has %s", absent[i]);
    }
    static const char *const in_order[] = {
        "<h2>Findings",
        "&#60;img src=x onerror=a()&#62;&#38;&#39;&#34;.prefab",
        "<b>Cure:",
        "<h2>Memory",
        "<h2>Objects",
        "The slowest updates",
        "timers ",
        "<h2>Loads",
        "<path class=\"read\"",
        "&#60;/script&#62;\\x1b",
    };
    const char *at = page;
    for (size_t i = 0; i < sizeof in_order / sizeof *in_order; i++) {
        at = strstr(at, in_order[i]);
        ck_assert_msg(at != NULL, "the page lacks %s", in_order[i]);
    }
    free(page);
}
END_TEST

/* [I3] */
START_TEST(a_trace_can_be_cut_anywhere) {
    start_trace();
    spawn_and_end(open_prefab("spark", ""), 40);
    update(0);
    assert_ok(htch_trace_mark(game.assets, "a \"quoted\" {mark} \xc3\xa9"));
    stop_and_report();
    ck_assert(json_is_false(json_object_get(report, "cut_short")));
    size_t size = 0;
    char *whole = read_whole_file(scratch_path(TRACE), &size);
    const size_t last_mark = (size_t)(strstr(whole, "a \\\"quoted") - whole);

    for (size_t kept = 1; kept < size - 2; kept += kept < last_mark ? size / 12 : 3) {
        scratch_write("cut", whole, kept);
        report_on("cut");
        ck_assert(json_is_true(json_object_get(report, "cut_short")));
        if (kept > last_mark) {
            ck_assert_int_eq(number_of(find(NULL, "spark.prefab"), "prewarm"), 44);
        }
    }
    /* A crash leaves the array closed, but without its last event. */
    memcpy(strstr(whole + last_mark, ",\n{\"ph\":\"M\""), "]", 2);
    scratch_write_text("crashed", whole);
    assert_mentions(EXPECT_EXIT(0, "report", "crashed")->err, "cut short");

    memset(whole + last_mark, 0, size - last_mark);
    scratch_write("zeroed", whole, size);
    assert_mentions(EXPECT_EXIT(0, "report", "zeroed")->err, "cut short");
    char *page = page_of("zeroed", NULL);
    assert_mentions(page, "cut short");
    free(page);
    free(whole);
}
END_TEST

START_TEST(a_trace_that_an_editor_saved_reads_the_same) {
    start_trace();
    spawn_and_end(open_prefab("spark", ""), 40);
    assert_ok(htch_trace_stop(game.assets));
    char *expected = strdup(EXPECT_EXIT(0, "report", TRACE)->out);
    char *text = read_whole_file(scratch_path(TRACE), NULL);
    json_t *events = json_loads(text, 0, NULL);
    char *indented = json_dumps(events, JSON_INDENT(2) | JSON_SORT_KEYS);
    char *saved = malloc(2 * strlen(indented) + 4);
    size_t size = (size_t)sprintf(saved, "\xEF\xBB\xBF");
    for (const char *at = indented; *at != '\0'; at++) {
        size += (size_t)sprintf(saved + size, *at == '\n' ? "\r%c" : "%c", *at);
    }
    scratch_write("saved", saved, size);
    ck_assert_str_eq(EXPECT_EXIT(0, "report", "saved")->out, expected);
    json_decref(events);
    free(saved);
    free(indented);
    free(text);
    free(expected);
}
END_TEST

START_TEST(a_quiet_ending_counts_in_the_length) {
    start_trace();
    uv_sleep(30);
    stop_and_report();
    ck_assert(json_number_value(json_object_get(report, "seconds")) >= 0.01);
}
END_TEST

/* The first release of the format wrote this file. */
START_TEST(a_version_1_trace_is_read_for_good) {
    report_on(HATCHERY_SOURCE_DIR "/tests/data/traces/version-1.trace");
    const json_t *pool = find(NULL, "effects/fireball.prefab");
    ck_assert_int_eq(number_of(pool, "peak"), 30);
    ck_assert_int_eq(number_of(pool, "created_late"), 26);
    ck_assert_int_eq(number_of(pool, "current_prewarm"), 4);
    ck_assert_int_eq(number_of(pool, "memory_release_ttl"), 15);
    ck_assert(json_is_false(json_object_get(report, "cut_short")));
}
END_TEST

static void assert_refused(const char *text, const char *cause) {
    write_json("bad", "%s", text);
    const tool_result *result = EXPECT_EXIT(1, "report", "bad", "-o", "page.html");
    assert_mentions(result->err, cause);
    ck_assert_int_ne(htch__file_examine(scratch_path("page.html"), &(file_facts){0}), 0);
}

START_TEST(a_bad_trace_names_the_place_and_the_cause) {
    assert_refused("", "bad: the file is empty");
    assert_refused("{'components': {}}", "bad:1: this is not a trace");
    assert_refused("[]", "not a trace that htch_trace_start wrote");
    assert_refused("[{'ph':'X','ts':1}]", "not a trace that htch_trace_start wrote");
    assert_refused("[{'name':'hatchery_trace','args':{'version':2}}]", "has version 2");
    assert_refused(HEADER "{'ph':'X','ts':1x}]", "bad:2: this event is damaged: ");
    assert_refused(HEADER "{'ph':'X,'ts':1},\n{'ph':'X','ts':2}]", "bad:2: this event is damaged");
    assert_refused(HEADER "{'ph':'X','ts':1,\n{'ph':'X','ts':2}]", "bad:2: this event is damaged");
    assert_refused(HEADER "{'ph':'X'}]", "no \"ts\"");
    assert_refused(HEADER "7]", "bad:2: an event must begin here");
    assert_refused(HEADER "]\n[", "bad:3: there is more text");
    assert_mentions(EXPECT_EXIT(1, "report", "absent")->err, "absent: cannot open it");
    ck_assert_str_eq(output_column(EXPECT_EXIT(1, "report", "bad", "--json"), "status"),
                     "bad_data");
}
END_TEST

START_TEST(odd_and_unknown_events_do_no_harm) {
    write_json("odd", HEADER "{'ph':'C','cat':'pool','name':'a','ts':1e300,'args':{'live':-5}},"
                             "{'ph':'i','cat':'pool','name':'pool settings','ts':0,'args':7},"
                             "{'ph':'b','cat':'load','name':'load','ts':5,'args':{'dur':1e300}},"
                             "{'ph':'X','cat':'load','name':'finish','ts':2,'dur':'long'},"
                             "{'ph':'X','cat':'update','name':'update','ts':3},"
                             "{'ph':'i','cat':'trace','name':'dropped','ts':4,'args':{'events':9}},"
                             "{'ph':'N','cat':'new','name':'later','ts':4}]");
    char *page = page_of("odd", NULL);
    assert_mentions(page, "lacks 9 events");
    free(page);
}
END_TEST

#define KNOWN_EVENTS                                                                               \
    "{'ph':'C','cat':'memory','name':'memory','ts':1,'args':{'assets':500}},"                      \
    "{'ph':'X','cat':'update','name':'update','ts':9,'dur':1}]"

START_TEST(a_later_release_may_add_events_to_known_categories) {
    write_json("later", HEADER KNOWN_EVENTS);
    char *expected = page_of("later", NULL);
    write_json("later", HEADER
               "{'ph':'C','cat':'memory','name':'streams','ts':1,'args':{'assets':9000}},"
               "{'ph':'X','cat':'update','name':'flush','ts':2,'dur':1},"
               "{'ph':'i','cat':'pool','name':'pool trim','ts':3,'args':{'key':'a'}},"
               "{'ph':'i','cat':'load','name':'load','ts':4,'args':{'key':'b'}}," KNOWN_EVENTS);
    char *page = page_of("later", NULL);
    ck_assert(strcmp(page, expected) == 0);
    free(page);
    free(expected);
}
END_TEST

START_TEST(no_file_of_the_user_is_lost) {
    start_trace();
    assert_ok(htch_trace_stop(game.assets));
    assert_mentions(EXPECT_EXIT(1, "report", TRACE, "-o", "./" TRACE)->err, "destroy the trace");
    report_on(TRACE);
    assert_mentions(EXPECT_EXIT(1, "report", TRACE, "-o", "no/page.html")->err, "no/page.html");
    assert_mentions(EXPECT_EXIT(2, "report", TRACE, "-m", ".")->err, "has no option --mount");
    assert_mentions(EXPECT_EXIT(2, "report")->err, "needs a TRACE");

    write_json("game/a.prefab", "{}");
    EXPECT_EXIT(0, "pack", "-m", "game", "-o", "game.zip");
    assert_mentions(
        EXPECT_EXIT(1, "spawn", "-m", "game.zip", "a.prefab", "--trace", "game.zip")->err,
        "would destroy a mount");
    EXPECT_EXIT(0, "check", "-m", "game.zip");
}
END_TEST

START_TEST(spawn_writes_a_trace_of_its_timeline) {
    char *plain = strdup(
        EXPECT_EXIT(0, "spawn", "-m", HATCHERY_GAME_ZIP, "effects/fireball.prefab", "--count", "30")
            ->out);
    ck_assert_str_eq(EXPECT_EXIT(0, "spawn", "-m", HATCHERY_GAME_ZIP, "effects/fireball.prefab",
                                 "--count", "30", "--trace", TRACE)
                         ->out,
                     plain);
    free(plain);
    report_on(TRACE);
    ck_assert_int_eq(number_of(find(NULL, "effects/fireball.prefab"), "prewarm"), 33);
    char *text = read_whole_file(scratch_path(TRACE), NULL);
    assert_mentions(text, "\"live\":30");
    free(text);
    assert_mentions(EXPECT_EXIT(1, "spawn", "-m", HATCHERY_GAME_ZIP, "effects/fireball.prefab",
                                "--trace", "no/trace")
                        ->err,
                    "no/trace: cannot create it");
}
END_TEST

/* More of everything than a page shows, with long keys and counts that change in every bucket. */
static void write_crowded_trace(FILE *file) {
    const char *place = "\"pid\":2,\"ts\":";
    (void)fprintf(file, "[{\"ph\":\"M\",\"name\":\"hatchery_trace\",\"args\":{\"version\":1}}");
    for (int pool = 0; pool < 600; pool++) {
        (void)fprintf(file,
                      ",\n{\"ph\":\"i\",\"cat\":\"pool\",\"name\":\"pool settings\",%s0,"
                      "\"args\":{\"key\":\"%0150d\",\"prewarm\":%d}}",
                      place, pool, pool % 2 * 9999);
        (void)fprintf(
            file,
            ",\n{\"ph\":\"i\",\"cat\":\"pool\",\"name\":\"pool usage\",%s0,\"args\":{"
            "\"key\":\"%0150d\",\"peak\":%d,\"created_late\":1,\"waited\":1,\"refused\":1}}",
            place, pool, 600 - pool);
    }
    for (int i = 0; i < 4000; i++) {
        const int seconds = i / 200 * 100;
        (void)fprintf(file, ",\n{\"ph\":\"i\",\"cat\":\"mark\",\"name\":\"%0300d\",%s%d}", i, place,
                      i);
        (void)fprintf(file,
                      ",\n{\"ph\":\"b\",\"cat\":\"load\",\"name\":\"load\",%s%de6,\"args\":{"
                      "\"key\":\"%0150d\",\"status\":\"ok\",\"dur\":9}}",
                      place, seconds, i);
    }
}

START_TEST(the_page_of_a_long_play_leaves_out_the_smallest) {
    FILE *file = fopen(scratch_path("crowded"), "wb");
    write_crowded_trace(file);
    ck_assert_int_eq(fclose(file), 0);
    size_t size = 0;
    char *page = page_of("crowded", &size);
    ck_assert_uint_lt(size, 2000000);
    assert_mentions(page, "100 more of the smaller pools are left out");
    assert_mentions(page, "the 12 longest of 20 bursts");
    assert_mentions(page, "the first 200 of 4000 marks");
    free(page);
    report_on("crowded");
    ck_assert_uint_eq(json_array_size(json_object_get(report, "pools")), 600);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_pool_that_grew_in_play_gets_its_peak_and_a_margin);
    tcase_add_test(tests, detached_children_raise_the_proposal);
    tcase_add_test(tests, each_cause_of_late_objects_has_its_own_cure);
    tcase_add_test(tests, waste_waits_refusals_and_failed_loads_are_found);
    tcase_add_test(tests, a_pool_that_fails_is_found_whatever_the_cause);
    tcase_add_test(tests, spawns_that_failed_after_a_release_are_found);
    tcase_add_test(tests, the_proposed_ttl_ends_the_reloads);
    tcase_add_test(tests, a_ttl_that_a_spawn_supplies_is_to_be_raised_there);
    tcase_add_test(tests, the_pause_of_a_pool_that_trims_counts_from_then);
    tcase_add_test(tests, a_ttl_is_not_proposed_where_it_would_not_help);
    tcase_add_test(tests, a_key_in_two_worlds_gets_one_proposal);
    tcase_add_test(tests, a_small_pool_in_another_world_does_not_bound_the_proposal);
    tcase_add_loop_test(tests, the_proposals_end_late_creation, 0, sizeof plays / sizeof *plays);
    tcase_add_test(tests, a_max_that_cuts_the_prewarm_is_named);
    tcase_add_test(tests, spare_children_of_a_pool_that_recycles_are_explained);
    tcase_add_test(tests, a_pool_that_recycles_is_not_told_to);
    tcase_add_test(tests, a_prewarm_that_an_open_asks_for_is_to_be_lowered_there);
    tcase_add_test(tests, late_objects_are_held_against_the_prewarm_of_their_time);
    tcase_add_test(tests, a_pool_that_the_trace_never_saw_loaded_is_not_judged);
    tcase_add_test(tests, a_load_that_was_given_up_has_not_failed);
    tcase_add_test(tests, a_polled_world_gives_the_real_gap);
    tcase_add_test(tests, the_page_stands_alone_and_keeps_text_as_text);
    tcase_add_test(tests, a_trace_can_be_cut_anywhere);
    tcase_add_test(tests, a_trace_that_an_editor_saved_reads_the_same);
    tcase_add_test(tests, a_quiet_ending_counts_in_the_length);
    tcase_add_test(tests, a_version_1_trace_is_read_for_good);
    tcase_add_test(tests, a_bad_trace_names_the_place_and_the_cause);
    tcase_add_test(tests, odd_and_unknown_events_do_no_harm);
    tcase_add_test(tests, a_later_release_may_add_events_to_known_categories);
    tcase_add_test(tests, no_file_of_the_user_is_lost);
    tcase_add_test(tests, spawn_writes_a_trace_of_its_timeline);
    tcase_add_test(tests, the_page_of_a_long_play_leaves_out_the_smallest);
}
