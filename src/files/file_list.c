#include "files/file_stack.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/pattern.h"

typedef struct file_list {
    key_pattern pattern;
    const file_mount *current;
    const file_mount *named; /* whose name was copied last */
    const char *mount_name;
    string_table winners; /* of listed_file, by folded key */
    memory_arena arena;
    bool is_out_of_memory;
} file_list;

typedef struct listed_file {
    file_listing listing;
    const file_mount *mount;
    bool is_readable; /* a link or a pipe is not listed, but still hides what is under it */
} listed_file;

static const char *copy_text(file_list *list, const char *text) {
    const char *copy = htch__arena_copy(&list->arena, text);
    list->is_out_of_memory = list->is_out_of_memory || copy == NULL;
    return copy;
}

static listed_file *add_winner(file_list *list, const char *folded) {
    listed_file *file = htch__arena_alloc(&list->arena, sizeof *file);
    const char *key = copy_text(list, folded);
    if (file == NULL || key == NULL || !htch__table_set(&list->winners, key, file)) {
        list->is_out_of_memory = true;
        return NULL;
    }
    return file;
}

static void add_file(file_list *list, const walked_path *found) {
    listed_file *file = htch__table_get(&list->winners, found->folded);
    /* Of twins, the same one is shown whatever order the disk gives them in. */
    if (file != NULL &&
        (file->mount != list->current || strcmp(file->listing.key, found->path) < 0)) {
        return;
    }
    file_facts facts = {.kind = found->kind, .size = found->size};
    if (found->real_path != NULL && found->kind == PATH_FILE &&
        htch__file_is_missing(htch__file_examine(found->real_path, &facts))) {
        return;
    }
    if (list->named != list->current) {
        list->named = list->current;
        list->mount_name = copy_text(list, list->current->name);
    }
    file = file != NULL ? file : add_winner(list, found->folded);
    if (file != NULL) {
        *file = (listed_file){
            .listing = {copy_text(list, found->path), list->mount_name, facts.size},
            .mount = list->current,
            .is_readable = found->kind == PATH_FILE,
        };
    }
}

static walk_step consider(const walked_path *found, void *user) {
    file_list *list = user;
    if (list->is_out_of_memory) {
        return WALK_STOP;
    }
    if (found->kind == PATH_FOLDER) {
        return htch__pattern_may_enter(&list->pattern, found->folded) ? WALK_ON : WALK_PAST;
    }
    if (htch__pattern_matches(&list->pattern, found->path, found->folded)) {
        add_file(list, found);
    }
    return WALK_ON;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const file_listing *)a)->key, ((const file_listing *)b)->key);
}

static htch_status visit_sorted(file_list *list, bool (*visit)(const file_listing *, void *),
                                void *user) {
    file_listing *sorted = htch__arena_alloc(&list->arena, list->winners.count * sizeof *sorted);
    if (sorted == NULL) {
        return HTCH_NO_MEMORY;
    }
    size_t count = 0;
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&list->winners, &cursor)) != NULL;) {
        const listed_file *file = slot->value;
        if (file->is_readable) {
            sorted[count++] = file->listing;
        }
    }
    htch__table_free(&list->winners);
    qsort(sorted, count, sizeof *sorted, compare_keys);
    size_t next = 0;
    while (next < count && visit(&sorted[next], user)) {
        next++;
    }
    return HTCH_OK;
}

/* A pattern with no wildcard is a look-up, so that listing many keys one by one is not quadratic.
 * False if the answer needs a walk after all. */
static bool list_one(file_system *files, const char *pattern,
                     bool (*visit)(const file_listing *, void *), void *user) {
    clean_key key;
    if (pattern == NULL || strpbrk(pattern, "*?") != NULL ||
        htch__path_clean(pattern, strlen(pattern), &key) != HTCH_OK || key.length == 0) {
        return false;
    }
    file_source *source = NULL;
    const htch_status status = htch__files_resolve(files, key.text, &source);
    const bool is_sound = status == HTCH_OK && !htch__source_is_flawed(source);
    if (is_sound && !htch__path_is_litter(key.text)) {
        const file_listing file = {.key = htch__source_key(source),
                                   .mount = htch__source_mount(source),
                                   .size = htch__source_size(source)};
        (void)visit(&file, user);
    }
    htch__source_release(source);
    return is_sound || status == HTCH_NOT_FOUND;
}

htch_status htch__files_list(file_system *files, const char *pattern,
                             bool (*visit)(const file_listing *file, void *user), void *user) {
    if (visit == NULL) {
        return FAILURE(HTCH_INVALID, "`visit` is NULL");
    }
    if (list_one(files, pattern, visit, user)) {
        return HTCH_OK;
    }
    file_list list = {
        .mount_name = PUT_MOUNT_NAME,
        .winners = {.allocator = files->context.allocator},
        .arena = {.allocator = files->context.allocator},
    };
    htch_status status = htch__pattern_compile(pattern, &list.pattern);
    if (status == HTCH_OK) {
        uv_mutex_lock(&files->lock);
        status = htch__files_walk(files, &(volume_walk){.visit = consider, .user = &list},
                                  &list.current);
        uv_mutex_unlock(&files->lock);
    }
    if (status == HTCH_OK) {
        status = list.is_out_of_memory ? htch__no_memory() : visit_sorted(&list, visit, user);
    }
    htch__table_free(&list.winners);
    htch__arena_free(&list.arena);
    return status;
}

typedef struct mount_keys {
    byte_buffer *keys;
    size_t room;
    bool is_whole;
} mount_keys;

/* A link hides every key that is under it, and those are not known. */
static walk_step add_key(const walked_path *found, void *user) {
    mount_keys *list = user;
    if (list->room == 0 || found->kind == PATH_LINK) {
        list->is_whole = false;
        return WALK_STOP;
    }
    list->room--;
    if (found->kind != PATH_FOLDER) {
        htch__buffer_append(list->keys, found->folded, strlen(found->folded) + 1);
    }
    return WALK_ON;
}

bool htch__files_keys_of_mount(file_system *files, const char *path, size_t most,
                               byte_buffer *keys) {
    mount_keys list = {keys, most, true};
    uv_mutex_lock(&files->lock);
    const file_mount *mount = htch__mount_named(files, path);
    const volume_walk walk = {.visit = add_key, .user = &list};
    const bool has_walked = mount != NULL && htch__mount_walk(mount, &walk) == HTCH_OK;
    uv_mutex_unlock(&files->lock);
    return has_walked && list.is_whole && !keys->failed;
}
