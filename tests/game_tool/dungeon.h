/* A game with a field of every kind and a format of its own. Each of its hooks aborts. */
#ifndef HTCH_GAME_TOOL_DUNGEON_H
#define HTCH_GAME_TOOL_DUNGEON_H

#include <hatchery/hatchery.h>

/* "monster", and the tag "boss". */
bool dungeon_add_components(htch_world *world);
bool dungeon_add_oddity(htch_world *world);

/* ".map" and ".json". Each line of one is a kind of reference and a key: "base a.map",
 * "needs a.png", "link a.prefab" or "later b.map". */
bool dungeon_add_maps(htch_assets *assets);

/* How many maps have been decoded, but not freed. */
int dungeon_live_maps(void);
int dungeon_decoded_maps(void);

#endif
