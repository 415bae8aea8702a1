#include "assets/types/kinds.h"

#include "assets/freshness.h"
#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

/* Lists of extensions, each with its NUL. */
static const char image_extensions[] = ".png\0.jpg\0.jpeg\0.tga\0.bmp\0.gif\0.psd";
static const char prefab_extensions[] = ".prefab\0.prefab.json";

/* The length of the list's longest extension that `key` has, or 0. */
static size_t longest_match(const char *key, const void *list, size_t size) {
    const size_t key_length = strlen(key);
    size_t longest = 0;
    for (size_t at = 0, length = 0; at < size; at += length + 1) {
        const char *extension = (const char *)list + at;
        length = strlen(extension);
        if (length > longest && length <= key_length && key[key_length - length] == '.' &&
            htch__key_has_extension(key, extension)) {
            longest = length;
        }
    }
    return longest;
}

/* "body.atlas#leg" was an ordinary key before atlases were read, and stays one for a game that has
 * such a file or a type of its own for atlases. */
static bool may_name_atlas_frame(const htch_assets *assets, const char *key) {
    if (htch__key_sprite_mark(key) == NULL || htch__key_fragment(key) != NULL) {
        return false;
    }
    clean_key atlas;
    htch__key_file(key, &atlas);
    size_t length = 0;
    return htch__custom_kind_of_key(assets, atlas.text, &length) == NULL;
}

static bool has_file(const htch_assets *assets, const char *key) {
    file_source *source = NULL;
    const htch_status status = htch__files_resolve_recent(assets->files, key, &source);
    htch__source_release(source);
    return status == HTCH_OK;
}

/* The longest extension wins, and of two alike the game's own type. */
static const asset_kind *kind_by_name(const htch_assets *assets, const char *key) {
    /* First, because a frame's name may end like a file's. */
    if (htch__key_fragment(key) != NULL) {
        return htch__sprite_kind();
    }
    size_t custom = 0;
    const asset_kind *registered = htch__custom_kind_of_key(assets, key, &custom);
    const byte_buffer *added = &assets->texture_extensions;
    const size_t prefab = longest_match(key, prefab_extensions, sizeof prefab_extensions);
    const size_t image =
        htch__max_size(longest_match(key, added->bytes, added->size),
                       longest_match(key, image_extensions, sizeof image_extensions));
    if (custom >= prefab && custom >= image) {
        return registered != NULL ? registered : htch__bytes_kind();
    }
    return prefab >= image ? assets->prefab_kind : htch__texture_kind();
}

const asset_kind *htch__kind_of_key(const htch_assets *assets, const char *key) {
    const bool is_frame = may_name_atlas_frame(assets, key) && !has_file(assets, key);
    return is_frame ? htch__sprite_kind() : kind_by_name(assets, key);
}

static asset_entry *cached_as_file(const htch_assets *assets, const char *key) {
    cache_key name;
    htch__cache_key(kind_by_name(assets, key), key, &name);
    return htch__table_get(&assets->cache.entries, name.text);
}

const asset_kind *htch__kind_to_load(htch_assets *assets, const char *key) {
    if (!may_name_atlas_frame(assets, key)) {
        return kind_by_name(assets, key);
    }
    htch__assets_unlock(assets);
    const bool is_file = has_file(assets, key);
    htch__assets_lock(assets);
    /* The game may have registered a type meanwhile. */
    const bool is_frame = !is_file && may_name_atlas_frame(assets, key);
    asset_entry *lost_file = is_frame ? cached_as_file(assets, key) : NULL;
    if (lost_file != NULL) {
        htch__cache_forget(lost_file);
    }
    return is_frame ? htch__sprite_kind() : kind_by_name(assets, key);
}

const asset_kind *htch__kind_as_loaded(htch_assets *assets, const char *key) {
    if (!may_name_atlas_frame(assets, key)) {
        return kind_by_name(assets, key);
    }
    htch__assets_lock(assets);
    const bool is_file = cached_as_file(assets, key) != NULL;
    htch__assets_unlock(assets);
    return is_file ? kind_by_name(assets, key) : htch__sprite_kind();
}

bool htch__kind_is_certain(const htch_assets *assets, const char *key, const asset_kind *kind) {
    return !may_name_atlas_frame(assets, key) && kind_by_name(assets, key) == kind;
}

htch_status htch_texture_extension_add(htch_assets *assets, const char *extension) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (extension == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `extension` is NULL", __func__);
    }
    status = htch__check_extension(assets, extension);
    if (status == HTCH_OK && longest_match(extension, prefab_extensions,
                                           sizeof prefab_extensions) == strlen(extension)) {
        status = FAILURE(HTCH_EXISTS, "\"%s\" is the extension of prefabs", extension);
    }
    if (status != HTCH_OK) {
        htch__error_prepend("%s: ", __func__);
        return status;
    }
    htch__assets_lock(assets);
    byte_buffer *added = &assets->texture_extensions;
    added->allocator = assets->allocator;
    if (longest_match(extension, added->bytes, added->size) != strlen(extension)) {
        htch__buffer_append(added, extension, strlen(extension) + 1);
        htch__note_types_changed(assets);
    }
    status = added->failed ? htch__no_memory() : HTCH_OK;
    added->failed = false;
    htch__assets_unlock(assets);
    return status;
}
