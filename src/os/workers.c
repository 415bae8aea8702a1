#include "os/workers.h"

#include <stdatomic.h>
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/brief_lock.h"

#define LONGEST_SLEEP 3600.0
#define DEFAULT_COUNT_MIN 2
#define DEFAULT_COUNT_MAX 8
/* An item that takes this long is holding up the rest. */
#define STALL_NANOSECONDS 250000000U
/* A game's decode states its own size, so the sum of results must not be able to overflow. */
#define COUNTED_SIZE_MAX ((size_t)1 << 30)

struct worker_pool {
    const htch_allocator *allocator;
    size_t count, started;
    size_t usual_running; /* how many work at once, unless the owner sleeps or they stall */

    work_item *_Atomic first_result; /* a copy, which is read often and needs no lock */

    uv_mutex_t lock; /* guards all that follows but `threads` */
    uv_cond_t work_to_do, news_for_owner;
    work_queue queue, results;
    uint64_t result_bytes, unfinished_bytes, backlog_limit;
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
    const work_item *next = pool->queue.first;
    const work_item *result = pool->results.first;
    if (next == NULL) {
        return false;
    }
    return pool->result_bytes + pool->unfinished_bytes < pool->backlog_limit || result == NULL ||
           next->rank.priority > result->rank.priority;
}

/* Unlocks, and wakes the workers if what was just done has ended a pause. */
static void unlock_and_resume(worker_pool *pool, bool had_work) {
    atomic_store_explicit(&pool->first_result, pool->results.first, memory_order_release);
    const bool resumes = !had_work && has_work(pool);
    uv_mutex_unlock(&pool->lock);
    if (resumes) {
        uv_cond_broadcast(&pool->work_to_do);
    }
}

static void run_first(worker_pool *pool) {
    work_item *item = pool->queue.first;
    void (*const run)(work_item *) = item->run;
    const uint64_t started_at = uv_hrtime();
    htch__queue_remove(item);
    pool->running++;
    pool->start_sum += started_at;
    uv_mutex_unlock(&pool->lock);
    run(item);
    htch__lock_briefly(&pool->lock);
    pool->running--;
    pool->start_sum -= started_at;
}

static void worker_main(void *argument) {
    worker_pool *pool = argument;
    htch__lock_briefly(&pool->lock);
    while (!pool->is_halted) {
        const uint64_t delay = time_in_reserve(pool);
        if (!has_work(pool)) {
            uv_cond_wait(&pool->work_to_do, &pool->lock);
        } else if (delay > 0) {
            (void)uv_cond_timedwait(&pool->work_to_do, &pool->lock, delay);
        } else {
            run_first(pool);
        }
    }
    uv_mutex_unlock(&pool->lock);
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
    for (; pool->started < pool->count; pool->started++) {
        const int error = uv_thread_create(&pool->threads[pool->started], worker_main, pool);
        if (error != 0) {
            return FAILURE(HTCH_NO_MEMORY,
                           "worker thread %zu of %zu cannot start: %s; ask for fewer `workers`",
                           pool->started + 1, pool->count, uv_strerror(error));
        }
    }
    return HTCH_OK;
}

htch_status htch__workers_create(const htch_allocator *allocator, size_t count, worker_pool **out) {
    *out = NULL;
    const size_t usual = usual_running(count);
    const size_t threads = count > 0 ? count : htch__max_size(usual, DEFAULT_COUNT_MIN);
    worker_pool *pool = htch__calloc(allocator, 1, pool_size(threads));
    if (pool == NULL) {
        return HTCH_NO_MEMORY;
    }
    pool->allocator = allocator;
    pool->count = threads;
    pool->usual_running = usual;
    pool->backlog_limit = UINT64_MAX;
    atomic_init(&pool->first_result, NULL);
    if (!init_locks(pool)) {
        htch__free(allocator, pool, pool_size(threads));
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
    htch__lock_briefly(&pool->lock);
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
    htch__free(pool->allocator, pool, pool_size(pool->count));
}

uint16_t htch__workers_number(const worker_pool *pool) {
    const uv_thread_t self = uv_thread_self();
    for (size_t i = 0; i < pool->count; i++) {
        if (uv_thread_equal(&self, &pool->threads[i])) {
            return (uint16_t)(i + 1);
        }
    }
    return 0;
}

void htch__workers_submit(worker_pool *pool, work_item *item, work_rank rank) {
    htch__lock_briefly(&pool->lock);
    htch__queue_push(&pool->queue, item, rank);
    const bool can_start = has_work(pool);
    uv_mutex_unlock(&pool->lock);
    if (can_start) {
        uv_cond_signal(&pool->work_to_do);
    }
}

bool htch__workers_withdraw(worker_pool *pool, work_item *item) {
    htch__lock_briefly(&pool->lock);
    const bool was_queued = item->queue == &pool->queue;
    if (was_queued) {
        htch__queue_remove(item);
    }
    uv_mutex_unlock(&pool->lock);
    return was_queued;
}

void htch__workers_set_priority(worker_pool *pool, work_item *item, int64_t priority) {
    htch__lock_briefly(&pool->lock);
    const bool had_work = has_work(pool);
    if (item->queue != NULL) {
        htch__queue_set_priority(item, priority);
    }
    if (pool->is_owner_asleep && pool->results.first == item) {
        uv_cond_signal(&pool->news_for_owner);
    }
    unlock_and_resume(pool, had_work);
}

void htch__workers_add_result(worker_pool *pool, work_item *item, work_rank rank, size_t size) {
    htch__lock_briefly(&pool->lock);
    item->size = htch__min_size(size, COUNTED_SIZE_MAX);
    pool->result_bytes += item->size;
    htch__queue_push(&pool->results, item, rank);
    atomic_store_explicit(&pool->first_result, pool->results.first, memory_order_release);
    const bool wakes = pool->is_owner_asleep && pool->results.first == item;
    uv_mutex_unlock(&pool->lock);
    if (wakes) {
        uv_cond_signal(&pool->news_for_owner);
    }
}

bool htch__workers_withdraw_result(worker_pool *pool, work_item *item) {
    htch__lock_briefly(&pool->lock);
    const bool had_work = has_work(pool);
    const bool was_queued = item->queue == &pool->results;
    if (was_queued) {
        htch__queue_remove(item);
        pool->result_bytes -= item->size;
    }
    unlock_and_resume(pool, had_work);
    return was_queued;
}

work_item *htch__workers_first_result(worker_pool *pool) {
    return atomic_load_explicit(&pool->first_result, memory_order_acquire);
}

void htch__workers_limit_backlog(worker_pool *pool, size_t bytes) {
    htch__lock_briefly(&pool->lock);
    const bool had_work = has_work(pool);
    pool->backlog_limit = bytes;
    unlock_and_resume(pool, had_work);
}

void htch__workers_add_unfinished(worker_pool *pool, size_t bytes) {
    htch__lock_briefly(&pool->lock);
    pool->unfinished_bytes += htch__min_size(bytes, COUNTED_SIZE_MAX);
    uv_mutex_unlock(&pool->lock);
}

void htch__workers_clear_unfinished(worker_pool *pool) {
    htch__lock_briefly(&pool->lock);
    const bool had_work = has_work(pool);
    pool->unfinished_bytes = 0;
    unlock_and_resume(pool, had_work);
}

void htch__workers_sleep(worker_pool *pool, int64_t least_priority, double timeout) {
    htch__lock_briefly(&pool->lock);
    const work_item *first = pool->results.first;
    const bool has_result = first != NULL && first->rank.priority >= least_priority;
    if (timeout > 0 && !pool->was_woken && !has_result) {
        const uint64_t nanoseconds = (uint64_t)(fmin(timeout, LONGEST_SLEEP) * 1e9);
        pool->is_owner_asleep = true;
        if (has_work(pool) && pool->running < pool->count) {
            uv_cond_signal(&pool->work_to_do);
        }
        (void)uv_cond_timedwait(&pool->news_for_owner, &pool->lock, nanoseconds);
        pool->is_owner_asleep = false;
    }
    pool->was_woken = false;
    uv_mutex_unlock(&pool->lock);
}

void htch__workers_wake(worker_pool *pool) {
    htch__lock_briefly(&pool->lock);
    pool->was_woken = true;
    uv_mutex_unlock(&pool->lock);
    uv_cond_signal(&pool->news_for_owner);
}
