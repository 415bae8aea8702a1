/* A match is one group, so saving it is one call. Stars and sparks are in no group, and go on. */
#ifndef DEMO_QUICK_SAVE_H
#define DEMO_QUICK_SAVE_H

#include "game.h"

#define BOOKMARK_KEY "shooter/bookmark.prefab"

/* Neither may be called while `is_loading_save` is set. */
void quick_save(game_state *game);
/* Does nothing if there is no save. The match is back a few frames later. */
void quick_load(game_state *game);

#endif
