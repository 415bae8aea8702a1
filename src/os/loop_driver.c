#include "os/loop_driver.h"

#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/allocator.h"

#define LONGEST_TIMER 86400.0
/* How soon to look again when the loop is run from a callback in which no poll may start. */
#define RETRY_SECONDS 0.01
/* libuv 1.x sets this flag once a handle's close callback is due, and has no function to read it.
 */
#define HANDLE_HAS_CLOSED 0x2U

struct loop_driver {
    uv_async_t signal; /* it alone keeps the loop alive */
    uv_timer_t timer;
    uv_prepare_t before_sleep; /* It runs while a client keeps the loop alive. */
    loop_client *base;         /* NULL once destroyed */
    bool (*may_poll)(loop_client *base);
    list_node clients;
    size_t pauses;
    size_t users; /* of this memory: the owner, a turn, and each handle that is closing */
    uv_close_cb host_on_close;
};

/* The handles outlive the manager by a turn of the loop, and the game's allocator may not. */
static void release(loop_driver *driver) {
    if (--driver->users == 0) {
        htch__free(htch__default_allocator(), driver, sizeof *driver);
    }
}

static loop_client *client_at(const list_node *node) {
    return CONTAINER_OF(node, loop_client, link);
}

/* A host that shuts down may close every handle of its loop with uv_walk, and ours with them. */
static bool is_usable(const loop_driver *driver) {
    return driver != NULL && !uv_is_closing((const uv_handle_t *)&driver->signal);
}

void htch__driver_signal(loop_driver *driver) {
    if (is_usable(driver)) {
        (void)uv_async_send(&driver->signal);
    }
}

/* A despawn may stop a client's last timer, and is too quick a call to be asked to tell us. */
static void on_before_sleep(uv_prepare_t *handle) {
    htch__driver_refresh(CONTAINER_OF(handle, loop_driver, before_sleep));
}

void htch__driver_refresh(loop_driver *driver) {
    if (!is_usable(driver) || driver->pauses > 0) {
        return;
    }
    bool is_needed = false;
    for (list_node *node = driver->clients.next; !is_needed && node != &driver->clients;
         node = node->next) {
        is_needed = client_at(node)->keeps_alive(client_at(node));
    }
    if (is_needed && !uv_is_closing((uv_handle_t *)&driver->before_sleep)) {
        (void)uv_prepare_start(&driver->before_sleep, on_before_sleep);
    } else {
        (void)uv_prepare_stop(&driver->before_sleep);
    }
    if (is_needed || driver->base->keeps_alive(driver->base)) {
        uv_ref((uv_handle_t *)&driver->signal);
    } else {
        uv_unref((uv_handle_t *)&driver->signal);
    }
}

static void on_timer(uv_timer_t *timer);

/* Work that is due now goes through the async handle, so that it comes after the loop's I/O. */
static void set_next_turn(loop_driver *driver, double seconds) {
    if (uv_is_closing((uv_handle_t *)&driver->timer)) {
        return;
    }
    if (seconds <= 0 || isinf(seconds)) {
        (void)uv_timer_stop(&driver->timer);
    } else {
        uv_update_time(driver->timer.loop);
        const double milliseconds = ceil(fmin(seconds, LONGEST_TIMER) * 1e3);
        (void)uv_timer_start(&driver->timer, on_timer, (uint64_t)milliseconds, 0);
    }
    if (seconds <= 0) {
        htch__driver_signal(driver);
    }
}

void htch__driver_pause(loop_driver *driver) {
    if (driver != NULL) {
        driver->pauses++;
    }
    /* If a callback runs the loop again, that run must be able to end without us. */
    if (is_usable(driver)) {
        uv_unref((uv_handle_t *)&driver->signal);
    }
}

void htch__driver_resume(loop_driver *driver) {
    if (driver == NULL || --driver->pauses > 0 || !is_usable(driver)) {
        return;
    }
    double soonest = driver->base->next_due(driver->base);
    for (list_node *node = driver->clients.next; node != &driver->clients; node = node->next) {
        soonest = fmin(soonest, client_at(node)->next_due(client_at(node)));
    }
    set_next_turn(driver, soonest);
    htch__driver_refresh(driver);
}

static bool poll_if_due(loop_client *client) {
    const bool is_due = client->next_due(client) <= 0;
    if (is_due) {
        client->poll(client);
    }
    return is_due;
}

/* The clients wait in a list of their own, from which a poll may remove any. */
static void poll_clients(loop_driver *driver) {
    list_node waiting;
    htch__list_init(&waiting);
    htch__list_splice(&waiting, &driver->clients);
    bool has_polled = false;
    for (list_node *node; (node = htch__list_pop(&waiting)) != NULL;) {
        if (driver->base != NULL) {
            htch__list_push(&driver->clients, node);
            has_polled = poll_if_due(client_at(node)) || has_polled;
        }
    }
    if (!has_polled && driver->base != NULL) {
        (void)poll_if_due(driver->base);
    }
}

static void take_turn(loop_driver *driver) {
    if (driver->pauses > 0) {
        return;
    }
    if (!driver->may_poll(driver->base)) {
        set_next_turn(driver, RETRY_SECONDS);
    } else {
        driver->users++;
        htch__driver_pause(driver);
        poll_clients(driver);
        htch__driver_resume(driver);
        release(driver);
    }
}

static void on_timer(uv_timer_t *timer) {
    take_turn(CONTAINER_OF(timer, loop_driver, timer));
}

static void on_signal(uv_async_t *signal) {
    take_turn(CONTAINER_OF(signal, loop_driver, signal));
}

htch_status htch__driver_create(uv_loop_t *loop, loop_client *base,
                                bool (*may_poll)(loop_client *base), loop_driver **out) {
    loop_driver *driver = htch__calloc(htch__default_allocator(), 1, sizeof *driver);
    if (driver == NULL) {
        return HTCH_NO_MEMORY;
    }
    driver->users = 1;
    const int error = uv_async_init(loop, &driver->signal, on_signal);
    if (error != 0) {
        release(driver);
        return FAILURE(HTCH_IO_ERROR, "the host's loop cannot be used: %s", uv_strerror(error));
    }
    (void)uv_timer_init(loop, &driver->timer);
    (void)uv_prepare_init(loop, &driver->before_sleep);
    uv_unref((uv_handle_t *)&driver->before_sleep);
    uv_unref((uv_handle_t *)&driver->signal);
    uv_unref((uv_handle_t *)&driver->timer);
    driver->base = base;
    driver->may_poll = may_poll;
    htch__list_init(&driver->clients);
    *out = driver;
    return HTCH_OK;
}

static loop_driver *driver_of(uv_handle_t *handle) {
    switch (handle->type) {
    case UV_TIMER:
        return CONTAINER_OF(handle, loop_driver, timer);
    case UV_PREPARE:
        return CONTAINER_OF(handle, loop_driver, before_sleep);
    default:
        return CONTAINER_OF(handle, loop_driver, signal);
    }
}

static void on_closed(uv_handle_t *handle) {
    loop_driver *driver = driver_of(handle);
    if (driver->host_on_close != NULL) {
        driver->host_on_close(handle);
    }
    release(driver);
}

/* If the host is closing the handle, its callback still runs, and ours after it. */
static void close_handle(loop_driver *driver, uv_handle_t *handle) {
    if ((handle->flags & HANDLE_HAS_CLOSED) != 0) {
        return;
    }
    driver->users++;
    if (uv_is_closing(handle)) {
        driver->host_on_close = handle->close_cb;
        handle->close_cb = on_closed;
    } else {
        uv_close(handle, on_closed);
    }
}

void htch__driver_destroy(loop_driver *driver) {
    if (driver == NULL) {
        return;
    }
    while (htch__list_pop(&driver->clients) != NULL) {
    }
    driver->base = NULL;
    close_handle(driver, (uv_handle_t *)&driver->signal);
    close_handle(driver, (uv_handle_t *)&driver->timer);
    close_handle(driver, (uv_handle_t *)&driver->before_sleep);
    release(driver);
}

void htch__driver_add(loop_driver *driver, loop_client *client) {
    if (driver != NULL) {
        htch__list_push(&driver->clients, &client->link);
        htch__driver_refresh(driver);
        htch__driver_signal(driver);
    }
}

void htch__driver_remove(loop_driver *driver, loop_client *client) {
    htch__list_remove(&client->link);
    htch__driver_refresh(driver);
}
