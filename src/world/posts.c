#include "world/posts.h"

#include "base/error.h"
#include "base/memory.h"

typedef struct posted_call {
    list_node link;
    void (*call)(htch_world *world, void *user);
    void *user;
} posted_call;

htch_status htch__posts_init(post_queue *queue) {
    htch__list_init(&queue->posts);
    queue->owner = uv_thread_self();
    atomic_init(&queue->has_posts, false);
    if (uv_mutex_init(&queue->mutex) != 0) {
        return htch__no_memory();
    }
    if (uv_mutex_init(&queue->wake_mutex) != 0) {
        uv_mutex_destroy(&queue->mutex);
        return htch__no_memory();
    }
    return HTCH_OK;
}

void htch__posts_free(post_queue *queue) {
    uv_mutex_destroy(&queue->wake_mutex);
    uv_mutex_destroy(&queue->mutex);
}

static bool is_owner(const post_queue *queue) {
    const uv_thread_t self = uv_thread_self();
    return uv_thread_equal(&self, &queue->owner) != 0;
}

void htch__posts_close(post_queue *queue) {
    uv_mutex_lock(&queue->mutex);
    queue->is_closed = true;
    uv_mutex_unlock(&queue->mutex);
    /* This waits for a poster that is still waking the loop. */
    uv_mutex_lock(&queue->wake_mutex);
    uv_mutex_unlock(&queue->wake_mutex);
}

void htch__posts_adopt(post_queue *queue) {
    uv_mutex_lock(&queue->mutex);
    queue->owner = uv_thread_self();
    uv_mutex_unlock(&queue->mutex);
}

void htch__posts_take(htch_world *world, list_node *out) {
    post_queue *queue = &world->posts;
    htch__list_init(out);
    if (!atomic_load(&queue->has_posts) && is_owner(queue)) {
        return;
    }
    uv_mutex_lock(&queue->mutex);
    /* A world made on a loading thread may have been handed to another. */
    queue->owner = uv_thread_self();
    htch__list_splice(out, &queue->posts);
    atomic_store(&queue->has_posts, false);
    uv_mutex_unlock(&queue->mutex);
}

void htch__posts_run(htch_world *world, list_node *posts) {
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_CALLBACK);
    for (list_node *node; (node = htch__list_pop(posts)) != NULL;) {
        posted_call *post = CONTAINER_OF(node, posted_call, link);
        post->call(world, post->user);
        htch__free(world->allocator, post, sizeof *post);
    }
    htch__guard_leave(world->call_guard, outer);
}

/* Unlocks the queue first, so that the thread that wakes does not have to wait for it. */
static void unlock_and_wake(htch_world *world) {
    post_queue *queue = &world->posts;
    uv_mutex_lock(&queue->wake_mutex);
    uv_mutex_unlock(&queue->mutex);
    htch__assets_wake(world->assets);
    uv_mutex_unlock(&queue->wake_mutex);
}

static htch_status accept_post(htch_world *world, posted_call *post) {
    post_queue *queue = &world->posts;
    htch_status status = HTCH_OK;
    uv_mutex_lock(&queue->mutex);
    const bool is_from_owner = is_owner(queue);
    if (queue->is_closed) {
        status = FAILURE(HTCH_SHUT_DOWN, "htch_post: the world has shut down");
    } else if (is_from_owner) {
        /* No other thread may look at the call guard. */
        status = htch__guard_check(world->call_guard, CALL_CHANGE, "htch_post");
    }
    const bool is_first = htch__list_is_empty(&queue->posts);
    if (status == HTCH_OK) {
        htch__list_push(&queue->posts, &post->link);
        atomic_store(&queue->has_posts, true);
    }
    if (status == HTCH_OK && is_first && !is_from_owner) {
        unlock_and_wake(world);
        return HTCH_OK;
    }
    if (status == HTCH_OK && is_from_owner) {
        htch__world_note_work(world);
    }
    uv_mutex_unlock(&queue->mutex);
    return status;
}

htch_status htch_post(htch_world *world, void (*call)(htch_world *world, void *user), void *user) {
    if (world == NULL || call == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a world and a function to call", __func__);
    }
    if (htch__thread_is_sealed()) {
        return htch__guard_check(&(call_guard){.has_worker_callbacks = true}, CALL_CHANGE,
                                 __func__);
    }
    posted_call *post = htch__alloc(world->allocator, sizeof *post);
    if (post == NULL) {
        return HTCH_NO_MEMORY;
    }
    *post = (posted_call){.call = call, .user = user};
    const htch_status status = accept_post(world, post);
    if (status != HTCH_OK) {
        htch__free(world->allocator, post, sizeof *post);
    }
    return status;
}
