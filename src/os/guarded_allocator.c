#include "os/guarded_allocator.h"

#include "base/call_guard.h"
#include "os/allocator.h"

static void *sealed_alloc(size_t size, size_t align, void *user) {
    const htch_allocator *inner = user;
    htch__thread_seal();
    void *memory = inner->alloc(size, align, inner->user);
    htch__thread_unseal();
    return memory;
}

static void sealed_free(void *memory, size_t size, void *user) {
    /* A copy, because the guard itself may live in `memory`. */
    const htch_allocator inner = *(const htch_allocator *)user;
    htch__thread_seal();
    inner.free(memory, size, inner.user);
    htch__thread_unseal();
}

void htch__guard_allocator(guarded_allocator *guard, const htch_allocator *inner) {
    const htch_allocator *standard = htch__default_allocator();
    if (inner == NULL || inner->alloc == standard->alloc) {
        *guard = (guarded_allocator){.inner = *standard, .outer = *standard};
        return;
    }
    guard->inner = *inner;
    guard->outer = (htch_allocator){sealed_alloc, sealed_free, &guard->inner};
}
