/* Calls that other threads hand to the owning one. */
#ifndef HTCH_WORLD_POSTS_H
#define HTCH_WORLD_POSTS_H

#include "world/state.h"

htch_status htch__posts_init(post_queue *queue);
/* Once it returns, no post is accepted and none touches the asset manager. */
void htch__posts_close(post_queue *queue);
/* Makes this thread the owning one, as each update does. */
void htch__posts_adopt(post_queue *queue);
/* Moves the posts accepted so far to `out`. */
void htch__posts_take(htch_world *world, list_node *out);
void htch__posts_run(htch_world *world, list_node *posts);
void htch__posts_free(post_queue *queue);

#endif
