/* Who may call what. An asset manager and its worlds share one call guard. Whoever calls the game's
 * code enters a scope first, and every public function checks the call guard before it does
 * anything else. */
#ifndef HTCH_BASE_CALL_GUARD_H
#define HTCH_BASE_CALL_GUARD_H

#include <stdatomic.h>

#include <hatchery/base.h>

#include "base/buffer.h"
#include "base/compiler.h"

/* Each scope allows less than the one before. */
typedef enum call_scope {
    SCOPE_TOP,
    SCOPE_CALLBACK,      /* completions, on_spawn, visitors and the like */
    SCOPE_RESOURCE_HOOK, /* on_create, on_destroy, load and unload hooks */
    SCOPE_SEALED,        /* log, clock, free_data */
} call_scope;

/* A kind of call is the deepest scope that allows it. */
typedef enum call_kind {
    CALL_TOP_LEVEL = SCOPE_TOP,      /* update, wait, blocking load, destroy */
    CALL_CHANGE = SCOPE_CALLBACK,    /* spawn, despawn, mount and the like */
    CALL_READ = SCOPE_RESOURCE_HOOK, /* reads, async loads, retain, release */
} call_kind;

typedef struct call_guard {
    /* Set, once, when the game has code that runs on any thread: an allocator or a `decode`. */
    bool has_worker_callbacks;
    bool is_tool; /* Types and components are registered without their hooks. */
    call_scope scope;
} call_guard;

/* Marks this thread as inside `decode` or the allocator, where every check fails. They nest. */
void htch__thread_seal(void);
void htch__thread_unseal(void);
bool htch__thread_is_sealed(void);

/* HTCH_OK, or HTCH_INVALID with a message that names `function` and says what to do instead. */
htch_status htch__guard_check(const call_guard *guard, call_kind kind, const char *function);

/* How many threads are sealed just now. A thread always sees its own part of the count, so while it
 * is 0 a check need not look at thread-local storage, which is slow in a shared library. */
extern HIDDEN atomic_uint htch__sealed_threads;

/* For hot paths: true means allowed; false means ask htch__guard_check. */
static inline bool htch__guard_is_open(const call_guard *guard, call_kind kind) {
    return atomic_load_explicit(&htch__sealed_threads, memory_order_relaxed) == 0 &&
           guard->scope <= (call_scope)kind;
}

/* Returns the scope to go back to. Entering never allows more than was allowed already. */
static inline call_scope htch__guard_enter(call_guard *guard, call_scope scope) {
    const call_scope outer = guard->scope;
    guard->scope = scope > outer ? scope : outer;
    return outer;
}

static inline void htch__guard_leave(call_guard *guard, call_scope outer) {
    guard->scope = outer;
}

/* Calls the game's `receive` with the text, inside that scope. */
void htch__guard_give_text(call_guard *guard, call_scope scope, const byte_buffer *text,
                           htch_receive_text *receive, void *user);

#endif
