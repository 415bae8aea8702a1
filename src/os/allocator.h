/* The allocator of a game that brings none. */
#ifndef HTCH_OS_ALLOCATOR_H
#define HTCH_OS_ALLOCATOR_H

#include <hatchery/base.h>

/* Alignments go up to PAGES_ALIGN. */
const htch_allocator *htch__default_allocator(void);
/* Whether it takes a block of this size from os/pages.h's mappings, and not from the heap. */
bool htch__is_mapped_size(size_t size);
/* htch__pages_allow_huge for a block of any allocator. A game's own memory is left alone. */
void htch__allow_huge_pages(const htch_allocator *allocator, void *memory, size_t size,
                            bool is_allowed);

#endif
