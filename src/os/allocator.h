/* The allocator of a game that brings none. */
#ifndef HTCH_OS_ALLOCATOR_H
#define HTCH_OS_ALLOCATOR_H

#include <hatchery/base.h>

/* Alignments go up to PAGES_ALIGN. */
const htch_allocator *htch__default_allocator(void);

#endif
