#include "net/client_loads.h"

#include "files/file_system.h"

static void end_lease(client_key *key) {
    if (key->lease != NULL) {
        htch__replicator_end_lease(key->lease);
        key->lease = NULL;
    }
}

static void end_lease_if_unneeded(client_key *key) {
    if (!key->is_loading && key->waiting_spawns == 0) {
        end_lease(key);
    }
}

/* The next spawn to arrive tries again, but one line in the log serves for all that fail. */
static void note_failure(const htch_client *client, client_key *key, const char *error) {
    key->failed_until = client->checked;
    if (!key->has_logged_failure) {
        key->has_logged_failure = true;
        htch__assets_log(htch__replicator_assets(client->replicator), HTCH_LOG_ERROR,
                         "the server's spawns of %s are skipped until it loads: %s", key->text,
                         error);
    }
}

static void note_missing_file(const htch_client *client, client_key *key) {
    if (!key->has_logged_failure) {
        htch__files_explain_missing(htch__assets_files(htch__replicator_assets(client->replicator)),
                                    key->text);
    }
    note_failure(client, key, htch_last_error());
}

/* Leaves the key with no pool if the world has none for it and no mount has its file. */
static htch_status find_pool(const htch_client *client, client_key *key) {
    if (key->pool.id == 0) {
        key->pool = htch__replicator_find_pool(client->replicator, key->text);
    }
    if (key->pool.id != 0) {
        return HTCH_OK;
    }
    file_source *source;
    const htch_status status = htch__files_resolve(
        htch__assets_files(htch__replicator_assets(client->replicator)), key->text, &source);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND ? HTCH_OK : status;
    }
    htch__source_release(source);
    return htch__replicator_make_pool(client->replicator, key->text, &key->pool);
}

void htch__client_on_leased(void *user, size_t number, const htch_open_event *event) {
    htch_client *client = user;
    client_key *key = &client->keys[number];
    key->is_loading = false;
    htch__replicator_note_work(client->replicator);
    if (event->status == HTCH_OK) {
        key->has_logged_failure = false;
        end_lease_if_unneeded(key);
        return;
    }
    end_lease(key);
    if (event->status == HTCH_NO_MEMORY) {
        htch__error_set("%s", event->error);
        htch__client_stop_and_log(client, HTCH_NO_MEMORY);
    } else if (event->status != HTCH_CANCELLED && event->status != HTCH_SHUT_DOWN) {
        note_failure(client, key, event->error);
    }
}

static bool is_loaded(const htch_client *client, const client_key *key) {
    return key->pool.id != 0 && htch__replicator_blueprint(client->replicator, key->pool) != NULL;
}

static htch_status load_if_needed(htch_client *client, size_t number) {
    client_key *key = &client->keys[number];
    htch_status status = find_pool(client, key);
    if (key->pool.id == 0 || key->is_loading || is_loaded(client, key)) {
        return status;
    }
    end_lease(key);
    status = htch__replicator_lease(client->replicator, key->pool, number, &key->lease);
    key->is_loading = status == HTCH_OK;
    return status;
}

htch_status htch__client_expect_spawn(htch_client *client, size_t number) {
    client_key *key = &client->keys[number];
    const bool is_first = key->waiting_spawns++ == 0;
    /* One look for a missing file serves a whole run of spawns. */
    const htch_status status =
        is_first || key->pool.id != 0 ? load_if_needed(client, number) : HTCH_OK;
    if (key->is_loading && !is_loaded(client, key)) {
        htch__replicator_count_wait(client->replicator, key->pool);
    }
    return status;
}

void htch__client_settle_spawn(htch_client *client, size_t key) {
    client->keys[key].waiting_spawns--;
    end_lease_if_unneeded(&client->keys[key]);
}

htch_status htch__client_load(htch_client *client, size_t number, key_readiness *out) {
    client_key *key = &client->keys[number];
    *out = is_loaded(client, key) ? KEY_LOADED : KEY_FAILED;
    if (*out == KEY_LOADED || client->applied < key->failed_until) {
        return HTCH_OK;
    }
    /* A pool that was loaded when the spawn arrived may have been released since. */
    const htch_status status = load_if_needed(client, number);
    if (key->pool.id != 0) {
        *out = is_loaded(client, key) ? KEY_LOADED : KEY_LOADING;
    } else if (status == HTCH_OK) {
        note_missing_file(client, key);
    }
    return status;
}

void htch__client_drop_loads(htch_client *client) {
    for (size_t i = 0; i < client->key_count; i++) {
        end_lease(&client->keys[i]);
    }
}
