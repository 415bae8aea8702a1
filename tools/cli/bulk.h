/* Loads any number of keys on all cores, in bounded memory. */
#ifndef HTCH_CLI_BULK_H
#define HTCH_CLI_BULK_H

#include "command.h"
#include "string_set.h"

typedef struct bulk_result {
    size_t index; /* among the keys */
    const char *key;
    const char *type;
    bool may_refer; /* It is neither a texture nor bytes. */
    uint64_t file_size;
    htch_status status;
    const char *error; /* NULL on success */
    htch_asset asset;  /* held during the visit */
} bulk_result;

/* Visits each key once, at top level, in the order in which the loads end. The visitor may add
 * keys, which are loaded too. */
void htch__bulk_load(session *tool, const string_set *keys,
                     void (*visit)(const bulk_result *result, void *user), void *user);

#endif
