#include "world/pool/table.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "files/key.h"
#include "os/allocator.h"

htch_status htch__pool_lookup(const htch_world *world, htch_pool pool, pool_record **out) {
    *out = htch__pool_at(world, pool);
    if (*out == NULL) {
        return FAILURE(HTCH_INVALID, "%u is not a pool of this world; get one from htch_pool_of",
                       pool.id);
    }
    return HTCH_OK;
}

htch_status htch__pool_lookup_root(const htch_world *world, htch_pool pool, pool_record **out) {
    const htch_status status = htch__pool_lookup(world, pool, out);
    if (status == HTCH_OK && (*out)->root != *out) {
        return FAILURE(HTCH_INVALID, "%s is the private pool of a prefab's child; use %s instead",
                       (*out)->key, (*out)->root->key);
    }
    return status;
}

htch_status htch__pool_for_change(const htch_world *world, htch_pool pool, const char *function,
                                  pool_record **out) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, function);
    return status == HTCH_OK ? htch__pool_lookup_root(world, pool, out) : status;
}

htch_status htch__pool_for_request(const htch_world *world, htch_pool pool, const char *function,
                                   pool_record **out) {
    const htch_status status = htch__world_check_request(world, function);
    return status == HTCH_OK ? htch__pool_lookup_root(world, pool, out) : status;
}

htch_policy htch__pool_policy(const htch_world *world, const policy_layer *file,
                              const policy_layer *own) {
    const policy_layer *const layers[] = {&world->policy, file, own};
    return htch__policy_resolve(layers, COUNT_OF(layers));
}

static void free_record(htch_world *world, pool_record *pool) {
    htch__string_free(world->allocator, pool->key);
    htch__string_free(world->allocator, pool->folded_key);
    htch__free(world->allocator, pool, sizeof *pool);
}

static bool make_room_for_record(htch_world *world) {
    pool_record **pools = htch__grow(world->allocator, world->pools, &world->pool_capacity,
                                     (size_t)world->pool_count + 1, sizeof(pool_record *));
    if (pools == NULL) {
        return false;
    }
    world->pools = pools;
    return htch__table_reserve(&world->pools_by_key, (size_t)world->pool_count + 1);
}

static htch_status find_or_add(htch_world *world, const char *key, const char *folded,
                               pool_record *root, pool_record **out) {
    *out = htch__table_get(&world->pools_by_key, folded);
    if (*out != NULL) {
        return HTCH_OK;
    }
    pool_record *pool =
        make_room_for_record(world) ? htch__calloc(world->allocator, 1, sizeof *pool) : NULL;
    if (pool == NULL) {
        return HTCH_NO_MEMORY;
    }
    pool->key = htch__string_copy(world->allocator, key);
    pool->folded_key = htch__string_copy(world->allocator, folded);
    /* The alarm is promised now, so that starting a countdown can never fail. */
    if (pool->key == NULL || pool->folded_key == NULL ||
        !htch__wheel_reserve(&world->alarms, root == NULL ? 1 : 0)) {
        free_record(world, pool);
        return HTCH_NO_MEMORY;
    }
    pool->root = root != NULL ? root : pool;
    pool->policy = htch__pool_policy(world, &pool->file_policy, &pool->own_policy);
    htch__list_init(&pool->stores);
    pool->load.pool = pool;
    world->alarms.promised += root == NULL;
    world->pools[world->pool_count++] = pool;
    pool->id.id = world->pool_count;
    (void)htch__table_set(&world->pools_by_key, pool->folded_key, pool);
    *out = pool;
    return HTCH_OK;
}

pool_record *htch__pool_find(const htch_world *world, const char *key) {
    folded_key folded;
    htch__key_fold(key, &folded);
    return htch__table_get(&world->pools_by_key, folded.text);
}

htch_status htch__pool_for_key(htch_world *world, const char *key, pool_record **out) {
    folded_key folded;
    htch__key_fold(key, &folded);
    return find_or_add(world, key, folded.text, NULL, out);
}

htch_status htch__pool_id_for_key(htch_world *world, const char *key, htch_pool *out) {
    pool_record *pool = NULL;
    const htch_status status = htch__pool_for_key(world, key, &pool);
    *out = status == HTCH_OK ? pool->id : (htch_pool){0};
    return status;
}

htch_status htch__pool_for_child(htch_world *world, pool_record *root, const char *path,
                                 pool_record **out) {
    byte_buffer key = {.allocator = world->allocator};
    byte_buffer folded = {.allocator = world->allocator};
    htch__buffer_format(&key, "%s#%s", root->key, path);
    folded_key folded_path;
    if (strlen(path) <= KEY_MAX) {
        htch__path_fold(path, strlen(path), &folded_path);
        path = folded_path.text;
    }
    /* No clean key has a backslash, so this cannot be a file's. */
    htch__buffer_format(&folded, "%s\\%s", root->folded_key, path);
    const htch_status status =
        key.failed || folded.failed
            ? HTCH_NO_MEMORY
            : find_or_add(world, (const char *)key.bytes, (const char *)folded.bytes, root, out);
    htch__buffer_free(&key);
    htch__buffer_free(&folded);
    return status;
}

void htch__pools_free(htch_world *world) {
    for (uint32_t i = 0; i < world->pool_count; i++) {
        free_record(world, world->pools[i]);
    }
    htch__free(world->allocator, world->pools, world->pool_capacity * sizeof(pool_record *));
    htch__table_free(&world->pools_by_key);
}

/* Cuts "ship.prefab#trail" in two and returns the child's path. NULL for any other key. */
static const char *split_child_key(char *key) {
    char *mark = strrchr(key, '#');
    if (mark == NULL) {
        return NULL;
    }
    *mark = '\0';
    if (htch__key_has_prefab_extension(key)) {
        return mark + 1;
    }
    *mark = '#';
    return NULL;
}

htch_pool htch_pool_of(htch_world *world, const char *key) {
    clean_key clean;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__key_clean(key, &clean) != HTCH_OK) {
        return (htch_pool){0};
    }
    const char *child = split_child_key(clean.text);
    pool_record *pool = NULL;
    htch_status status = htch__pool_for_key(world, clean.text, &pool);
    if (status == HTCH_OK && child != NULL) {
        status = htch__pool_for_child(world, pool, child, &pool);
    }
    return status == HTCH_OK ? pool->id : (htch_pool){0};
}

const char *htch_pool_key(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__pool_lookup(world, pool, &record) != HTCH_OK) {
        return NULL;
    }
    return record->key;
}

htch_status htch__pool_check_size(const pool_record *pool, uint64_t objects) {
    if (objects > POOL_OBJECTS_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "%s: a pool holds at most %u objects", pool->key,
                       POOL_OBJECTS_MAX);
    }
    return HTCH_OK;
}

void htch__pool_add_bytes(htch_world *world, pool_record *pool, size_t bytes) {
    pool->bytes += bytes;
    if (pool->root != pool) {
        pool->root->bytes += bytes;
    }
    htch__assets_add_pool_bytes(world->assets, bytes);
}

void htch__pool_remove_bytes(htch_world *world, pool_record *pool, size_t bytes) {
    pool->bytes -= bytes;
    if (pool->root != pool) {
        pool->root->bytes -= bytes;
    }
    htch__assets_remove_pool_bytes(world->assets, bytes);
}

void *htch__pool_alloc(htch_world *world, pool_record *pool, size_t size, size_t align) {
    void *memory = htch__alloc_aligned(world->allocator, size, align);
    if (memory != NULL) {
        htch__pool_add_bytes(world, pool, size);
    }
    if (pool->root->avoids_huge_pages) {
        htch__allow_huge_pages(world->allocator, memory, size, false);
    }
    return memory;
}

void htch__pool_free(htch_world *world, pool_record *pool, void *memory, size_t size) {
    if (memory != NULL) {
        htch__free(world->allocator, memory, size);
        htch__pool_remove_bytes(world, pool, size);
    }
}
