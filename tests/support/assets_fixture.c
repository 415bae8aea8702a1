#include "support/assets_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "support/scratch.h"
#include "support/text.h"

#define TGA_HEADER_SIZE 18

assets_fixture fixture;

static atomic_bool is_blocking;
static size_t blockers;
static uv_mutex_t order_lock;
static char decode_order[1024];

static void tell_test(const char *what) {
    if (fixture.on_event != NULL) {
        fixture.on_event(what);
    }
}

static void note_event(const char *what, const char *key) {
    append_separated(fixture.trace, sizeof fixture.trace, " ", what);
    if (key != NULL) {
        append_separated(fixture.trace, sizeof fixture.trace, ":", key);
    }
    tell_test(what);
}

/* --- Notes --- */

static bool obey(htch_decode *job, const char *word) {
    if (strncmp(word, "needs:", 6) == 0) {
        return htch_decode_depend(job, word + 6) == HTCH_OK;
    }
    if (strncmp(word, "size:", 5) == 0) {
        job->data_size = strtoul(word + 5, NULL, 10);
    }
    while (strcmp(word, "block") == 0 && atomic_load(&is_blocking)) {
        uv_sleep(1);
    }
    return strcmp(word, "bad") != 0 || htch_fail("a bad note");
}

static bool decode_note(htch_decode *job, void *user) {
    (void)user;
    if (strncmp(job->key, "blocker", 7) != 0) {
        uv_mutex_lock(&order_lock);
        append_separated(decode_order, sizeof decode_order, " ", job->key);
        uv_mutex_unlock(&order_lock);
    }
    atomic_fetch_add(&fixture.decodes, 1);
    tell_test("decode");
    char word[128];
    int length = 0;
    for (const char *rest = job->bytes; sscanf(rest, "%127s%n", word, &length) == 1;
         rest += length) {
        if (!obey(job, word)) {
            return false;
        }
    }
    job->data = strdup(job->bytes);
    atomic_fetch_add(&fixture.decoded, 1);
    return true;
}

static bool load_note(const htch_type_event *event, void *user) {
    (void)user;
    if (strstr(event->data, "refuse") != NULL) {
        return htch_fail("a refused note");
    }
    fixture.loads++;
    note_event("load", event->key);
    return true;
}

static void unload_note(const htch_type_event *event, void *user) {
    (void)user;
    for (size_t i = 0; i < event->dependency_count; i++) {
        if (htch_asset_key(event->assets, event->dependencies[i]) == NULL) {
            ck_abort_msg("%s outlived a dependency", event->key);
        }
    }
    fixture.unloads++;
    note_event("unload", event->key);
}

static void free_note(void *data, void *user) {
    (void)user;
    fixture.frees++;
    tell_test("free");
    free(data);
}

/* --- The manager's callbacks --- */

/* The "GPU texture" is memory, so that a sanitizer sees one that is lost or unloaded twice. */
static bool load_texture(htch_texture *texture, const char *key, void *user) {
    (void)user;
    if (strstr(key, "refuse") != NULL) {
        return htch_fail("no video memory");
    }
    uint8_t *shade = malloc(1);
    ck_assert_ptr_nonnull(shade);
    *shade = texture->pixels != NULL ? texture->pixels[0] : 0;
    texture->user = shade;
    fixture.loads++;
    note_event("load", key);
    return true;
}

static void unload_texture(htch_texture *texture, const char *key, void *user) {
    (void)user;
    free(texture->user);
    fixture.unloads++;
    note_event("unload", key);
}

static void on_reload(htch_asset asset, const char *key, void *user) {
    (void)user;
    ck_assert_str_eq(htch_asset_key(fixture.assets, asset), key);
    fixture.reloads++;
    note_event("reload", key);
}

static void on_sweep(void *user) {
    (void)user;
    note_event("sweep", NULL);
}

static void on_dispose(void *user) {
    (void)user;
    note_event("dispose", NULL);
}

static void on_log(htch_log_level level, const char *message, void *user) {
    (void)user;
    fixture.logs++;
    append_separated(fixture.log, sizeof fixture.log, "\n",
                     level == HTCH_LOG_ERROR ? "error" : "warning");
    append_separated(fixture.log, sizeof fixture.log, ": ", message);
    tell_test("log");
}

static double read_clock(void *user) {
    (void)user;
    tell_test("clock");
    fixture.now += fixture.tick;
    return fixture.now;
}

/* --- Starting and stopping --- */

static void init_lock(void) {
    ck_assert_int_eq(uv_mutex_init(&order_lock), 0);
}

void use_assets_fixture(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, fixture_stop);
}

void fixture_reset(void) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, init_lock);
    fixture_stop();
    fixture = (assets_fixture){0};
    test_allocator_init(&fixture.heap);
    atomic_store(&is_blocking, true);
    decode_order[0] = '\0';
}

htch_status fixture_create(htch_assets_desc desc) {
    static const char *const extensions[] = {".note", NULL};
    const htch_type_desc note = {"note",      extensions, decode_note, load_note,
                                 unload_note, free_note,  NULL};
    desc.on_texture_load = load_texture;
    desc.on_texture_unload = unload_texture;
    desc.on_reload = on_reload;
    desc.on_sweep = on_sweep;
    desc.on_dispose = on_dispose;
    desc.log = on_log;
    desc.clock = read_clock;
    desc.allocator = &fixture.heap.allocator;
    const htch_status status = htch_assets_create(&desc, &fixture.assets);
    return status == HTCH_OK ? htch_type_register(fixture.assets, &note) : status;
}

void fixture_start(htch_assets_desc desc) {
    fixture_reset();
    assert_ok(fixture_create(desc));
}

void fixture_stop(void) {
    fixture_unblock();
    if (fixture.assets != NULL) {
        assert_ok(htch_assets_destroy(fixture.assets));
        fixture.assets = NULL;
    }
    ck_assert_uint_eq(fixture.loads, fixture.unloads);
    ck_assert_uint_eq(atomic_load(&fixture.decoded), fixture.frees);
    ck_assert_uint_eq(atomic_load(&fixture.heap.blocks), 0);
}

/* --- Files --- */

void fixture_put(const char *key, const char *text) {
    char *json = strdup(text);
    ck_assert_ptr_nonnull(json);
    make_quotes_double(json);
    assert_ok(htch_put(fixture.assets, key, json, strlen(json)));
    free(json);
}

/* A TGA, whatever its key says. */
static uint8_t *make_image(int width, int height, uint8_t shade, size_t *size) {
    *size = TGA_HEADER_SIZE + (size_t)width * (size_t)height * 4;
    uint8_t *file = malloc(*size);
    ck_assert_ptr_nonnull(file);
    const uint8_t header[TGA_HEADER_SIZE] = {
        [2] = 2,
        [12] = (uint8_t)width,
        [13] = (uint8_t)(width / 256),
        [14] = (uint8_t)height,
        [15] = (uint8_t)(height / 256),
        [16] = 32,
        [17] = 0x28,
    };
    memset(file, shade, *size);
    memcpy(file, header, sizeof header);
    return file;
}

void fixture_put_image(const char *key, int width, int height, uint8_t shade) {
    size_t size = 0;
    uint8_t *file = make_image(width, height, shade, &size);
    assert_ok(htch_put(fixture.assets, key, file, size));
    free(file);
}

void fixture_write_image(const char *name, int width, int height, uint8_t shade) {
    size_t size = 0;
    uint8_t *file = make_image(width, height, shade, &size);
    scratch_write(name, file, size);
    free(file);
}

/* --- Workers --- */

void fixture_block_worker(void) {
    char key[32];
    (void)snprintf(key, sizeof key, "blocker.%zu.note", blockers++);
    const size_t decodes = atomic_load(&fixture.decodes);
    atomic_store(&is_blocking, true);
    fixture_put(key, "block");
    assert_ok(htch_load_async(fixture.assets, key, NULL, NULL));
    fixture_await_decodes(decodes + 1);
}

void fixture_unblock(void) {
    atomic_store(&is_blocking, false);
}

static htch_status hold_one_key(const char *key, void *held) {
    return strcmp(key, held) == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

void fixture_hold_read(const char *key) {
    static char held[64];
    (void)snprintf(held, sizeof held, "%s", key != NULL ? key : "");
    assert_ok(htch_assets_on_read(fixture.assets, key != NULL ? hold_one_key : NULL, held));
}

void fixture_await_decodes(size_t count) {
    while (atomic_load(&fixture.decodes) < count) {
        uv_sleep(1);
    }
}

const char *fixture_decode_order(void) {
    static char copy[sizeof decode_order];
    uv_mutex_lock(&order_lock);
    memcpy(copy, decode_order, sizeof copy);
    uv_mutex_unlock(&order_lock);
    return copy;
}

/* --- Loads --- */

void fixture_record(const htch_load_event *event, void *user) {
    load_result *result = user;
    ck_assert((event->error == NULL) == (event->status == HTCH_OK));
    ck_assert((event->asset.id != 0) == (event->status == HTCH_OK));
    result->calls++;
    result->status = event->status;
    result->asset = event->asset;
    (void)snprintf(result->error, sizeof result->error, "%s",
                   event->error != NULL ? event->error : "");
    char word[128];
    (void)snprintf(word, sizeof word, "%s(%s)", event->key, htch_status_name(event->status));
    note_event("done", word);
}

htch_request fixture_request(const char *key, int priority, load_result *result) {
    *result = (load_result){0};
    const htch_load_desc desc = {
        .on_complete = fixture_record, .user = result, .priority = priority};
    htch_request request;
    assert_ok(htch_load_async(fixture.assets, key, &desc, &request));
    ck_assert_uint_eq(result->calls, 0);
    return request;
}

htch_asset fixture_load(const char *key) {
    htch_asset asset;
    assert_ok(htch_load(fixture.assets, key, &asset));
    return asset;
}

htch_asset fixture_cache(const char *key) {
    const htch_asset asset = fixture_load(key);
    assert_ok(htch_asset_release(fixture.assets, asset));
    return asset;
}

void fixture_wait(void) {
    assert_ok(htch_assets_wait(fixture.assets, HTCH_FOREVER));
}

void fixture_update_until(const size_t *count, size_t goal) {
    for (assert_ok(htch_assets_update(fixture.assets)); *count < goal;
         assert_ok(htch_assets_update(fixture.assets))) {
        uv_sleep(1);
    }
}

const char *fixture_text(htch_asset asset) {
    const char *text = htch_asset_data(fixture.assets, asset);
    if (text == NULL) {
        text = htch_asset_bytes(fixture.assets, asset, NULL);
    }
    return text != NULL ? text : "(none)";
}

htch_assets_stats fixture_stats(void) {
    return htch_assets_get_stats(fixture.assets);
}

void fixture_forget(void) {
    fixture.trace[0] = '\0';
}

void assert_completed(const load_result *result, htch_status status) {
    ck_assert_uint_eq(result->calls, 1);
    ck_assert_msg(result->status == status, "completed as %s, not %s (%s)",
                  htch_status_name(result->status), htch_status_name(status), result->error);
}

void check_traced(const char *expected, const char *file, int line) {
    ck_assert_msg(strcmp(fixture.trace, expected) == 0, "%s:%d: traced \"%s\", not \"%s\"", file,
                  line, fixture.trace, expected);
    fixture_forget();
}
