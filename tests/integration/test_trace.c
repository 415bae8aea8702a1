/* Traces, read back with a JSON parser that is not ours. */
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "os/file.h"
#include "support/game.h"
#include "support/scratch.h"
#include "support/test_allocator.h"

#define TRACE "game.trace"
#define MOST_POLLS 10000

static json_t *events;

static void start_trace(void) {
    assert_ok(htch_trace_start(game.assets, scratch_path(TRACE)));
}

static void parse_trace(const char *text) {
    json_error_t error;
    json_decref(events);
    events = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(json_is_array(events), "line %d: %s", error.line, error.text);
}

static void read_trace(void) {
    char *text = read_whole_file(scratch_path(TRACE), NULL);
    parse_trace(text);
    free(text);
}

static void stop_and_read(void) {
    assert_ok(htch_trace_stop(game.assets));
    read_trace();
}

static void free_events(void) {
    json_decref(events);
    events = NULL;
}

static bool has_text(const json_t *object, const char *member, const char *text) {
    const char *found = json_string_value(json_object_get(object, member));
    return text == NULL || (found != NULL && strcmp(found, text) == 0);
}

/* NULL matches anything. */
static bool matches(const json_t *event, const char *phase, const char *name, const char *key) {
    return has_text(event, "ph", phase) && has_text(event, "name", name) &&
           has_text(json_object_get(event, "args"), "key", key);
}

static size_t count_events(const char *phase, const char *name, const char *key) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        count += matches(json_array_get(events, i), phase, name, key);
    }
    return count;
}

static const json_t *last_event(const char *phase, const char *name, const char *key) {
    for (size_t i = json_array_size(events); i > 0; i--) {
        if (matches(json_array_get(events, i - 1), phase, name, key)) {
            return json_array_get(events, i - 1);
        }
    }
    ck_abort_msg("no event \"%s\" of \"%s\"", name, key != NULL ? key : "");
    return NULL;
}

static double number_of(const json_t *object, const char *member) {
    ck_assert_msg(json_is_number(json_object_get(object, member)), "no number \"%s\"", member);
    return json_number_value(json_object_get(object, member));
}

static double fact_of(const json_t *event, const char *name) {
    return number_of(json_object_get(event, "args"), name);
}

static long long start_of(const json_t *event) {
    return llround(number_of(event, "ts") * 1000);
}

static long long end_of(const json_t *event) {
    return start_of(event) + llround(number_of(event, "dur") * 1000);
}

static void assert_within(const json_t *inner, const json_t *outer) {
    ck_assert_int_ge(start_of(inner), start_of(outer));
    ck_assert_int_le(end_of(inner), end_of(outer));
}

/* A viewer shows a thread's slices as a stack, so two of them must be apart or nested. */
static void assert_slices_nest(void) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *a = json_array_get(events, i);
        for (size_t j = 0; j < json_array_size(events) && has_text(a, "ph", "X"); j++) {
            const json_t *b = json_array_get(events, j);
            if (has_text(b, "ph", "X") && number_of(a, "tid") == number_of(b, "tid") &&
                start_of(a) < start_of(b) && start_of(b) < end_of(a)) {
                assert_within(b, a);
            }
        }
    }
}

static void assert_spans_close(void) {
    ck_assert_uint_eq(count_events("b", NULL, NULL), count_events("e", NULL, NULL));
}

static void dawdle(const htch_hook_event *event) {
    (void)event;
    uv_sleep(2);
}

/* [I3] */
START_TEST(a_load_has_its_steps_on_their_threads) {
    start_trace();
    put_texture("ship.png");
    assert_ok(htch_asset_release(game.assets, load_asset("ship.png")));
    assert_status(htch_load(game.assets, "absent.png", NULL), HTCH_NOT_FOUND);
    stop_and_read();

    const json_t *load = last_event("b", "load", "ship.png");
    const json_t *read = last_event("X", "read", "ship.png");
    const json_t *decode = last_event("X", "decode", "ship.png");
    const json_t *finish = last_event("X", "finish", "ship.png");
    ck_assert_int_le(start_of(load), start_of(last_event("b", "wait", "ship.png")));
    ck_assert_int_le(start_of(last_event("e", "wait", NULL)), start_of(read));
    ck_assert_int_le(end_of(read), start_of(decode));
    ck_assert_int_le(end_of(decode), start_of(finish));
    assert_within(finish, last_event("X", "blocking load", "ship.png"));
    ck_assert(number_of(read, "tid") > 1 && number_of(decode, "tid") == number_of(read, "tid"));
    ck_assert(number_of(finish, "tid") == 1);
    ck_assert(fact_of(read, "load") == fact_of(load, "load"));
    ck_assert(has_text(json_object_get(load, "args"), "type", "texture"));
    ck_assert(has_text(json_object_get(last_event("b", "load", "absent.png"), "args"), "status",
                       "not_found"));
    ck_assert(fact_of(last_event("C", "memory", NULL), "assets") == fact_of(load, "bytes"));
    ck_assert(fact_of(load, "file_size") > 0);
    ck_assert_uint_ge(count_events("M", "thread_name", NULL), 2);
    assert_spans_close();
}
END_TEST

/* [I3] */
START_TEST(a_pool_is_followed_from_its_load_to_its_release) {
    start_trace();
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 3, 'memory_release_ttl': 2}");
    const htch_instance first = spawn(ship);
    update(1);
    close_pool(ship);
    despawn(first);
    update(1);
    update(1);
    stop_and_read();

    ck_assert_uint_eq(count_events("b", "pool load", "ship.prefab"), 1);
    ck_assert_uint_eq(count_events("b", "pool prewarm", "ship.prefab"), 1);
    ck_assert_uint_eq(count_events("i", "pool loaded", "ship.prefab"), 1);
    ck_assert(fact_of(last_event("i", "pool usage", NULL), "was_opened") == 1);
    const json_t *settings = last_event("i", "pool settings", "ship.prefab");
    ck_assert(fact_of(settings, "prewarm") == 3 && fact_of(settings, "memory_release_ttl") == 2);
    ck_assert_ptr_null(json_object_get(json_object_get(settings, "args"), "max"));
    const json_t *release = last_event("i", "pool release", "ship.prefab");
    ck_assert(fact_of(release, "time") == 3 && fact_of(release, "unused_for") == 2);
    ck_assert_uint_eq(count_events("C", "ship.prefab", NULL), 4);
    ck_assert(fact_of(last_event("C", "ship.prefab", NULL), "idle") == 0);
    ck_assert_uint_eq(count_events("X", "update", NULL), 3);
    ck_assert(fact_of(last_event("X", "update", NULL), "destroyed") == 3);
    assert_spans_close();
    assert_slices_nest();
}
END_TEST

/* [I3] */
START_TEST(an_update_has_its_parts_and_counts_but_no_spawns) {
    const htch_pool spark = open_prefab("spark", "");
    start_trace();
    for (int i = 0; i < 5000; i++) {
        despawn(spawn(spark));
    }
    spawn_with(spark, (htch_spawn_desc){.auto_despawn = 1});
    game.on_despawn = dawdle;
    update(1);
    stop_and_read();

    ck_assert_uint_lt(json_array_size(events), 30);
    const json_t *update = last_event("X", "update", NULL);
    const json_t *timers = last_event("X", "timers", NULL);
    assert_within(timers, update);
    ck_assert(number_of(timers, "dur") >= 1000);
    ck_assert(fact_of(update, "spawned") == 5001 && fact_of(update, "despawned") == 5001);
    ck_assert(fact_of(update, "created") == 1);
}
END_TEST

/* [I3] [W1] */
START_TEST(a_release_between_polls_has_the_time_of_its_call) {
    const htch_pool ship = open_prefab("ship", "");
    start_trace();
    assert_ok(htch_world_poll(game.world));
    close_pool(ship);
    game.now += 20;
    htch_release_unused(game.world);
    stop_and_read();
    ck_assert(fact_of(last_event("i", "pool release", NULL), "unused_for") == 20);
}
END_TEST

/* [I3] The peak is the trace's own, whatever came before it and whatever the game resets. */
START_TEST(usage_counts_from_the_start_of_the_trace) {
    const htch_pool ship = open_prefab("ship", "'pool': {'max': 12}, 'children': {'gun': {}}");
    assert_ok(htch_spawn_many(game.world, ship, NULL, 9, NULL, NULL));
    htch_despawn_all(game.world);
    assert_ok(htch_pool_clear(game.world, ship));
    start_trace();
    assert_ok(htch_spawn_many(game.world, ship, NULL, 4, NULL, NULL));
    assert_status(htch_spawn_many(game.world, ship, NULL, 9, NULL, NULL), HTCH_FULL);
    htch_despawn_all(game.world);
    assert_ok(htch_world_reset_counters(game.world));
    stop_and_read();

    const json_t *usage = last_event("i", "pool usage", "ship.prefab");
    ck_assert(fact_of(usage, "peak") == 4 && fact_of(usage, "created_late") == 4);
    ck_assert(fact_of(usage, "children_created_late") == 4);
    ck_assert(fact_of(usage, "refused") > 0);
    ck_assert_uint_eq(count_events(NULL, NULL, "ship.prefab#gun"), 0);
}
END_TEST

/* [I3] */
START_TEST(worlds_come_and_go_and_shutdown_ends_the_trace) {
    const htch_pool ship = open_prefab("ship", "");
    start_trace();
    spawn(ship);
    htch_world *menu = add_world(NULL);
    assert_ok(htch_spawn(menu, htch_pool_of(menu, "ship.prefab"), NULL, NULL));
    assert_ok(htch_update(menu, 0));
    assert_ok(htch_world_destroy(menu));
    assert_ok(htch_spawn_async(game.world, define_prefab("late", ""), NULL, NULL));
    assert_ok(htch_assets_update(game.assets));
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
    read_trace();

    ck_assert_uint_eq(count_events("M", "process_name", NULL), 3);
    ck_assert_uint_eq(count_events("i", "pool usage", "ship.prefab"), 2);
    ck_assert(fact_of(last_event("i", "pool usage", "late.prefab"), "waited") == 1);
    ck_assert_uint_eq(count_events("X", "update", NULL), 2);
    ck_assert(fact_of(last_event("C", "memory", NULL), "assets") == 0);
    assert_spans_close();
}
END_TEST

/* [I3] */
START_TEST(marks_and_keys_stay_text) {
    static const char label[] = "\"}],\\ </script>\n\x1b[2J \xc3\xa9";
    char *longest = calloc(1, HTCH_MARK_MAX + 2);
    memset(longest, '\x01', HTCH_MARK_MAX + 1);
    assert_ok(htch_trace_mark(game.assets, "before the trace"));
    start_trace();
    assert_ok(htch_trace_mark(game.assets, label));
    assert_ok(htch_trace_mark(game.assets, "\xff"));
    assert_ok(htch_trace_mark(game.assets, ""));
    assert_status(htch_trace_mark(game.assets, longest), HTCH_TOO_LARGE);
    assert_ok(htch_trace_mark(game.assets, longest + 1));
    assert_ok(htch_put(game.assets, "a \"b\".bin", "x", 1));
    assert_ok(htch_load(game.assets, "a \"b\".bin", NULL));
    stop_and_read();

    ck_assert_uint_eq(count_events("i", NULL, NULL), 4);
    ck_assert_uint_eq(count_events("i", label, NULL), 1);
    ck_assert_uint_eq(count_events("i", "\xef\xbf\xbd", NULL), 1);
    ck_assert_uint_eq(count_events("i", longest + 1, NULL), 1);
    ck_assert_uint_eq(count_events("X", "read", "a \"b\".bin"), 1);
    free(longest);
}
END_TEST

/* [I3] This is the file that a crash would leave. */
START_TEST(a_running_trace_is_whole_json_on_the_disk) {
    start_trace();
    assert_ok(htch_trace_mark(game.assets, "last words"));
    for (int polls = 0; polls < MOST_POLLS && count_events("i", "last words", NULL) == 0; polls++) {
        uv_sleep(5);
        json_decref(events);
        char *text = read_whole_file(scratch_path(TRACE), NULL);
        events = json_loads(text, 0, NULL);
        free(text);
    }
    ck_assert_uint_eq(count_events("i", "last words", NULL), 1);
    ck_assert_uint_eq(count_events("M", "hatchery_trace_end", NULL), 0);
    stop_and_read();
    ck_assert_uint_eq(count_events("M", "hatchery_trace_end", NULL), 1);
}
END_TEST

static void mark_many(size_t count) {
    char label[1001] = {0};
    memset(label, 'm', sizeof label - 1);
    for (size_t i = 0; i < count; i++) {
        ck_assert(htch_trace_mark(game.assets, label) == HTCH_OK);
    }
}

static size_t count_marks_kept_and_dropped(void) {
    size_t count = count_events("i", NULL, NULL);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        count += has_text(event, "name", "dropped") ? (size_t)fact_of(event, "events") - 1 : 0;
    }
    return count;
}

/* [I3] */
START_TEST(recording_allocates_nothing) {
    static test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 1}");
    start_trace();
    const size_t calls = heap.calls;
    mark_many(6000);
    spawn(ship);
    update(0);
    ck_assert_uint_eq(heap.calls, calls);
    stop_and_read();
    ck_assert_uint_eq(count_marks_kept_and_dropped() - count_events("i", "pool usage", NULL) -
                          count_events("i", "pool settings", NULL),
                      6000);
}
END_TEST

static atomic_bool reads_slowly;

static void copy_pipe_to_trace(void *pipe) {
    FILE *copy = fopen(scratch_path(TRACE), "wb");
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, pipe)) > 0;) {
        (void)fwrite(bytes, 1, size, copy);
        if (reads_slowly) {
            uv_sleep(5);
        }
    }
    (void)fclose(copy);
}

static void open_pipe(void *pipe) {
    *(FILE **)pipe = fopen(scratch_path("stalled"), "rb");
}

/* Gives the end to read, or NULL where there are no pipes. */
static FILE *start_trace_into_pipe(void) {
    if (!scratch_pipe("stalled")) {
        return NULL;
    }
    const char *path = scratch_path("stalled");
    FILE *pipe = NULL;
    uv_thread_t reader;
    ck_assert_int_eq(uv_thread_create(&reader, open_pipe, (void *)&pipe), 0);
    assert_ok(htch_trace_start(game.assets, path));
    ck_assert_int_eq(uv_thread_join(&reader), 0);
    return pipe;
}

/* [I3] A pipe that nobody reads stands for the disk. */
START_TEST(a_stalled_disk_costs_events_and_not_frames) {
    const htch_pool ship = open_prefab("ship", "");
    FILE *pipe = start_trace_into_pipe();
    if (pipe == NULL) {
        return;
    }
    mark_many(8000);
    for (int i = 0; i < 100; i++) {
        spawn(ship);
        update(0);
    }

    uv_thread_t reader;
    ck_assert_int_eq(uv_thread_create(&reader, copy_pipe_to_trace, pipe), 0);
    assert_ok(htch_trace_stop(game.assets));
    ck_assert_int_eq(uv_thread_join(&reader), 0);
    (void)fclose(pipe);
    read_trace();
    ck_assert(fact_of(last_event("i", "dropped", NULL), "events") > 3000);
}
END_TEST

/* [I3] A disk that never stops, but cannot keep up, must not set the game's pace either. */
START_TEST(a_slow_disk_costs_events_and_not_frames) {
    FILE *pipe = start_trace_into_pipe();
    if (pipe == NULL) {
        return;
    }
    uv_thread_t reader;
    reads_slowly = true;
    ck_assert_int_eq(uv_thread_create(&reader, copy_pipe_to_trace, pipe), 0);
    mark_many(8000);
    reads_slowly = false;
    assert_ok(htch_trace_stop(game.assets));
    ck_assert_int_eq(uv_thread_join(&reader), 0);
    (void)fclose(pipe);
    read_trace();
    ck_assert_uint_gt(count_events("i", "dropped", NULL), 0);
    ck_assert_uint_eq(count_marks_kept_and_dropped(), 8000);
}
END_TEST

/* [I3] [G5] The write raises a signal, which by default ends the process. */
START_TEST(a_closed_pipe_ends_the_trace_and_not_the_game) {
    FILE *pipe = start_trace_into_pipe();
    if (pipe != NULL) {
        (void)fclose(pipe);
        assert_status(htch_trace_stop(game.assets), HTCH_IO_ERROR);
    }
}
END_TEST

/* [I3] [G5] So does a write past the limit on file size, after one that is cut short. */
START_TEST(a_file_that_can_grow_no_more_is_left_whole) {
#ifdef _WIN32
    skip_for_lack_of("a limit on file size");
#else
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){500000, before.rlim_max}), 0);
    start_trace();
    mark_many(1000);
    assert_status(htch_trace_stop(game.assets), HTCH_IO_ERROR);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_mentions(htch_last_error(), "too large");
    read_trace();
    ck_assert_uint_gt(count_events("i", NULL, NULL), 300);
#endif
}
END_TEST

/* [I3] */
START_TEST(a_failed_write_is_logged_and_ends_the_trace) {
    if (htch__file_examine("/dev/full", &(file_facts){0}) != 0 || windows_lacks("/dev/full")) {
        skip_for_lack_of("a device that is always full");
        return;
    }
    assert_ok(htch_trace_start(game.assets, "/dev/full"));
    for (int polls = 0; polls < MOST_POLLS && game.log[0] == '\0'; polls++) {
        uv_sleep(1);
        update(0);
    }
    assert_mentions(game.log, "/dev/full: the trace has ended early: cannot write: no space");
    assert_ok(htch_trace_mark(game.assets, "nobody hears this"));
    assert_status(htch_trace_stop(game.assets), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "no space");
    assert_status(htch_trace_stop(game.assets), HTCH_INVALID);

    assert_ok(htch_trace_start(game.assets, "/dev/full"));
    assert_status(htch_trace_stop(game.assets), HTCH_IO_ERROR);
    start_trace();
    stop_and_read();
}
END_TEST

static void restart_trace(const htch_hook_event *event) {
    (void)event;
    assert_ok(htch_trace_stop(game.assets));
    start_trace();
}

static bool trace_from_create(const htch_hook_event *event) {
    (void)event;
    assert_status(htch_trace_stop(game.assets), HTCH_INVALID);
    return htch_trace_mark(game.assets, "create") == HTCH_OK;
}

/* [I3] [G3] */
START_TEST(a_callback_can_start_and_stop_while_workers_load) {
    const htch_pool ship = define_prefab("ship", "");
    game.on_spawn = restart_trace;
    game.on_create = trace_from_create;
    start_trace();
    for (int i = 0; i < 20; i++) {
        char key[16];
        (void)snprintf(key, sizeof key, "%d.png", i);
        put_texture(key);
        assert_ok(htch_load_async(game.assets, key, NULL, NULL));
        assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
        update(0);
    }
    wait_for_requests();
    stop_and_read();
    ck_assert_uint_eq(stats_of(ship).live, 20);
    assert_spans_close();
    assert_slices_nest();
}
END_TEST

START_TEST(misuse_is_named) {
    assert_status(htch_trace_start(NULL, "a"), HTCH_INVALID);
    assert_status(htch_trace_mark(NULL, "a"), HTCH_INVALID);
    assert_status(htch_trace_stop(NULL), HTCH_INVALID);
    assert_status(htch_trace_start(game.assets, NULL), HTCH_INVALID);
    assert_status(htch_trace_mark(game.assets, NULL), HTCH_INVALID);
    assert_status(htch_trace_stop(game.assets), HTCH_INVALID);
    assert_status(htch_trace_start(game.assets, scratch_path("")), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "cannot create it");
    start_trace();
    assert_status(htch_trace_start(game.assets, scratch_path("second")), HTCH_INVALID);
    assert_mentions(htch_last_error(), TRACE " is running");
    ck_assert_uint_eq(count_files(""), 1);
}
END_TEST

/* [G5] */
START_TEST(a_lack_of_memory_leaves_a_whole_trace_or_none) {
    static test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 1}");
    size_t failures = 0;
    for (htch_status status = HTCH_NO_MEMORY; status != HTCH_OK; failures++) {
        test_allocator_fail(&heap, failures, 1);
        status = htch_trace_start(game.assets, scratch_path(TRACE));
        (void)assert_ok_or_no_memory(status);
    }
    ck_assert_uint_gt(failures, 5);

    test_allocator_fail(&heap, 0, 0);
    for (int i = 0; i < 10; i++) {
        (void)define_prefab((char[]){(char)('a' + i), '\0'}, "");
    }
    test_allocator_fail(&heap, 0, SIZE_MAX);
    spawn(ship);
    update(0);
    stop_and_read();
    ck_assert(fact_of(last_event("C", "ship.prefab", NULL), "live") == 1);
    test_allocator_fail(&heap, 0, 0);
    stop_game();
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, NULL, free_events);
    tcase_add_test(tests, a_load_has_its_steps_on_their_threads);
    tcase_add_test(tests, a_pool_is_followed_from_its_load_to_its_release);
    tcase_add_test(tests, an_update_has_its_parts_and_counts_but_no_spawns);
    tcase_add_test(tests, a_release_between_polls_has_the_time_of_its_call);
    tcase_add_test(tests, usage_counts_from_the_start_of_the_trace);
    tcase_add_test(tests, worlds_come_and_go_and_shutdown_ends_the_trace);
    tcase_add_test(tests, marks_and_keys_stay_text);
    tcase_add_test(tests, a_running_trace_is_whole_json_on_the_disk);
    tcase_add_test(tests, recording_allocates_nothing);
    tcase_add_test(tests, a_stalled_disk_costs_events_and_not_frames);
    tcase_add_test(tests, a_slow_disk_costs_events_and_not_frames);
    tcase_add_test(tests, a_closed_pipe_ends_the_trace_and_not_the_game);
    tcase_add_test(tests, a_file_that_can_grow_no_more_is_left_whole);
    tcase_add_test(tests, a_failed_write_is_logged_and_ends_the_trace);
    tcase_add_test(tests, a_callback_can_start_and_stop_while_workers_load);
    tcase_add_test(tests, misuse_is_named);
    tcase_add_test(tests, a_lack_of_memory_leaves_a_whole_trace_or_none);
}
