#include "os/pages.h"

#include <malloc.h>
#include <windows.h>

size_t htch__page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

void *htch__pages_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void *htch__pages_map_for_writing(size_t size, size_t used) {
    (void)used;
    return htch__pages_map(size);
}

/* Large pages need a privilege that games do not have. */
void htch__pages_allow_huge(void *memory, size_t size, bool is_allowed) {
    (void)memory;
    (void)size;
    (void)is_allowed;
}

void htch__pages_unmap(void *memory, size_t size) {
    (void)size;
    (void)VirtualFree(memory, 0, MEM_RELEASE);
}

/* A reset only spares the pages a trip to the page file. Unlocking pages that are not locked is
 * what takes them out of the working set. */
void htch__whole_pages_discard(void *memory, size_t size) {
    (void)VirtualAlloc(memory, size, MEM_RESET, PAGE_READWRITE);
    (void)VirtualUnlock(memory, size);
}

void *htch__heap_alloc(size_t size, size_t align) {
    return _aligned_malloc(size, align);
}

void htch__heap_free(void *memory) {
    _aligned_free(memory);
}

void htch__heap_trim(void) {
    (void)_heapmin();
}
