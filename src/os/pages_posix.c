#include "os/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

size_t htch__page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void htch__whole_pages_discard(void *memory, size_t size) {
    madvise(memory, size, MADV_DONTNEED);
}

static void *map_anywhere(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

#if defined(MADV_HUGEPAGE)

#define HUGE_PAGE ((size_t)2 << 20)

/* Only an aligned range can be a huge page, which spares 511 faults and as many TLB entries. */
static void *map_huge(size_t size) {
    uint8_t *start = map_anywhere(size + HUGE_PAGE);
    if (start == NULL) {
        return NULL;
    }
    const size_t lead = (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE) % HUGE_PAGE;
    if (lead > 0) {
        munmap(start, lead);
    }
    munmap(start + lead + size, HUGE_PAGE - lead);
    madvise(start + lead, size, MADV_HUGEPAGE);
    return start + lead;
}

void *htch__pages_map(size_t size) {
    if (size < HUGE_PAGE || size > SIZE_MAX / 2) {
        return map_anywhere(size);
    }
    return map_huge(htch__align_up(size, htch__page_size()));
}

#else

void *htch__pages_map(size_t size) {
    return map_anywhere(size);
}

#endif

void htch__pages_unmap(void *memory, size_t size) {
    /* munmap holds a lock that stalls every thread's page faults; this empties the range first. */
    htch__whole_pages_discard(memory, size);
    munmap(memory, size);
}

void *htch__heap_alloc(size_t size, size_t align) {
    if (align <= _Alignof(max_align_t)) {
        return malloc(size);
    }
    void *memory = NULL;
    return posix_memalign(&memory, align, size) == 0 ? memory : NULL;
}

void htch__heap_free(void *memory) {
    free(memory);
}

#if defined(MADV_HUGEPAGE)

void htch__pages_allow_huge(void *memory, size_t size, bool is_allowed) {
    if (size >= HUGE_PAGE) {
        madvise(memory, size, is_allowed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    }
}

#else

void htch__pages_allow_huge(void *memory, size_t size, bool is_allowed) {
    (void)memory;
    (void)size;
    (void)is_allowed;
}

#endif

#if defined(MADV_HUGEPAGE) && defined(MADV_POPULATE_WRITE)

/* Huge pages are left to their faults, as populating holds a lock that other threads' mmap needs.
 * An old kernel refuses the advice, and then all pages come as they are touched. */
static void populate_small_pages(uint8_t *memory, size_t size, size_t used) {
    const size_t huge = size / HUGE_PAGE * HUGE_PAGE;
    if (used > huge) {
        madvise(memory + huge, used - huge, MADV_POPULATE_WRITE);
    }
}

#else

static void populate_small_pages(const uint8_t *memory, size_t size, size_t used) {
    (void)memory;
    (void)size;
    (void)used;
}

#endif

void *htch__pages_map_for_writing(size_t size, size_t used) {
    uint8_t *memory = htch__pages_map(size);
    if (memory != NULL) {
        populate_small_pages(memory, size, used);
    }
    return memory;
}

#if defined(__GLIBC__)

#include <malloc.h>

void htch__heap_trim(void) {
    (void)malloc_trim(0);
}

#else

void htch__heap_trim(void) {
}

#endif
