/* Memory straight from the operating system, so that freeing it really gives it back. */
#ifndef HTCH_OS_PAGES_H
#define HTCH_OS_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What every platform's mapping is aligned to, at least. */
#define PAGES_ALIGN 4096

/* Whether any run of whole pages can be unmapped, however they were mapped. */
#if defined(_WIN32)
#define PAGES_CAN_BE_CUT false
#else
#define PAGES_CAN_BE_CUT true
#endif

size_t htch__page_size(void);

/* Zeroed. NULL when out of memory. */
void *htch__pages_map(size_t size);
/* The same, for memory whose first `used` bytes are about to be written. Where the system can, they
 * come in huge pages or all at once, which costs far less than a fault for each page. */
void *htch__pages_map_for_writing(size_t size, size_t used);
/* Whether a mapping may get huge pages from now on, as a large one may at first. */
void htch__pages_allow_huge(void *memory, size_t size, bool is_allowed);
void htch__pages_unmap(void *memory, size_t size);
void htch__whole_pages_discard(void *memory, size_t size);

/* Gives back the whole pages inside a block of either kind. It stays usable, with any contents. */
static inline void htch__pages_discard(void *memory, size_t size) {
    const size_t page = htch__page_size();
    const size_t lead = (page - (uintptr_t)memory % page) % page;
    if (size >= lead + page) {
        htch__whole_pages_discard((uint8_t *)memory + lead, (size - lead) / page * page);
    }
}

/* The C library's heap, with any alignment. */
void *htch__heap_alloc(size_t size, size_t align);
void htch__heap_free(void *memory);
/* Has the heap give its free pages back to the system, where it does not do so by itself. */
void htch__heap_trim(void);

#endif
