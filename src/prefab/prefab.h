/* A prefab as the cache holds it: merged with its bases, and checked as far as that is possible
 * without a world's components. */
#ifndef HTCH_PREFAB_PREFAB_H
#define HTCH_PREFAB_PREFAB_H

#include <hatchery/instance.h>

#include "codec/json/value.h"
#include "prefab/policy.h"

typedef struct byte_span {
    uint32_t offset, size;
} byte_span;

/* One "components" object that went into a node. */
typedef struct components_origin {
    const value *written;
    uint32_t node; /* that its file describes: this node, or an ancestor */
} components_origin;

/* The root, or a child written in the prefab. */
typedef struct prefab_node {
    const char *name; /* "" for the root; never holds '/' or '#' */
    uint32_t parent;  /* an earlier node; 0 for the root itself */
    policy_layer policy;
    htch_transform transform;         /* complete, with a unit rotation */
    const value *components;          /* an object whose members are objects, or NULL */
    const components_origin *origins; /* none if all of its files describe the root */
    uint32_t origin_count;
} prefab_node;

typedef struct prefab {
    const prefab_node *nodes; /* depth first, parents before children, siblings as written */
    uint32_t node_count;
    const value *const *links; /* one reference for each distinct prefab that components name */
    uint32_t link_count;
    const value *root; /* the whole merged document, without "base" */
    bool is_partial;   /* Only in a check: a base is missing. */
} prefab;

/* The node that "#" means in `written`, which is among the components of `node`. */
uint32_t htch__prefab_described_node(const prefab_node *node, const value *written);

/* The kind of `.prefab` and `.prefab.json` keys. */
const struct asset_kind *htch__prefab_kind(void);

/* NULL unless `asset` is a loaded prefab. Good until the asset is freed or reloaded. */
const prefab *htch__prefab_of(htch_assets *assets, htch_asset asset);

/* The asset that the prefab holds for a reference that is not a link. */
htch_asset htch__prefab_dependency(htch_assets *assets, htch_asset asset, const value *reference);

#endif
