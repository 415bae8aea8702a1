/* The call that tells which assets are loaded. */
#include "base/listing.h"

#include "assets/entry.h"
#include "assets/state.h"

size_t htch_assets_loaded(htch_assets *assets, htch_asset *out, size_t capacity) {
    if (htch__assets_admit(assets, CALL_READ, __func__) != HTCH_OK ||
        !htch__listing_has_array(out, capacity, __func__)) {
        return 0;
    }
    htch__assets_lock(assets);
    const list_node *loaded = &assets->cache.loaded;
    size_t written = 0;
    for (list_node *node = loaded->next; node != loaded && written < capacity; node = node->next) {
        out[written++] = CONTAINER_OF(node, asset_entry, loaded_link)->handle;
    }
    const size_t count = assets->cache.loaded_count;
    htch__assets_unlock(assets);
    return count;
}
