/* The manager on a game's own loop: libuv's, which a driver polls from, or any other, which asks
 * when an update is due and is woken. These take the lock themselves. */
#ifndef HTCH_ASSETS_HOST_LOOP_H
#define HTCH_ASSETS_HOST_LOOP_H

#include <hatchery/base.h>

/* Starts the driver on the desc's `loop`. */
htch_status htch__host_loop_join(htch_assets *assets);
/* Once this returns, the earlier callback is not running and will not run again. */
void htch__host_loop_set_wake(htch_assets *assets, void (*wake)(void *user), void *user);

#endif
