/* Which entries were made from which files, so that a change to one file finds just the entries
 * that it affects. A file is in the index while something uses it, and a folder while it holds one.
 */
#ifndef HTCH_ASSETS_FILE_INDEX_H
#define HTCH_ASSETS_FILE_INDEX_H

#include "base/list.h"
#include "base/table.h"
#include "files/source.h"

typedef struct indexed_file {
    struct indexed_file *folder; /* NULL at the top */
    list_node children, sibling_link;
    list_node uses;
    size_t references; /* uses, children and pins */

    list_node check_link;
    uint64_t checked_epoch; /* when the uses were last compared with the file; 0 if it is suspect */
    uint64_t version;       /* rises with each word of a change, which overtakes a look-up */
    const char *key;        /* as first spelled; NULL for a folder */
    char folded[];          /* a folder's ends in a slash */
} indexed_file;

/* An entry's interest in what one key leads to. */
typedef struct file_use {
    indexed_file *file; /* NULL while not in use */
    list_node link;
    struct asset_entry *entry;
    source_identity seen; /* zero for no file */
    bool is_choice;       /* all that matters is whether there is a file */
    struct file_use *next;
} file_use;

typedef struct file_index {
    string_table by_key;
    uint64_t epoch; /* from 1; rises when any key may have come to lead elsewhere */
    /* Every file is in one of these. Those that are said to have changed are checked first. */
    list_node suspects, unchecked, checked;
} file_index;

void htch__file_index_init(file_index *index, const htch_allocator *allocator);

/* Finds or adds the file of a clean key, and keeps it until it is unpinned. NULL when out of
 * memory.
 */
indexed_file *htch__file_index_pin(file_index *index, const char *key);
void htch__file_index_unpin(file_index *index, indexed_file *file);

void htch__use_begin(file_use *use, indexed_file *file, struct asset_entry *entry,
                     source_identity seen);
void htch__use_end(file_index *index, file_use *use);
/* Adds a use of its own memory to the front of `*chain`. False when out of memory. */
bool htch__uses_add(file_index *index, file_use **chain, indexed_file *file,
                    struct asset_entry *entry, source_identity seen);
void htch__uses_free(file_index *index, file_use **chain);

#endif
