/* Living on a host's libuv loop: one async handle, which runs an update whenever there is work and
 * keeps the loop alive only while loads are outstanding. Without such a loop, all but attach do
 * nothing. */
#ifndef HTCH_ASSETS_HOST_LOOP_H
#define HTCH_ASSETS_HOST_LOOP_H

#include <hatchery/base.h>

htch_status htch__host_attach(htch_assets *assets);
/* No other thread may be left to notify it. */
void htch__host_detach(htch_assets *assets);
/* From any thread. `assets` is the manager. */
void htch__host_notify(void *assets);
/* Call after whatever may have begun or ended a load, or left work to do. */
void htch__host_refresh(htch_assets *assets);

#endif
