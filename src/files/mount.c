#include "files/mount.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/archive.h"
#include "files/folder.h"
#include "files/source_internal.h"

typedef struct mount_walk {
    const file_mount *mount;
    walk_visitor visit;
    void *user;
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

/* Whether the prefix lies at or below this folder. */
static bool leads_to(const path_prefix *prefix, const char *folded) {
    return strncmp(folded, prefix->folded, strlen(folded)) == 0;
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

htch_status htch__mount_resolve(const file_mount *mount, const char *key, const folded_key *folded,
                                file_source **out) {
    clean_key path;
    if (!is_under(&mount->at, folded->text) || !move_path(key, &mount->at, &mount->root, &path)) {
        return HTCH_NOT_FOUND;
    }
    folded_key folded_path;
    if (!is_plain(mount)) {
        htch__path_fold(path.text, path.length, &folded_path);
        folded = &folded_path;
    }
    found_file file;
    const htch_status status =
        mount->volume->methods->find(mount->volume, path.text, folded, &file);
    if (status != HTCH_OK) {
        return status;
    }
    /* What is found for a flawed key may be a link on the way to it. */
    const bool has_spelling =
        file.flaw == HTCH_OK && move_path(file.path.text, &mount->root, &mount->at, &path);
    *out =
        htch__source_of_file(mount->volume, mount->origin, has_spelling ? path.text : key, &file);
    return *out != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

static walk_step visit_as_key(const walked_path *found, void *user) {
    mount_walk *walk = user;
    const file_mount *mount = walk->mount;
    walked_path shown = *found;
    if (!is_under(&mount->root, found->folded)) {
        const bool leads_to_root =
            found->kind == PATH_FOLDER && leads_to(&mount->root, found->folded);
        shown.path = "";
        shown.folded = "";
        return leads_to_root ? walk->visit(&shown, walk->user) : WALK_PAST;
    }
    if (!move_path(found->path, &mount->root, &mount->at, &walk->key)) {
        return WALK_PAST;
    }
    const char *rest = found->folded + mount->root.folded_length;
    const size_t length = strlen(rest);
    if (mount->at.folded_length + length > FOLDED_KEY_MAX) {
        return WALK_PAST;
    }
    memcpy(walk->folded.text, mount->at.folded, mount->at.folded_length);
    memcpy(walk->folded.text + mount->at.folded_length, rest, length + 1);
    shown.path = walk->key.text;
    shown.folded = walk->folded.text;
    return walk->visit(&shown, walk->user);
}

htch_status htch__mount_walk(const file_mount *mount, walk_visitor visit, void *user) {
    file_volume *volume = mount->volume;
    if (is_plain(mount)) {
        return volume->methods->walk(volume, visit, user);
    }
    mount_walk walk = {.mount = mount, .visit = visit, .user = user};
    return volume->methods->walk(volume, visit_as_key, &walk);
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
    const htch_status status = volume->methods->walk(volume, look_for_root, &search);
    if (status == HTCH_OK && !search.is_found) {
        return FAILURE(HTCH_NOT_FOUND, "it has no folder \"%.*s\" to be the root",
                       (int)root->length - 1, root->text);
    }
    return status;
}

static htch_status open_volume(volume_context context, const char *path,
                               const htch_mount_desc *desc, file_volume **out) {
    if (desc->bytes != NULL) {
        return htch__archive_open_bytes(context, path, desc->bytes, desc->size, out);
    }
    if (desc->size != 0) {
        return FAILURE(HTCH_INVALID, "`bytes` is NULL, but `size` is not 0");
    }
    file_facts facts;
    const int error = htch__file_examine(path, &facts);
    if (error != 0) {
        return htch__file_failure(error, "open it");
    }
    return facts.kind == PATH_FOLDER ? htch__folder_open(context, path, out)
                                     : htch__archive_open(context, path, path, out);
}

htch_status htch__mount_open(file_mount *mount, volume_context context, const char *path,
                             const htch_mount_desc *desc) {
    *mount = (file_mount){.arena = {.allocator = context.allocator}};
    htch_status status = make_prefix(&mount->arena, "at", desc->at, &mount->at);
    if (status == HTCH_OK) {
        status = make_prefix(&mount->arena, "root", desc->root, &mount->root);
    }
    if (status == HTCH_OK) {
        status = open_volume(context, path, desc, &mount->volume);
    }
    if (status == HTCH_OK) {
        mount->seen_stamp = mount->volume->is_folder ? 0 : htch__archive_stamp(mount->volume);
        status = check_root(&mount->root, mount->volume);
    }
    if (status != HTCH_OK) {
        htch__mount_close(mount);
    }
    return status;
}

void htch__mount_close(file_mount *mount) {
    htch__volume_release(mount->volume);
    htch__arena_free(&mount->arena);
}

htch_status htch__mount_reopen(file_mount *mount, bool *is_reopened) {
    *is_reopened = false;
    file_volume *old = mount->volume;
    if (old->is_folder || old->real_path.size == 0) {
        return HTCH_OK;
    }
    const char *path = (const char *)old->real_path.bytes;
    file_facts facts;
    (void)htch__file_examine(path, &facts); /* a missing file has the stamp 0 */
    if (facts.stamp == mount->seen_stamp) {
        return HTCH_OK;
    }
    file_volume *volume = NULL;
    const volume_context context = {.allocator = old->allocator, .limits = old->limits};
    htch_status status = htch__archive_open(context, old->name, path, &volume);
    if (status == HTCH_OK) {
        status = check_root(&mount->root, volume);
    }
    /* A lack of memory or of descriptors may pass, though the file stays as it is. */
    if (status != HTCH_NO_MEMORY && status != HTCH_IO_ERROR) {
        mount->seen_stamp = facts.stamp;
    }
    *is_reopened = status == HTCH_OK;
    mount->volume = *is_reopened ? volume : old;
    htch__volume_release(*is_reopened ? old : volume);
    return status;
}
