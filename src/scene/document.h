/* A scene file, parsed and checked as far as that is possible without its prefabs. Any thread may
 * read one. Each reference among a component's values has become a VALUE_REFERENCE. */
#ifndef HTCH_SCENE_DOCUMENT_H
#define HTCH_SCENE_DOCUMENT_H

#include "base/arena.h"
#include "base/table.h"
#include "prefab/faults.h"
#include "prefab/reference_text.h"

#define SCENE_VERSION 1
#define NO_ENTRY UINT32_MAX

/* One key that the scene names, however often. */
typedef struct scene_reference {
    const value *written; /* its first use */
    value_string text;    /* as it is written there */
    const char *key;
    uint32_t index;
    bool is_deferred, names_prefab;
    bool is_spawned; /* It is the prefab of an entry. */
    struct scene_reference *next;
} scene_reference;

typedef enum given_flag {
    FLAG_NOT_GIVEN,
    FLAG_FALSE,
    FLAG_TRUE,
} given_flag;

/* What an entry or a child says besides its values. */
typedef struct scene_state {
    const char *name;                             /* of a child */
    const struct scene_state *first_child, *next; /* Only those that say anything are listed. */
    double seconds;                               /* with a timer; HTCH_FOREVER for none */
    given_flag inactive, restored;
    bool has_time_left, has_auto_despawn;
    bool is_null;
} scene_state;

typedef struct scene_entry {
    const value *values;
    const value *parent;      /* or NULL */
    const value *node;        /* or NULL */
    const scene_state *state; /* NULL if it has only values */
    uint32_t prefab;          /* the index of its reference */
    uint32_t parent_entry;
    uint32_t group, sibling;
} scene_entry;

typedef struct scene_document {
    memory_arena arena; /* holds this struct too */
    const value *root;
    value_list instances;
    bool is_save;
    scene_entry *entries;
    const char **names; /* by entry */
    uint32_t entry_count, reference_count;
    scene_reference *references; /* in the order of their first use */
    scene_reference *uses;       /* only for a check: a copy for each use, in its own spelling */
    /* Each lists every entry: with parents before children, and with siblings in their order. */
    uint32_t *start_order, *attach_order;
    string_table entries_by_name;
} scene_document;

/* The keys that an entry and a child may have. Each list ends with NULL. */
extern const char *const htch__entry_keys[];
extern const char *const htch__child_keys[];

typedef struct scene_file {
    const htch_allocator *allocator;
    struct file_system *files;
    const char *key;
    const void *bytes;
    size_t size, max_size;
    /* May be NULL. With it, reference 0 is in no list, and stands for each entry's bad "prefab". */
    fault_handler *faults;
} scene_file;

/* Gives HTCH_INVALID only for JSON that does not claim to be a scene. */
htch_status htch__scene_read(const scene_file *file, scene_document **out);
void htch__scene_free(scene_document *document);

/* Finds the entry of "gate" or "gate/hinge", and the path after its name. A message gives only the
 * cause. */
htch_status htch__scene_find(const scene_document *document, const char *text, uint32_t *entry,
                             const char **path);
/* Adds the nearest name to that message. It looks at every entry. */
void htch__scene_suggest_name(const scene_document *document, const char *text);

#endif
