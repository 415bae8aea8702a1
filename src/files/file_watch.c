/* What hot reload needs of the mounts. */
#include "files/file_stack.h"

#include "base/error.h"

typedef struct folder_visit {
    void (*visit)(const char *path, void *user);
    void *user;
} folder_visit;

static walk_step visit_folder(const walked_path *found, void *user) {
    const folder_visit *outer = user;
    if (found->kind == PATH_FOLDER) {
        outer->visit(found->real_path, outer->user);
    }
    return WALK_ON;
}

static htch_status visit_holding_folder(const file_volume *volume, const folder_visit *outer) {
    const char *path = (const char *)volume->real_path.bytes;
    const size_t length = htch__folder_length(path);
    byte_buffer folder = {.allocator = volume->allocator};
    /* The last separator goes, unless it is all there is. */
    htch__buffer_append(&folder, path, length > 1 ? length - 1 : length);
    const bool failed = folder.failed;
    if (!failed && length > 0) {
        outer->visit((const char *)folder.bytes, outer->user);
    }
    htch__buffer_free(&folder);
    return failed ? htch__no_memory() : HTCH_OK;
}

htch_status htch__files_each_folder(file_system *files, void (*visit)(const char *path, void *user),
                                    void *user) {
    folder_visit outer = {.visit = visit, .user = user};
    htch_status result = HTCH_OK;
    saved_error error;
    for (size_t i = 0; i < files->mount_count; i++) {
        const file_mount *mount = &files->mounts[i];
        htch_status status = HTCH_OK;
        if (mount->volume->is_folder) {
            /* Also while it is deleted, so that the watcher knows to look out for its return. */
            visit((const char *)mount->volume->real_path.bytes, user);
            status = htch__mount_walk(mount, visit_folder, &outer);
        } else if (mount->volume->real_path.size > 0) {
            status = visit_holding_folder(mount->volume, &outer);
        }
        /* One mount that cannot be listed must not leave the others unwatched. */
        if (status != HTCH_OK && result == HTCH_OK) {
            result = status;
            htch__error_save(&error);
        }
    }
    if (result != HTCH_OK) {
        htch__error_restore(&error);
    }
    return result;
}

void htch__files_reopen(file_system *files, void (*report)(const char *message, void *user),
                        void *user) {
    for (size_t i = 0; i < files->mount_count; i++) {
        file_mount *mount = &files->mounts[i];
        bool is_reopened = false;
        if (htch__mount_reopen(mount, &is_reopened) != HTCH_OK) {
            htch__error_prepend("cannot reload \"%s\", so its old contents stay: ",
                                mount->volume->name);
            saved_error message;
            htch__error_save(&message);
            report(message.text, user);
        }
        files->changes += is_reopened;
    }
}
