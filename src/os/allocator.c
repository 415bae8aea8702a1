#include "os/allocator.h"

#include "base/sanitizer.h"
#include "os/pages.h"

/* The heap keeps what is freed, so large blocks go around it. */
#define SMALLEST_MAPPING ((size_t)64 << 10)

bool htch__is_mapped_size(size_t size) {
    /* AddressSanitizer finds overruns and leaks only on its own heap. */
    return size >= SMALLEST_MAPPING && !HAS_ADDRESS_SANITIZER;
}

static void *default_alloc(size_t size, size_t align, void *user) {
    (void)user;
    return htch__is_mapped_size(size) ? htch__pages_map(size) : htch__heap_alloc(size, align);
}

static void default_free(void *memory, size_t size, void *user) {
    (void)user;
    if (htch__is_mapped_size(size)) {
        htch__pages_unmap(memory, size);
    } else {
        htch__heap_free(memory);
    }
}

const htch_allocator *htch__default_allocator(void) {
    static const htch_allocator allocator = {.alloc = default_alloc, .free = default_free};
    return &allocator;
}

void htch__allow_huge_pages(const htch_allocator *allocator, void *memory, size_t size,
                            bool is_allowed) {
    if (memory != NULL && allocator->alloc == default_alloc && htch__is_mapped_size(size)) {
        htch__pages_allow_huge(memory, size, is_allowed);
    }
}
