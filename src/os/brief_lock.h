/* Taking a mutex that others hold for a microsecond or less. Going to sleep for it and being woken
 * costs ten times that, so it is first tried for a while. */
#ifndef HTCH_OS_BRIEF_LOCK_H
#define HTCH_OS_BRIEF_LOCK_H

#include <stdatomic.h>
#include <uv.h>

#define BRIEF_LOCK_TRIES 40
#define BRIEF_LOCK_PAUSE 100

static inline void htch__lock_briefly(uv_mutex_t *mutex) {
    for (int tries = 0; tries < BRIEF_LOCK_TRIES; tries++) {
        if (uv_mutex_trylock(mutex) == 0) {
            return;
        }
        /* Each try takes the mutex's cache line from its holder, so they are spaced out. */
        for (int i = 0; i < BRIEF_LOCK_PAUSE; i++) {
            atomic_signal_fence(memory_order_seq_cst);
        }
    }
    uv_mutex_lock(mutex);
}

#endif
