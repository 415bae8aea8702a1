#include "os/pages.h"

#if defined(_WIN32)

#include <malloc.h>
#include <windows.h>

void *htch__pages_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void htch__pages_unmap(void *memory, size_t size) {
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

void *htch__heap_alloc(size_t size, size_t align) {
    return _aligned_malloc(size, align);
}

void htch__heap_free(void *memory) {
    _aligned_free(memory);
}

#else

#include <stdlib.h>
#include <sys/mman.h>

void *htch__pages_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

void htch__pages_unmap(void *memory, size_t size) {
    /* munmap holds a lock that stalls every thread's page faults; this empties the range first. */
    madvise(memory, size, MADV_DONTNEED);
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

#endif
