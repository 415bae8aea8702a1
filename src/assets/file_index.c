#include "assets/file_index.h"

#include <string.h>

#include "base/memory.h"
#include "files/key.h"

void htch__file_index_init(file_index *index, const htch_allocator *allocator) {
    *index = (file_index){.by_key.allocator = allocator, .epoch = 1};
    htch__list_init(&index->suspects);
    htch__list_init(&index->unchecked);
    htch__list_init(&index->checked);
}

static size_t record_size(const char *folded, const char *key) {
    return sizeof(indexed_file) + strlen(folded) + 1 + (key != NULL ? strlen(key) + 1 : 0);
}

static indexed_file *add_record(file_index *index, const char *folded, const char *key) {
    const htch_allocator *allocator = index->by_key.allocator;
    indexed_file *file = htch__alloc(allocator, record_size(folded, key));
    if (file == NULL) {
        return NULL;
    }
    *file = (indexed_file){.checked_epoch = index->epoch};
    const size_t folded_size = strlen(folded) + 1;
    memcpy(file->folded, folded, folded_size);
    if (!htch__table_set(&index->by_key, file->folded, file)) {
        htch__free(allocator, file, record_size(folded, key));
        return NULL;
    }
    htch__list_init(&file->children);
    htch__list_init(&file->uses);
    if (key != NULL) {
        file->key = memcpy(file->folded + folded_size, key, strlen(key) + 1);
        htch__list_push(&index->checked, &file->check_link);
    }
    return file;
}

/* Shortens a path to that of its folder. False at the top. */
static bool cut_to_folder(folded_key *path) {
    do {
        path->length--;
    } while (path->length > 0 && path->text[path->length - 1] != '/');
    path->text[path->length] = '\0';
    return path->length > 0;
}

/* Adds folders upwards, until one is there already. */
static bool join_folders(file_index *index, indexed_file *child, folded_key *path) {
    bool is_new = true;
    while (is_new && cut_to_folder(path)) {
        indexed_file *folder = htch__table_get(&index->by_key, path->text);
        is_new = folder == NULL;
        folder = is_new ? add_record(index, path->text, NULL) : folder;
        if (folder == NULL) {
            return false;
        }
        folder->references++;
        child->folder = folder;
        htch__list_push(&folder->children, &child->sibling_link);
        child = folder;
    }
    return true;
}

indexed_file *htch__file_index_pin(file_index *index, const char *key) {
    folded_key path;
    htch__path_fold(key, strlen(key), &path);
    indexed_file *file = htch__table_get(&index->by_key, path.text);
    if (file != NULL) {
        file->references++;
        return file;
    }
    file = add_record(index, path.text, key);
    if (file == NULL) {
        return NULL;
    }
    file->references = 1;
    if (path.length > 0 && !join_folders(index, file, &path)) {
        htch__file_index_unpin(index, file);
        return NULL;
    }
    return file;
}

void htch__file_index_unpin(file_index *index, indexed_file *file) {
    while (file != NULL && --file->references == 0) {
        indexed_file *folder = file->folder;
        htch__table_remove(&index->by_key, file->folded);
        htch__list_remove(&file->sibling_link);
        htch__list_remove(&file->check_link);
        htch__free(index->by_key.allocator, file, record_size(file->folded, file->key));
        file = folder;
    }
}

void htch__use_begin(file_use *use, indexed_file *file, struct asset_entry *entry,
                     source_identity seen) {
    *use = (file_use){.file = file, .entry = entry, .seen = seen};
    file->references++;
    htch__list_push(&file->uses, &use->link);
}

void htch__use_end(file_index *index, file_use *use) {
    htch__list_remove(&use->link);
    htch__file_index_unpin(index, use->file);
    use->file = NULL;
}

bool htch__uses_add(file_index *index, file_use **chain, indexed_file *file,
                    struct asset_entry *entry, source_identity seen) {
    file_use *use = htch__alloc(index->by_key.allocator, sizeof *use);
    if (use == NULL) {
        return false;
    }
    htch__use_begin(use, file, entry, seen);
    use->next = *chain;
    *chain = use;
    return true;
}

void htch__uses_free(file_index *index, file_use **chain) {
    while (*chain != NULL) {
        file_use *use = *chain;
        *chain = use->next;
        htch__use_end(index, use);
        htch__free(index->by_key.allocator, use, sizeof *use);
    }
}
