/** @file
 * Scenes: levels and saved games, which are the same kind of file.
 */
#ifndef HATCHERY_SCENE_H
#define HATCHERY_SCENE_H

#include <hatchery/inspect.h>
#include <hatchery/instance.h>

#ifdef __cplusplus
extern "C" {
#endif

/** All that it points to is good during the callback. */
typedef struct htch_scene_event {
    htch_world *world;
    const char *key; /**< As it was asked for. */
    htch_status status;
    const char *error;              /**< NULL on success. */
    size_t count;                   /**< Of the file's entries; 0 on failure. */
    const htch_instance *instances; /**< One for each, in file order; none if it was skipped. */
    const char *const *names;       /**< One for each; NULL if it has no name. */
} htch_scene_event;

typedef struct htch_scene_desc {
    /** Without it, a failure is logged. */
    void (*on_complete)(const htch_scene_event *event, void *user);
    void *user;
    uint32_t group;     /**< Unless it is 0, it outranks each entry's own. */
    int priority;       /**< Of the file and of all that it loads. */
    htch_vec3 position; /**< Added to each entry that has no parent. */
    bool inactive;      /**< Leave every instance for htch_activate(). */
    bool lenient;       /**< Log and skip what no longer exists or fits, as in an old save. */
    void *reserved_[4]; /**< Leave it zero. */
} htch_scene_desc;

/** Reads the scene file `key` afresh, loads what it needs, and in a later update spawns all of its
 * entries or none. `desc` may be NULL. Despawning its group, the pool or group of an entry, or
 * everything cancels it. Call from: top level or a callback. */
HTCH_API htch_status htch_scene_spawn(htch_world *world, const char *key,
                                      const htch_scene_desc *desc);

typedef struct htch_save_desc {
    uint32_t group; /**< 0: every instance. */
    /** Returns false to leave an instance out, with its prefab's children. It may only read. */
    bool (*filter)(const htch_instance *instance, void *user);
    void *user;
    void *reserved_[4]; /**< Leave it zero. */
} htch_save_desc;

/** Hands the live instances to `receive` as the text of a scene, and changes nothing. `desc` may be
 * NULL. `receive` does not run on failure, and may only read. Returns HTCH_TOO_LARGE for a scene
 * that could not be read again. Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_scene_save(htch_world *world, const htch_save_desc *desc,
                                     htch_receive_text *receive, void *user);

/** For tools: reads the scene file `key` now, checks all that needs no other file, and visits the
 * first reference to each key. It loads nothing. Returns HTCH_INVALID for JSON that has no member
 * "hatchery_scene". Call from: top level or a callback. */
HTCH_API htch_status htch_scene_inspect(htch_assets *assets, const char *key,
                                        void (*visit)(const htch_reference *reference, void *user),
                                        void *user);

/** For tools: reads and checks the file as htch_scene_inspect() does, and hands it to `receive` as
 * plain JSON with sorted keys. Call from: top level or a callback. */
HTCH_API htch_status htch_scene_json(htch_assets *assets, const char *key,
                                     htch_receive_text *receive, void *user);

#ifdef __cplusplus
}
#endif

#endif
