/* The one place that knows both the asset manager and the kinds that are built on top of it. */
#include <hatchery/assets.h>

#include "assets/kind.h"
#include "prefab/prefab.h"

const char *htch_version(void) {
    return HATCHERY_VERSION;
}

htch_status htch_assets_create(const htch_assets_desc *desc, htch_assets **out) {
    return htch__assets_create(desc, htch__prefab_kind(), out);
}
