#include "assets/types/kinds.h"

#include "assets/state.h"
#include "files/key.h"

static bool is_image(const char *key) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga",
                                             ".bmp", ".gif", ".psd"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (htch__key_has_extension(key, extensions[i])) {
            return true;
        }
    }
    return false;
}

const asset_kind *htch__kind_of_key(const htch_assets *assets, const char *key) {
    /* First, because a frame's name may end like a file's. */
    if (htch__key_fragment(key) != NULL) {
        return htch__sprite_kind();
    }
    const asset_kind *registered = htch__custom_kind_of_key(assets, key);
    if (registered != NULL) {
        return registered;
    }
    if (htch__key_has_prefab_extension(key)) {
        return assets->prefab_kind;
    }
    return is_image(key) ? htch__texture_kind() : htch__bytes_kind();
}
