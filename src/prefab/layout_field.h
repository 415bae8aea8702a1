/* Writes what a prefab says of one component into that component's struct. */
#ifndef HTCH_PREFAB_LAYOUT_FIELD_H
#define HTCH_PREFAB_LAYOUT_FIELD_H

#include "base/buffer.h"
#include "codec/json/value.h"
#include "prefab/component.h"

/* What a link stands for in one world. */
typedef struct link_target {
    htch_pool pool;
    htch_asset asset;
} link_target;

typedef struct field_context {
    htch_assets *assets;
    htch_asset prefab;
    const link_target *links; /* by the prefab's link index; NULL to only check the document */
    memory_arena *strings;
    byte_buffer *used_assets; /* gets each htch_asset that is written */
} field_context;

/* `data` holds the defaults already. A message starts with the place, then `path`, which is the
 * JSON path of `object`. */
htch_status htch__fields_write(const field_context *context, const component_type *type,
                               const value *object, const char *path, uint8_t *data);

#endif
