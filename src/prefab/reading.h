/* A prefab that is read on the spot, past the cache, and merged in spite of its faults. Nothing
 * that it refers to is loaded, so a missing texture hides none of them. */
#ifndef HTCH_PREFAB_READING_H
#define HTCH_PREFAB_READING_H

#include <hatchery/inspect.h>

#include "prefab/merge.h"

/* Start with zero but for the first four. */
typedef struct prefab_reading {
    htch_assets *assets;
    fault_handler *faults;
    /* May be NULL. It gets each base, with the status of reading it, and then all the rest. */
    void (*on_reference)(const htch_reference *reference, void *context);
    void *context;

    merged_prefab merged;
    string_table files; /* by key, in the file's own spelling */
    memory_arena arena;
} prefab_reading;

/* It fails for what leaves nothing to go on with, such as a file that is missing or is not JSON.
 * Free the reading after a failure too. */
htch_status htch__reading_run(prefab_reading *reading, const char *key);
void htch__reading_free(prefab_reading *reading);

#endif
