#include "base/call_guard.h"

#include "base/error.h"

static THREAD_LOCAL uint32_t seal_depth;

atomic_uint htch__sealed_threads;

void htch__thread_seal(void) {
    if (seal_depth++ == 0) {
        atomic_fetch_add_explicit(&htch__sealed_threads, 1, memory_order_relaxed);
    }
}

void htch__thread_unseal(void) {
    if (--seal_depth == 0) {
        atomic_fetch_sub_explicit(&htch__sealed_threads, 1, memory_order_relaxed);
    }
}

bool htch__thread_is_sealed(void) {
    return seal_depth > 0;
}

htch_status htch__guard_check(const call_guard *guard, call_kind kind, const char *function) {
    static const char *const places[] = {
        [SCOPE_CALLBACK] = "a callback or hook; call it from the game's loop, once that returns",
        [SCOPE_RESOURCE_HOOK] = "on_create, on_destroy or a load or unload hook, which may only "
                                "read, load asynchronously, retain and release; call it from "
                                "on_spawn, a completion or the game's loop",
        [SCOPE_SEALED] = "log, clock or free_data; note what is needed and call it from the "
                         "game's loop",
    };
    if (guard->has_worker_callbacks && htch__thread_is_sealed()) {
        return FAILURE(HTCH_INVALID,
                       "%s cannot be called from decode or the allocator; call it from on_load or "
                       "the game's loop",
                       function);
    }
    if (guard->scope > (call_scope)kind) {
        return FAILURE(HTCH_INVALID, "%s cannot be called from %s", function, places[guard->scope]);
    }
    return HTCH_OK;
}

void htch__guard_give_text(call_guard *guard, call_scope scope, const byte_buffer *text,
                           htch_receive_text *receive, void *user) {
    const call_scope outer = htch__guard_enter(guard, scope);
    receive((const char *)text->bytes, text->size, user);
    htch__guard_leave(guard, outer);
}
