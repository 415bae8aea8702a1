#include "files/mount.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "files/archive.h"
#include "files/folder.h"

typedef struct mount_walk {
    const file_mount *mount;
    const volume_walk *request;
    clean_key key; /* scratch */
    folded_key folded;
} mount_walk;

static const char *with_slash(memory_arena *arena, const char *text, size_t length) {
    char *copy = htch__arena_alloc(arena, length + 2);
    if (copy != NULL && length > 0) {
        memcpy(copy, text, length);
        copy[length] = '/';
    }
    return copy;
}

static htch_status make_prefix(memory_arena *arena, const char *member, const char *given,
                               path_prefix *out) {
    const char *path = given != NULL ? given : "";
    clean_key clean;
    const htch_status status = htch__path_clean(path, strlen(path), &clean);
    if (status != HTCH_OK) {
        htch__error_prepend("bad `%s`: ", member);
        return status;
    }
    folded_key folded;
    htch__path_fold(clean.text, clean.length, &folded);
    out->text = with_slash(arena, clean.text, clean.length);
    out->folded = with_slash(arena, folded.text, folded.length);
    if (out->text == NULL || out->folded == NULL) {
        return HTCH_NO_MEMORY;
    }
    out->length = strlen(out->text);
    out->folded_length = strlen(out->folded);
    for (size_t i = 0; i < out->length; i++) {
        out->depth += out->text[i] == '/';
    }
    return HTCH_OK;
}

static bool is_under(const path_prefix *prefix, const char *folded) {
    return strncmp(folded, prefix->folded, prefix->folded_length) == 0;
}

/* Whether this is a folder at or above the prefix. */
static bool leads_to(const path_prefix *prefix, const char *folded) {
    const size_t length = strlen(folded);
    return (length == 0 || folded[length - 1] == '/') &&
           strncmp(folded, prefix->folded, length) == 0;
}

/* Takes `from` off a path that is under it, in whatever spelling, and puts `to` in its place. False
 * if that is too long for a key. */
static bool move_path(const char *path, const path_prefix *from, const path_prefix *to,
                      clean_key *out) {
    for (size_t i = 0; i < from->depth; i++) {
        const char *slash = strchr(path, '/');
        path = slash != NULL ? slash + 1 : "";
    }
    const size_t length = strlen(path);
    if (to->length + length > KEY_MAX) {
        return false;
    }
    memcpy(out->text, to->text, to->length);
    memcpy(out->text + to->length, path, length + 1);
    out->length = to->length + length;
    return true;
}

static bool is_plain(const file_mount *mount) {
    return mount->at.length == 0 && mount->root.length == 0;
}

htch_status htch__mount_resolve(const file_mount *mount, const file_query *key, file_source **out) {
    file_query query = *key;
    clean_key path;
    folded_key folded;
    if (!is_plain(mount)) {
        if (!is_under(&mount->at, key->folded->text) ||
            !move_path(key->path, &mount->at, &mount->root, &path)) {
            return HTCH_NOT_FOUND;
        }
        htch__path_fold(path.text, path.length, &folded);
        query.path = path.text;
        query.folded = &folded;
    }
    found_file file;
    const htch_status status = mount->volume->methods->find(mount->volume, &query, &file);
    if (status != HTCH_OK) {
        return status;
    }
    /* What is found for a flawed key may be a link on the way to it. */
    const bool has_spelling =
        file.flaw == HTCH_OK && move_path(file.path.text, &mount->root, &mount->at, &path);
    *out = htch__source_of_file(mount->volume, mount->origin, has_spelling ? path.text : key->path,
                                &file);
    return *out != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

bool htch__mount_key_of(const file_mount *mount, const char *folded, folded_key *out) {
    const bool is_shown = is_under(&mount->root, folded);
    const char *rest = is_shown ? folded + mount->root.folded_length : "";
    const size_t length = strlen(rest);
    out->length = mount->at.folded_length + length;
    if ((!is_shown && !leads_to(&mount->root, folded)) || out->length > FOLDED_KEY_MAX) {
        return false;
    }
    memcpy(out->text, mount->at.folded, mount->at.folded_length);
    memcpy(out->text + mount->at.folded_length, rest, length + 1);
    return true;
}

static walk_step visit_as_key(const walked_path *found, void *user) {
    mount_walk *walk = user;
    const file_mount *mount = walk->mount;
    const bool is_shown = is_under(&mount->root, found->folded);
    if (!htch__mount_key_of(mount, found->folded, &walk->folded) ||
        (is_shown && !move_path(found->path, &mount->root, &mount->at, &walk->key))) {
        return WALK_PAST;
    }
    walked_path shown = *found;
    shown.path = is_shown ? walk->key.text : "";
    shown.folded = is_shown ? walk->folded.text : "";
    return walk->request->visit(&shown, walk->request->user);
}

htch_status htch__mount_walk(const file_mount *mount, const volume_walk *walk) {
    file_volume *volume = mount->volume;
    if (is_plain(mount)) {
        return volume->methods->walk(volume, walk);
    }
    /* An archive's walk has no folders, and a filter may leave no file to show this one. */
    const walked_path at = {
        .kind = PATH_FOLDER, .path = mount->at.text, .folded = mount->at.folded};
    if (walk->filter != NULL && !volume->is_folder) {
        (void)walk->visit(&at, walk->user);
    }
    mount_walk state = {.mount = mount, .request = walk};
    volume_walk inner = {visit_as_key, &state, walk->filter, walk->wrong};
    htch__sketch_move(&inner.wrong, mount->at.folded, mount->root.folded);
    return volume->methods->walk(volume, &inner);
}

typedef struct root_search {
    const path_prefix *root;
    bool is_found;
} root_search;

static walk_step look_for_root(const walked_path *found, void *user) {
    root_search *search = user;
    search->is_found = is_under(search->root, found->folded);
    if (search->is_found) {
        return WALK_STOP;
    }
    return leads_to(search->root, found->folded) ? WALK_ON : WALK_PAST;
}

static htch_status check_root(const path_prefix *root, file_volume *volume) {
    if (root->length == 0) {
        return HTCH_OK;
    }
    root_search search = {.root = root};
    const htch_status status =
        volume->methods->walk(volume, &(volume_walk){.visit = look_for_root, .user = &search});
    if (status == HTCH_OK && !search.is_found) {
        return FAILURE(HTCH_NOT_FOUND, "it has no folder \"%.*s\" to be the root",
                       (int)root->length - 1, root->text);
    }
    return status;
}

htch_status htch__mount_create(const htch_allocator *allocator, const char *path,
                               const htch_mount_desc *desc, file_mount **out) {
    file_mount *mount = htch__calloc(allocator, 1, sizeof *mount);
    *out = mount;
    if (mount == NULL) {
        return HTCH_NO_MEMORY;
    }
    mount->arena.allocator = allocator;
    if (desc->bytes == NULL && desc->size != 0) {
        return FAILURE(HTCH_INVALID, "`bytes` is NULL, but `size` is not 0");
    }
    if (desc->bytes == NULL) {
        /* The game may change its working directory later. */
        byte_buffer whole = {.allocator = allocator};
        htch__absolute_path_append(&whole, path);
        mount->path = whole.failed ? NULL : htch__arena_copy(&mount->arena, (char *)whole.bytes);
        htch__buffer_free(&whole);
    }
    mount->name = htch__arena_copy(&mount->arena, path);
    if (mount->name == NULL || (desc->bytes == NULL && mount->path == NULL)) {
        return htch__no_memory();
    }
    const htch_status status = make_prefix(&mount->arena, "at", desc->at, &mount->at);
    return status == HTCH_OK ? make_prefix(&mount->arena, "root", desc->root, &mount->root)
                             : status;
}

void htch__mount_destroy(file_mount *mount) {
    if (mount != NULL) {
        htch__volume_release(mount->volume);
        htch__arena_free(&mount->arena);
        htch__free(mount->arena.allocator, mount, sizeof *mount);
    }
}

static htch_status open_path(file_mount *mount, const volume_context *context, file_volume **out) {
    file_facts facts;
    const int error = htch__file_examine(mount->path, &facts);
    uint64_t state = facts.stamp;
    /* A folder is read by its real path, so it is the same one while that stays. */
    if (facts.kind == PATH_FOLDER) {
        byte_buffer real = {.allocator = context->allocator};
        htch__real_path_append(&real, mount->path);
        state = real.failed ? 0 : htch__hash(real.bytes, real.size);
        htch__buffer_free(&real);
        if (state == 0) {
            return htch__no_memory();
        }
    }
    if (mount->volume != NULL &&
        (state == mount->seen_state || (error != 0 && mount->volume->is_folder))) {
        return HTCH_OK;
    }
    const htch_status status =
        facts.kind == PATH_FOLDER
            ? htch__folder_open(context, mount->name, mount->path, out)
            : htch__archive_open(context, mount->name, mount->path, NULL, 0, out);
    /* A lack of memory or of descriptors may pass, though the file stays as it is. */
    if (status != HTCH_NO_MEMORY && status != HTCH_IO_ERROR) {
        mount->seen_state = state;
    }
    return status;
}

htch_status htch__mount_open(file_mount *mount, const volume_context *context,
                             const htch_mount_desc *desc, file_volume **out) {
    *out = NULL;
    htch_status status = HTCH_OK;
    if (mount->path != NULL) {
        status = open_path(mount, context, out);
    } else if (desc != NULL) {
        status = htch__archive_open(context, mount->name, NULL, desc->bytes, desc->size, out);
    }
    /* A folder that a link now leads to may get its root later, as any mounted folder may. */
    if (status == HTCH_OK && *out != NULL && (desc != NULL || !(*out)->is_folder)) {
        status = check_root(&mount->root, *out);
    }
    if (status != HTCH_OK) {
        htch__volume_release(*out);
        *out = NULL;
    }
    return status;
}
