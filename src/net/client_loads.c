#include "net/client_loads.h"

#include "base/memory.h"
#include "files/file_system.h"

/* An open always completes, perhaps after its client is gone, so the completion frees this. */
typedef struct open_ticket {
    htch_client *client; /* NULL once it is destroyed */
    size_t key;
} open_ticket;

static void close_if_unneeded(const htch_client *client, client_key *key) {
    if (key->holds_open && key->waiting_spawns == 0) {
        key->holds_open = false;
        (void)htch_pool_close(htch__replicator_world(client->replicator), key->pool);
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

static void on_opened(const htch_open_event *event, void *user) {
    const open_ticket ticket = *(open_ticket *)user;
    htch__free(htch__replicator_world_allocator(event->world), user, sizeof ticket);
    if (ticket.client == NULL) {
        if (event->status == HTCH_OK) {
            (void)htch_pool_close(event->world, event->pool);
        }
        return;
    }
    client_key *key = &ticket.client->keys[ticket.key];
    key->ticket = NULL;
    htch__replicator_note_work(ticket.client->replicator);
    if (event->status == HTCH_OK) {
        key->holds_open = true;
        key->has_logged_failure = false;
        close_if_unneeded(ticket.client, key);
    } else if (event->status == HTCH_NO_MEMORY) {
        htch__error_set("%s", event->error);
        htch__client_stop_and_log(ticket.client, HTCH_NO_MEMORY);
    } else if (event->status != HTCH_CANCELLED && event->status != HTCH_SHUT_DOWN) {
        note_failure(ticket.client, key, event->error);
    }
}

static bool is_loaded(const htch_client *client, const client_key *key) {
    return key->pool.id != 0 && htch__replicator_blueprint(client->replicator, key->pool) != NULL;
}

static htch_status open_if_needed(htch_client *client, size_t number) {
    htch_world *world = htch__replicator_world(client->replicator);
    const htch_allocator *allocator = htch__replicator_world_allocator(world);
    client_key *key = &client->keys[number];
    htch_status status = find_pool(client, key);
    if (key->pool.id == 0 || key->ticket != NULL || is_loaded(client, key)) {
        return status;
    }
    open_ticket *ticket = htch__alloc(allocator, sizeof *ticket);
    if (ticket == NULL) {
        return HTCH_NO_MEMORY;
    }
    *ticket = (open_ticket){client, number};
    const htch_open_desc desc = {.on_complete = on_opened, .user = ticket};
    status = htch_pool_open(world, key->pool, &desc);
    if (status == HTCH_OK) {
        key->ticket = ticket;
    } else {
        htch__free(allocator, ticket, sizeof *ticket);
    }
    return status;
}

htch_status htch__client_expect_spawn(htch_client *client, size_t key) {
    const bool is_first = client->keys[key].waiting_spawns++ == 0;
    /* One look for a missing file serves a whole run of spawns. */
    return is_first || client->keys[key].pool.id != 0 ? open_if_needed(client, key) : HTCH_OK;
}

void htch__client_settle_spawn(htch_client *client, size_t key) {
    client->keys[key].waiting_spawns--;
    close_if_unneeded(client, &client->keys[key]);
}

htch_status htch__client_load(htch_client *client, size_t number, key_readiness *out) {
    client_key *key = &client->keys[number];
    *out = is_loaded(client, key) ? KEY_LOADED : KEY_FAILED;
    if (*out == KEY_LOADED || client->applied < key->failed_until) {
        return HTCH_OK;
    }
    /* A pool that was loaded when the spawn arrived may have been released since. */
    const htch_status status = open_if_needed(client, number);
    if (key->pool.id != 0) {
        *out = is_loaded(client, key) ? KEY_LOADED : KEY_LOADING;
    } else if (status == HTCH_OK) {
        note_missing_file(client, key);
    }
    return status;
}

void htch__client_drop_loads(htch_client *client) {
    for (size_t i = 0; i < client->key_count; i++) {
        client_key *key = &client->keys[i];
        if (key->ticket != NULL) {
            key->ticket->client = NULL;
        }
        key->waiting_spawns = 0;
        close_if_unneeded(client, key);
    }
}
