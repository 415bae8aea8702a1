/* From the game's handle to a slot, with the status and message of each way that can fail. */
#ifndef HTCH_WORLD_INSTANCE_H
#define HTCH_WORLD_INSTANCE_H

#include "world/world.h"

/* An instance that is live, or dead but still readable. */
htch_status htch__instance_readable(const htch_world *world, htch_instance instance, slot_ref *out);
htch_status htch__instance_live(const htch_world *world, htch_instance instance, slot_ref *out);
htch_status htch__instance_live_or_pending(const htch_world *world, htch_instance instance,
                                           slot_ref *out);
/* HTCH_INVALID for a replica. `deed` is what the game tried, such as "despawn". */
htch_status htch__instance_check_local(slot_ref slot, const char *deed);

#endif
