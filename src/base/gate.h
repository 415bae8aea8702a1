/* Who may call what. An asset manager and its worlds share one gate. Whoever calls the game's code
 * enters a scope first, and every public function checks the gate before it does anything else. */
#ifndef HTCH_BASE_GATE_H
#define HTCH_BASE_GATE_H

#include <stdatomic.h>

#include <hatchery/base.h>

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

typedef struct call_gate {
    /* Set, once, when the game has code that runs on any thread: an allocator or a `decode`. */
    bool has_roaming_code;
    call_scope scope;
} call_gate;

/* Marks this thread as inside `decode` or the allocator, where every check fails. They nest. */
void htch__thread_seal(void);
void htch__thread_unseal(void);
bool htch__thread_is_sealed(void);

/* HTCH_OK, or HTCH_INVALID with a message that names `function` and says what to do instead. */
htch_status htch__gate_check(const call_gate *gate, call_kind kind, const char *function);

/* How many threads are sealed just now. A thread always sees its own part of the count, so while it
 * is 0 a check need not look at thread-local storage, which is slow in a shared library. */
extern HIDDEN atomic_uint htch__sealed_threads;

/* For hot paths: true means allowed; false means ask htch__gate_check. */
static inline bool htch__gate_is_open(const call_gate *gate, call_kind kind) {
    return atomic_load_explicit(&htch__sealed_threads, memory_order_relaxed) == 0 &&
           gate->scope <= (call_scope)kind;
}

/* Returns the scope to go back to. Entering never allows more than was allowed already. */
static inline call_scope htch__gate_enter(call_gate *gate, call_scope scope) {
    const call_scope outer = gate->scope;
    gate->scope = scope > outer ? scope : outer;
    return outer;
}

static inline void htch__gate_leave(call_gate *gate, call_scope outer) {
    gate->scope = outer;
}

#endif
