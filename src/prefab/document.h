/* One prefab file as it was written: parsed and checked, but not merged with its base. It never
 * changes, so the workers that merge its variants share it. */
#ifndef HTCH_PREFAB_DOCUMENT_H
#define HTCH_PREFAB_DOCUMENT_H

#include "base/arena.h"
#include "prefab/faults.h"
#include "prefab/reference_text.h"

typedef struct prefab_document {
    memory_arena arena; /* holds this struct too */
    const value *root;  /* an object; its file is the document's key */
    size_t size;        /* of the text as UTF-8, or more */
} prefab_document;

typedef struct document_file {
    const htch_allocator *allocator;
    const char *key;
    const void *bytes;
    size_t size, max_size;
    fault_handler *faults; /* may be NULL */
} document_file;

/* Checks all that does not depend on another file or on a world's components. */
htch_status htch__document_read(const document_file *file, prefab_document **out);
void htch__document_free(prefab_document *document);

/* htch__reference_read for a string in `document`, with its place in any message. */
htch_status htch__document_resolve(const prefab_document *document, struct file_system *files,
                                   const value *reference, file_reference *out);

#endif
