/* Has a host's libuv loop poll some clients whenever they have work. A timer and an async handle
 * wake it. All but htch__driver_signal is for the loop's thread. `driver` may be NULL throughout.
 */
#ifndef HTCH_OS_LOOP_DRIVER_H
#define HTCH_OS_LOOP_DRIVER_H

#include <hatchery/base.h>

#include "base/list.h"

typedef struct loop_driver loop_driver;
struct uv_loop_s;

typedef struct loop_client {
    list_node link;
    /* Seconds until a poll would have work: 0 for now, HTCH_FOREVER for none foreseen. */
    double (*next_due)(struct loop_client *self);
    /* Whether the loop must go on running for this client's sake. */
    bool (*keeps_alive)(struct loop_client *self);
    /* It may remove any client, or destroy the driver. */
    void (*poll)(struct loop_client *self);
} loop_client;

/* Every poll of another client includes the work of `base`, which is therefore polled only in a
 * turn with no other. `may_poll` says whether the library can be entered at all. */
htch_status htch__driver_create(struct uv_loop_s *loop, loop_client *base,
                                bool (*may_poll)(loop_client *base), loop_driver **out);
/* No other thread may be left to signal it. Its memory goes in the loop's next turn. */
void htch__driver_destroy(loop_driver *driver);

void htch__driver_add(loop_driver *driver, loop_client *client);
/* Does nothing to a client that was not added. */
void htch__driver_remove(loop_driver *driver, loop_client *client);

/* From any thread: a client may have work sooner than it said. */
void htch__driver_signal(loop_driver *driver);
/* Asks the clients anew whether the loop must stay alive. */
void htch__driver_refresh(loop_driver *driver);

/* Between these, a loop that is run polls nobody and is not kept alive. They nest, and the last
 * resume asks the clients anew when they are due. */
void htch__driver_pause(loop_driver *driver);
void htch__driver_resume(loop_driver *driver);

#endif
