/* The limits that are not settings, and the defaults of those that are. */
#ifndef HTCH_BASE_LIMITS_H
#define HTCH_BASE_LIMITS_H

#include <hatchery/assets.h>

#define KEY_MAX 1024
#define JSON_DEPTH_MAX 64
#define BASE_CHAIN_MAX 32
#define CHILD_DEPTH_MAX 32
#define HOOK_DEPTH_MAX 32
#define TREE_INSTANCES_MAX 4096
#define POOL_OBJECTS_MAX 16777216U

#define DEFAULT_MAX_BACKLOG ((size_t)16 << 20)
#define DEFAULT_MAX_REPLICAS 1000000U
#define DEFAULT_MAX_STREAM_KEYS 16384U

static inline htch_limits htch__default_limits(void) {
    return (htch_limits){
        .file_size = (size_t)1 << 30,
        .json_size = (size_t)16 << 20,
        .archive_entries = 1000000,
        .texture_side = 16384,
    };
}

#endif
