#include "os/workers.h"

#include <uv.h>

#include "base/error.h"
#include "base/memory.h"

#define LONGEST_SLEEP 3600.0
#define DEFAULT_COUNT_MIN 2
#define DEFAULT_COUNT_MAX 8
/* An item that takes this long is holding up the rest. */
#define STALL_NANOSECONDS 250000000U

struct worker_pool {
    workers_desc desc;
    size_t started;
    size_t usual_running; /* how many work at once, unless the owner sleeps or they stall */

    uv_mutex_t lock; /* guards all that follows but `threads` */
    uv_cond_t work_to_do, news_for_owner;
    work_queue queue;
    list_node results;
    size_t backlog; /* bytes in `results` */
    size_t running;
    uint64_t start_sum; /* of the times at which the running items started */
    bool is_halted, was_woken, is_owner_asleep;

    uv_thread_t threads[];
};

static size_t pool_size(size_t count) {
    return sizeof(worker_pool) + count * sizeof(uv_thread_t);
}

/* By default one core is left for the game, whose frames would otherwise wait whole time slices. A
 * small machine still gets a second worker, in reserve, so that a slow item cannot stop all. */
static size_t usual_running(size_t asked) {
    if (asked > 0) {
        return asked;
    }
    const size_t cores = uv_available_parallelism();
    return htch__min_size(htch__max_size(cores - 1, 1), DEFAULT_COUNT_MAX);
}

/* Nanoseconds until another worker may start, if nothing else happens. */
static uint64_t time_in_reserve(const worker_pool *pool) {
    if (pool->running < pool->usual_running || pool->is_owner_asleep) {
        return 0;
    }
    const uint64_t mean_age = (uv_hrtime() * pool->running - pool->start_sum) / pool->running;
    return mean_age < STALL_NANOSECONDS ? STALL_NANOSECONDS - mean_age : 0;
}

static bool has_work(const worker_pool *pool) {
    return pool->queue.count > 0 && pool->backlog < WORKERS_BACKLOG_MAX;
}

/* NULL once the pool has halted. */
static work_item *wait_for_work(worker_pool *pool) {
    work_item *item = NULL;
    uv_mutex_lock(&pool->lock);
    while (item == NULL && !pool->is_halted) {
        const uint64_t delay = time_in_reserve(pool);
        if (!has_work(pool)) {
            uv_cond_wait(&pool->work_to_do, &pool->lock);
        } else if (delay > 0) {
            (void)uv_cond_timedwait(&pool->work_to_do, &pool->lock, delay);
        } else {
            item = htch__queue_pop(&pool->queue);
            pool->running++;
            item->started_at = uv_hrtime();
            pool->start_sum += item->started_at;
        }
    }
    uv_mutex_unlock(&pool->lock);
    return item;
}

static void notify_owner(worker_pool *pool) {
    uv_cond_signal(&pool->news_for_owner);
    pool->desc.notify(pool->desc.context);
}

static void worker_main(void *argument) {
    worker_pool *pool = argument;
    for (work_item *item = wait_for_work(pool); item != NULL; item = wait_for_work(pool)) {
        /* A game's decode states its own size, so the sum must not be able to overflow. */
        const size_t size = htch__min_size(pool->desc.run(item), WORKERS_BACKLOG_MAX);
        uv_mutex_lock(&pool->lock);
        pool->running--;
        pool->start_sum -= item->started_at;
        item->result_size = size;
        pool->backlog += size;
        htch__list_push(&pool->results, &item->done_link);
        uv_mutex_unlock(&pool->lock);
        notify_owner(pool);
    }
}

static bool init_locks(worker_pool *pool) {
    if (uv_mutex_init(&pool->lock) != 0) {
        return false;
    }
    if (uv_cond_init(&pool->work_to_do) == 0) {
        if (uv_cond_init(&pool->news_for_owner) == 0) {
            return true;
        }
        uv_cond_destroy(&pool->work_to_do);
    }
    uv_mutex_destroy(&pool->lock);
    return false;
}

static htch_status start_threads(worker_pool *pool) {
    for (; pool->started < pool->desc.count; pool->started++) {
        const int error = uv_thread_create(&pool->threads[pool->started], worker_main, pool);
        if (error != 0) {
            return FAILURE(HTCH_NO_MEMORY,
                           "worker thread %zu of %zu cannot start: %s; ask for fewer `workers`",
                           pool->started + 1, pool->desc.count, uv_strerror(error));
        }
    }
    return HTCH_OK;
}

htch_status htch__workers_create(const workers_desc *desc, worker_pool **out) {
    *out = NULL;
    const size_t usual = usual_running(desc->count);
    const size_t count = desc->count > 0 ? desc->count : htch__max_size(usual, DEFAULT_COUNT_MIN);
    worker_pool *pool = htch__calloc(desc->allocator, 1, pool_size(count));
    if (pool == NULL) {
        return HTCH_NO_MEMORY;
    }
    pool->desc = *desc;
    pool->desc.count = count;
    pool->usual_running = usual;
    pool->queue.allocator = desc->allocator;
    htch__list_init(&pool->results);
    if (!init_locks(pool)) {
        htch__free(desc->allocator, pool, pool_size(count));
        return htch__no_memory();
    }
    const htch_status status = start_threads(pool);
    if (status != HTCH_OK) {
        htch__workers_destroy(pool);
        return status;
    }
    *out = pool;
    return HTCH_OK;
}

void htch__workers_halt(worker_pool *pool) {
    uv_mutex_lock(&pool->lock);
    pool->is_halted = true;
    uv_mutex_unlock(&pool->lock);
    uv_cond_broadcast(&pool->work_to_do);
}

void htch__workers_join(worker_pool *pool) {
    htch__workers_halt(pool);
    while (pool->started > 0) {
        uv_thread_join(&pool->threads[--pool->started]);
    }
}

void htch__workers_destroy(worker_pool *pool) {
    if (pool == NULL) {
        return;
    }
    htch__workers_join(pool);
    uv_cond_destroy(&pool->news_for_owner);
    uv_cond_destroy(&pool->work_to_do);
    uv_mutex_destroy(&pool->lock);
    htch__queue_free(&pool->queue);
    htch__free(pool->desc.allocator, pool, pool_size(pool->desc.count));
}

bool htch__workers_submit(worker_pool *pool, work_item *item, work_rank rank) {
    uv_mutex_lock(&pool->lock);
    const bool is_queued = htch__queue_push(&pool->queue, item, rank);
    uv_mutex_unlock(&pool->lock);
    uv_cond_signal(&pool->work_to_do);
    return is_queued;
}

bool htch__workers_withdraw(worker_pool *pool, work_item *item) {
    uv_mutex_lock(&pool->lock);
    const bool was_queued = item->place != 0;
    if (was_queued) {
        htch__queue_remove(&pool->queue, item);
    }
    uv_mutex_unlock(&pool->lock);
    return was_queued;
}

void htch__workers_set_priority(worker_pool *pool, work_item *item, int64_t priority) {
    uv_mutex_lock(&pool->lock);
    if (item->place != 0) {
        htch__queue_set_priority(&pool->queue, item, priority);
    }
    uv_mutex_unlock(&pool->lock);
}

bool htch__workers_have_result(worker_pool *pool) {
    uv_mutex_lock(&pool->lock);
    const bool has_result = !htch__list_is_empty(&pool->results);
    uv_mutex_unlock(&pool->lock);
    return has_result;
}

work_item *htch__workers_take_result(worker_pool *pool) {
    work_item *item = NULL;
    uv_mutex_lock(&pool->lock);
    list_node *node = htch__list_pop(&pool->results);
    if (node != NULL) {
        item = CONTAINER_OF(node, work_item, done_link);
        if (pool->backlog >= WORKERS_BACKLOG_MAX) {
            uv_cond_broadcast(&pool->work_to_do);
        }
        pool->backlog -= item->result_size;
    }
    uv_mutex_unlock(&pool->lock);
    return item;
}

void htch__workers_sleep(worker_pool *pool, double timeout) {
    uv_mutex_lock(&pool->lock);
    if (timeout > 0 && !pool->was_woken && htch__list_is_empty(&pool->results)) {
        const uint64_t nanoseconds = (uint64_t)(fmin(timeout, LONGEST_SLEEP) * 1e9);
        pool->is_owner_asleep = true;
        if (has_work(pool) && pool->running < pool->desc.count) {
            uv_cond_signal(&pool->work_to_do);
        }
        (void)uv_cond_timedwait(&pool->news_for_owner, &pool->lock, nanoseconds);
        pool->is_owner_asleep = false;
    }
    pool->was_woken = false;
    uv_mutex_unlock(&pool->lock);
}

void htch__workers_wake(worker_pool *pool) {
    uv_mutex_lock(&pool->lock);
    pool->was_woken = true;
    uv_mutex_unlock(&pool->lock);
    notify_owner(pool);
}
