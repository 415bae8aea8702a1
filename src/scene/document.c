#include "scene/document.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "codec/json/json.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"

static const char *const scene_keys[] = {"hatchery_scene", "saved", "instances", NULL};
const char *const htch__entry_keys[] = {
    "prefab", "transform", "components", "children", "name",      "parent",       "group",
    "node",   "sibling",   "inactive",   "restored", "time_left", "auto_despawn", NULL,
};
const char *const htch__child_keys[] = {
    "transform", "components", "children",     "inactive",
    "restored",  "time_left",  "auto_despawn", NULL,
};

/* These follow htch__entry_keys. */
typedef enum entry_key {
    KEY_PREFAB,
    KEY_TRANSFORM,
    KEY_COMPONENTS,
    KEY_CHILDREN,
    KEY_NAME,
    KEY_PARENT,
    KEY_GROUP,
    KEY_NODE,
    KEY_SIBLING,
    KEY_INACTIVE,
    KEY_RESTORED,
    KEY_TIME_LEFT,
    KEY_AUTO_DESPAWN,
    KEY_COUNT,
} entry_key;

typedef struct scene_reader {
    scene_document *document;
    const value *root;
    struct file_system *files;
    fault_handler *faults;
    scene_reference **last_reference, **last_use;
    string_table by_text, by_key;
    scene_reference *latest; /* Neighbouring entries tend to name one prefab. */
    bool has_siblings;
} scene_reader;

/* A check goes on without a member that is bad. */
static htch_status excuse(const scene_reader *reader, const value **member, htch_status status) {
    if (status == HTCH_OK || htch__excuse_member(reader->faults, *member, status) != HTCH_OK) {
        return status;
    }
    *member = NULL;
    return HTCH_OK;
}

/* --- References --- */

/* A key that is both loaded and deferred has a reference for each. */
static scene_reference *reference_for(scene_reader *reader, const value *text,
                                      const file_reference *read) {
    memory_arena *arena = &reader->document->arena;
    folded_key folded;
    htch__key_fold(read->key.text, &folded);
    char *name = htch__arena_take(arena, folded.length + 2, 1);
    if (name == NULL) {
        return NULL;
    }
    name[0] = read->is_deferred ? '?' : '@';
    memcpy(name + 1, folded.text, folded.length + 1);
    table_entry *known = htch__table_enter(&reader->by_key, name);
    if (known == NULL || known->value != NULL) {
        return known != NULL ? known->value : NULL;
    }
    scene_reference *reference = htch__arena_alloc(arena, sizeof *reference);
    const char *key = htch__arena_copy(arena, read->key.text);
    if (reference == NULL || key == NULL) {
        return NULL;
    }
    *reference = (scene_reference){.written = text,
                                   .text = text->string,
                                   .key = key,
                                   .index = reader->document->reference_count++,
                                   .is_deferred = read->is_deferred,
                                   .names_prefab = read->names_prefab};
    *reader->last_reference = reference;
    reader->last_reference = &reference->next;
    known->value = reference;
    return reference;
}

static htch_status find_reference(scene_reader *reader, const value *text, scene_reference **out) {
    const value_string *latest = reader->latest != NULL ? &reader->latest->text : NULL;
    if (latest != NULL && latest->length == text->string.length &&
        memcmp(latest->text, text->string.text, latest->length) == 0) {
        *out = reader->latest;
        return HTCH_OK;
    }
    *out = htch__table_get(&reader->by_text, text->string.text);
    if (*out != NULL && strlen(text->string.text) == text->string.length) {
        reader->latest = *out;
        return HTCH_OK;
    }
    file_reference read;
    const htch_status status = htch__reference_read(reader->files, text, &read);
    if (status != HTCH_OK) {
        htch__locate_value(reader->root, text);
        return status == HTCH_INVALID ? HTCH_BAD_DATA : status;
    }
    *out = reference_for(reader, text, &read);
    const bool is_added =
        *out != NULL && htch__table_set(&reader->by_text, text->string.text, *out);
    return is_added ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status add_use(scene_reader *reader, const value *text, const scene_reference *used) {
    memory_arena *arena = &reader->document->arena;
    scene_reference *use = htch__arena_alloc(arena, sizeof *use);
    if (use == NULL) {
        return HTCH_NO_MEMORY;
    }
    *use = *used;
    use->written = text;
    use->text = text->string;
    use->next = NULL;
    *reader->last_use = use;
    reader->last_use = &use->next;
    if (strcmp(text->string.text, used->text.text) == 0) {
        return HTCH_OK;
    }
    file_reference read;
    const htch_status status = htch__reference_read(reader->files, text, &read);
    use->key = status == HTCH_OK ? htch__arena_copy(arena, read.key.text) : used->key;
    return use->key != NULL ? status : HTCH_NO_MEMORY;
}

static htch_status add_reference(scene_reader *reader, const value *text, scene_reference **out) {
    const htch_status status = find_reference(reader, text, out);
    return status == HTCH_OK && reader->faults != NULL ? add_use(reader, text, *out) : status;
}

/* Reading a reference can take a look at the disk, which an update must not do for each value. So
 * the value is given the result, while nobody else can see the tree. */
static htch_status resolve_reference(scene_reader *reader, const value *text) {
    scene_reference *reference = NULL;
    const htch_status status = add_reference(reader, text, &reference);
    if (status == HTCH_OK) {
        value *resolved = (value *)text;
        resolved->kind = VALUE_REFERENCE;
        resolved->reference =
            (value_reference){.key = reference->key,
                              .index = reference->index,
                              .is_link = reference->names_prefab && !reference->is_deferred,
                              .is_deferred = reference->is_deferred};
    }
    return status;
}

static htch_status add_references_in(scene_reader *reader, const value *given) {
    if (htch__is_reference(given)) {
        return excuse(reader, &given, resolve_reference(reader, given));
    }
    htch_status status = HTCH_OK;
    const bool has_any = given->has_at_sign && htch__value_is_list(given);
    for (size_t i = 0; has_any && i < given->list.count && status == HTCH_OK; i++) {
        status = add_references_in(reader, &given->list.items[i]);
    }
    return status;
}

/* --- What entries and children have in common --- */

static bool is_text(const value *given) {
    return given->kind == VALUE_STRING && strlen(given->string.text) == given->string.length;
}

static htch_status check_time(const value *root, const value *given) {
    if (given == NULL || (is_text(given) && strcmp(given->string.text, "never") == 0)) {
        return HTCH_OK;
    }
    if (given->kind != VALUE_NUMBER) {
        return htch__wrong_type(root, given, "a number of seconds or \"never\"");
    }
    if (given->number.real < 0) {
        return BAD_VALUE(root, given, "a time cannot be negative; for no timer, write \"never\"");
    }
    return HTCH_OK;
}

static htch_status check_flag(const value *root, const value *given) {
    return given != NULL && given->kind != VALUE_BOOL
               ? htch__wrong_type(root, given, "true or false")
               : HTCH_OK;
}

static htch_status check_object(const value *root, const value *given) {
    return given != NULL && given->kind != VALUE_OBJECT ? htch__wrong_type(root, given, "an object")
                                                        : HTCH_OK;
}

static htch_status check_state(const scene_reader *reader, const value **given) {
    const value *root = reader->root;
    htch_status status = HTCH_OK;
    for (size_t key = KEY_INACTIVE; key <= KEY_RESTORED && status == HTCH_OK; key++) {
        status = excuse(reader, &given[key], check_flag(root, given[key]));
    }
    if (status == HTCH_OK && given[KEY_TIME_LEFT] != NULL && given[KEY_AUTO_DESPAWN] != NULL) {
        status = BAD_NAME(root, given[KEY_AUTO_DESPAWN],
                          "an instance has one timer, so give \"time_left\" or \"auto_despawn\"");
        status = htch__excuse(reader->faults, status);
    }
    for (size_t key = KEY_TIME_LEFT; key <= KEY_AUTO_DESPAWN && status == HTCH_OK; key++) {
        status = excuse(reader, &given[key], check_time(root, given[key]));
    }
    return status;
}

static given_flag flag_of(const value *given) {
    if (given == NULL) {
        return FLAG_NOT_GIVEN;
    }
    return given->boolean ? FLAG_TRUE : FLAG_FALSE;
}

static bool gives_state(const value *const *given) {
    return given[KEY_INACTIVE] != NULL || given[KEY_RESTORED] != NULL ||
           given[KEY_TIME_LEFT] != NULL || given[KEY_AUTO_DESPAWN] != NULL;
}

/* As in a prefab, an `auto_despawn` of 0 is none. */
static scene_state state_of(const value *const *given) {
    scene_state state = {.inactive = flag_of(given[KEY_INACTIVE]),
                         .restored = flag_of(given[KEY_RESTORED]),
                         .has_time_left = given[KEY_TIME_LEFT] != NULL,
                         .has_auto_despawn = given[KEY_AUTO_DESPAWN] != NULL,
                         .seconds = HTCH_FOREVER};
    const value *time = given[state.has_time_left ? KEY_TIME_LEFT : KEY_AUTO_DESPAWN];
    if (time != NULL && time->kind == VALUE_NUMBER &&
        (state.has_time_left || time->number.real > 0)) {
        state.seconds = fabs(time->number.real);
    }
    return state;
}

static htch_status keep_state(const scene_reader *reader, scene_state state, scene_state **out) {
    *out = htch__arena_take(&reader->document->arena, sizeof state, _Alignof(scene_state));
    if (*out != NULL) {
        **out = state;
    }
    return *out != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

/* Sorts the members of an entry or a child by key. A null is a member not given. */
static htch_status gather(const scene_reader *reader, const value *object, const value **given) {
    const value *root = reader->root;
    if (object->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, object, "an object");
    }
    for (size_t i = 0; i < object->list.count; i++) {
        const value *member = &object->list.items[i];
        size_t key = 0;
        while (key < KEY_COUNT && (htch__entry_keys[key][0] != member->name[0] ||
                                   strcmp(htch__entry_keys[key], member->name) != 0)) {
            key++;
        }
        if (key < KEY_COUNT) {
            given[key] = member->kind != VALUE_NULL ? member : NULL;
        } else if (strcmp(member->name, "$schema") != 0 &&
                   excuse(reader, &member, htch__unknown_key(root, member, htch__entry_keys)) !=
                       HTCH_OK) {
            return HTCH_BAD_DATA;
        }
    }
    return HTCH_OK;
}

static htch_status read_values(scene_reader *reader, const value **given, scene_state **out);

static htch_status read_child(scene_reader *reader, const value *child, scene_state **out) {
    if (child->kind == VALUE_NULL) {
        return keep_state(reader, (scene_state){.is_null = true}, out);
    }
    const value *given[KEY_COUNT] = {0};
    htch_status status = htch__check_keys(reader->root, child, htch__child_keys, reader->faults);
    if (status == HTCH_OK) {
        status = gather(reader, child, given);
    }
    return status == HTCH_OK ? read_values(reader, given, out) : status;
}

static htch_status read_children(scene_reader *reader, value_list children,
                                 const scene_state **first) {
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < children.count && status == HTCH_OK; i++) {
        const value *child = &children.items[i];
        scene_state *state = NULL;
        status = excuse(reader, &child, read_child(reader, child, &state));
        if (state != NULL) {
            state->name = children.items[i].name;
            state->next = *first;
            *first = state;
        }
    }
    return status;
}

/* `*out` stays NULL unless the object, or a child of it, has more than values. */
static htch_status read_values(scene_reader *reader, const value **given, scene_state **out) {
    htch_status status = HTCH_OK;
    for (size_t key = KEY_TRANSFORM; key <= KEY_CHILDREN && status == HTCH_OK; key++) {
        status = excuse(reader, &given[key], check_object(reader->root, given[key]));
    }
    const bool has_state = gives_state(given);
    if (status == HTCH_OK && has_state) {
        status = check_state(reader, given);
    }
    if (status == HTCH_OK && given[KEY_COMPONENTS] != NULL && given[KEY_COMPONENTS]->has_at_sign) {
        status = add_references_in(reader, given[KEY_COMPONENTS]);
    }
    const scene_state *first_child = NULL;
    if (status == HTCH_OK && given[KEY_CHILDREN] != NULL) {
        status = read_children(reader, given[KEY_CHILDREN]->list, &first_child);
    }
    if (status != HTCH_OK || (!has_state && first_child == NULL)) {
        return status;
    }
    scene_state state = state_of(given);
    state.first_child = first_child;
    return keep_state(reader, state, out);
}

/* --- Entries --- */

static htch_status read_prefab(scene_reader *reader, scene_entry *entry, const value *given) {
    const value *root = reader->root;
    if (given == NULL) {
        return BAD_VALUE(root, entry->values, "an entry needs a \"prefab\", such as \"@a.prefab\"");
    }
    if (given->kind != VALUE_STRING) {
        return htch__wrong_type(root, given, "a reference such as \"@coin.prefab\"");
    }
    if (!htch__is_reference(given)) {
        const char *key = given->string.text + strspn(given->string.text, "@");
        return BAD_VALUE(root, given, "a reference starts with one @: write \"@%.*s\"",
                         htch__quotable_length(key), key);
    }
    scene_reference *reference = NULL;
    const htch_status status = add_reference(reader, given, &reference);
    if (status != HTCH_OK) {
        return status;
    }
    if (reference->is_deferred) {
        return BAD_VALUE(root, given, "an entry's prefab cannot be deferred; leave out the ?");
    }
    if (!reference->names_prefab) {
        return BAD_VALUE(root, given, "expected a prefab, not \"@%s\"", reference->key);
    }
    reference->is_spawned = true;
    entry->prefab = reference->index;
    return HTCH_OK;
}

static htch_status read_name(scene_reader *reader, scene_entry *entry, const value *given) {
    scene_document *document = reader->document;
    if (given->kind != VALUE_STRING) {
        return htch__wrong_type(reader->root, given, "a name in quotes");
    }
    const char *name = given->string.text;
    if (!is_text(given) || *name == '\0' || strchr(name, '/') != NULL) {
        return BAD_VALUE(reader->root, given, "a name cannot be empty, or hold '/' or \\u0000");
    }
    if (given->string.length > KEY_MAX) {
        (void)BAD_VALUE(reader->root, given, "the name is past the limit of %d bytes", KEY_MAX);
        return HTCH_TOO_LARGE;
    }
    table_entry *known = htch__table_enter(&document->entries_by_name, name);
    if (known == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (known->value != NULL) {
        const scene_entry *other = known->value;
        return BAD_VALUE(reader->root, given, "\"%s\" is already the name of the entry on line %u",
                         name, (unsigned)other->values->line);
    }
    known->value = entry;
    document->names[entry - document->entries] = name;
    return HTCH_OK;
}

static htch_status read_count(const value *root, const value *given, uint32_t *out) {
    if (given == NULL) {
        return HTCH_OK;
    }
    if (given->kind != VALUE_NUMBER || !htch__number_is_integer(given->number) ||
        given->number.real < 0 || given->number.magnitude > UINT32_MAX) {
        return BAD_VALUE(root, given, "expected a whole number from 0 to %" PRIu32, UINT32_MAX);
    }
    *out = (uint32_t)given->number.magnitude;
    return HTCH_OK;
}

static htch_status check_node(const value *root, const value *given) {
    if (given != NULL && !is_text(given)) {
        return BAD_VALUE(root, given, "expected a child's path, such as \"turret/barrel\"");
    }
    return HTCH_OK;
}

static htch_status check_parent(const value *root, const value *given) {
    if (given != NULL && (!is_text(given) || *given->string.text != '#')) {
        return BAD_VALUE(root, given, "expected # and an entry's name, such as \"#gate\"");
    }
    return HTCH_OK;
}

static htch_status read_relatives(scene_reader *reader, scene_entry *entry,
                                  const value *const *given) {
    const value *root = reader->root;
    entry->parent = given[KEY_PARENT];
    entry->node = given[KEY_NODE];
    reader->has_siblings |= given[KEY_SIBLING] != NULL;
    htch_status status = excuse(reader, &entry->node, check_node(root, entry->node));
    if (status == HTCH_OK) {
        status = excuse(reader, &entry->parent, check_parent(root, entry->parent));
    }
    if (status == HTCH_OK) {
        status = htch__excuse(reader->faults, read_count(root, given[KEY_GROUP], &entry->group));
    }
    if (status == HTCH_OK) {
        status =
            htch__excuse(reader->faults, read_count(root, given[KEY_SIBLING], &entry->sibling));
    }
    return status;
}

static htch_status read_entry(scene_reader *reader, scene_entry *entry, const value *object) {
    const value *given[KEY_COUNT] = {0};
    *entry = (scene_entry){.values = object, .parent_entry = NO_ENTRY};
    htch_status status = gather(reader, object, given);
    if (status == HTCH_OK) {
        status = htch__excuse(reader->faults, read_prefab(reader, entry, given[KEY_PREFAB]));
    }
    if (status == HTCH_OK && given[KEY_NAME] != NULL) {
        status = htch__excuse(reader->faults, read_name(reader, entry, given[KEY_NAME]));
    }
    if (status == HTCH_OK) {
        status = read_relatives(reader, entry, given);
    }
    scene_state *state = NULL;
    if (status == HTCH_OK) {
        status = read_values(reader, given, &state);
    }
    entry->state = state;
    return status;
}

/* --- Names and parents --- */

htch_status htch__scene_find(const scene_document *document, const char *text, uint32_t *entry,
                             const char **path) {
    char name[KEY_MAX + 2];
    const size_t length = strcspn(text, "/");
    const size_t kept = length <= KEY_MAX ? length : KEY_MAX + 1;
    memcpy(name, text, kept);
    name[kept] = '\0';
    const scene_entry *found = htch__table_get(&document->entries_by_name, name);
    if (found != NULL) {
        *entry = (uint32_t)(found - document->entries);
        *path = text + length + (text[length] == '/');
        return HTCH_OK;
    }
    return FAILURE(HTCH_BAD_DATA, "no entry has the name \"%.*s\"", htch__quotable_length(name),
                   name);
}

void htch__scene_suggest_name(const scene_document *document, const char *text) {
    clean_key name = {.length = strcspn(text, "/")};
    if (name.length > KEY_MAX) {
        return;
    }
    memcpy(name.text, text, name.length);
    suggestion nearest = {.wrong = name.text};
    for (uint32_t i = 0; i < document->entry_count; i++) {
        if (document->names[i] != NULL) {
            htch__suggest_consider(&nearest, document->names[i]);
        }
    }
    htch__suggest_append(&nearest);
}

static htch_status find_parent(const scene_reader *reader, scene_entry *entry) {
    const char *name = entry->parent->string.text + 1;
    const char *path = NULL;
    if (htch__scene_find(reader->document, name, &entry->parent_entry, &path) == HTCH_OK) {
        return HTCH_OK;
    }
    if (htch__faults_are_few(reader->faults)) {
        htch__scene_suggest_name(reader->document, name);
    }
    htch__locate_value(reader->root, entry->parent);
    return excuse(reader, &entry->parent, HTCH_BAD_DATA);
}

static htch_status explain_cycle(const scene_document *document, uint32_t first) {
    htch__error_set("the parents form a cycle: %s", document->names[first]);
    uint32_t at = first;
    do {
        at = document->entries[at].parent_entry;
        htch__error_append(" -> %s", document->names[at]);
    } while (at != first && strlen(htch_last_error()) < KEY_MAX);
    htch__locate_value(document->root, document->entries[first].parent);
    return HTCH_BAD_DATA;
}

/* Lists each entry after those of its ancestors that are not listed yet. `walks` starts zeroed, and
 * gets the number of the walk that reached each entry. */
static htch_status order_parents_first(const scene_reader *reader, uint32_t *walks) {
    const scene_document *document = reader->document;
    uint32_t *order = document->start_order;
    uint32_t count = 0;
    for (uint32_t walk = 1; walk <= document->entry_count; walk++) {
        uint32_t first = count;
        uint32_t at = walk - 1;
        for (; at != NO_ENTRY && walks[at] == 0; at = document->entries[at].parent_entry) {
            walks[at] = walk;
            order[count++] = at;
        }
        if (at != NO_ENTRY && walks[at] == walk) {
            if (htch__excuse(reader->faults, explain_cycle(document, at)) != HTCH_OK) {
                return HTCH_BAD_DATA;
            }
            /* A check goes on with the cycle cut open. */
            document->entries[order[count - 1]].parent = NULL;
            document->entries[order[count - 1]].parent_entry = NO_ENTRY;
        }
        for (uint32_t end = count; first + 1 < end; first++, end--) {
            const uint32_t moved = order[first];
            order[first] = order[end - 1];
            order[end - 1] = moved;
        }
    }
    return HTCH_OK;
}

static int compare_ranks(const void *left, const void *right) {
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static htch_status order_siblings(scene_document *document, bool has_siblings) {
    const uint32_t count = document->entry_count;
    for (uint32_t i = 0; i < count; i++) {
        document->attach_order[i] = i;
    }
    if (!has_siblings) {
        return HTCH_OK;
    }
    uint64_t *ranks = htch__arena_alloc(&document->arena, count * sizeof *ranks);
    if (ranks == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = (uint64_t)document->entries[i].sibling << 32 | i;
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    for (uint32_t i = 0; i < count; i++) {
        document->attach_order[i] = (uint32_t)ranks[i];
    }
    return HTCH_OK;
}

/* --- The whole file --- */

/* The version comes first, because a later one may have any other members. */
static htch_status check_version(const value *root) {
    const value *version = htch__value_member(root, "hatchery_scene");
    if (version == NULL) {
        (void)BAD_VALUE(root, root, "this is not a scene, which has \"hatchery_scene\": 1");
        return HTCH_INVALID;
    }
    if (version->kind != VALUE_NUMBER || !htch__number_is_integer(version->number) ||
        version->number.real < 1) {
        return BAD_VALUE(root, version, "expected the format's version, which is %d",
                         SCENE_VERSION);
    }
    if (version->number.magnitude > SCENE_VERSION) {
        (void)BAD_VALUE(root, version,
                        "the scene is of version %" PRIu64 ", but this library reads only up to %d",
                        version->number.magnitude, SCENE_VERSION);
        return HTCH_UNSUPPORTED;
    }
    return HTCH_OK;
}

static htch_status read_entries(scene_reader *reader, value_list objects) {
    scene_document *document = reader->document;
    memory_arena *arena = &document->arena;
    const size_t count = objects.count;
    document->instances = objects;
    document->entry_count = (uint32_t)count;
    document->entries = htch__arena_take(arena, count * sizeof(scene_entry), sizeof(void *));
    document->names = htch__arena_alloc(arena, count * sizeof(char *));
    document->start_order = htch__arena_alloc(arena, count * sizeof(uint32_t));
    document->attach_order = htch__arena_alloc(arena, count * sizeof(uint32_t));
    if (document->entries == NULL || document->names == NULL || document->start_order == NULL ||
        document->attach_order == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < count && status == HTCH_OK; i++) {
        htch__values_prefetch(objects, i);
        status = read_entry(reader, &document->entries[i], &objects.items[i]);
        status = htch__excuse(reader->faults, status);
    }
    for (size_t i = 0; i < count && status == HTCH_OK; i++) {
        scene_entry *entry = &document->entries[i];
        status = entry->parent != NULL ? find_parent(reader, entry) : HTCH_OK;
    }
    if (status == HTCH_OK) {
        status = order_parents_first(reader, document->attach_order);
    }
    return status == HTCH_OK ? order_siblings(document, reader->has_siblings) : status;
}

static htch_status read_scene(scene_document *document, const scene_file *file) {
    const value *root = document->root;
    const value *saved = htch__given_member(root, "saved");
    const value *instances = htch__value_member(root, "instances");
    if (htch__check_keys(root, root, scene_keys, file->faults) != HTCH_OK ||
        htch__excuse(file->faults, check_flag(root, saved)) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (instances == NULL) {
        return BAD_VALUE(root, root, "a scene needs \"instances\", an array of entries");
    }
    if (instances->kind != VALUE_ARRAY) {
        return htch__wrong_type(root, instances, "an array of entries");
    }
    document->is_save = saved != NULL && saved->kind == VALUE_BOOL && saved->boolean;
    document->reference_count = file->faults != NULL ? 1 : 0;
    scene_reader reader = {.document = document,
                           .root = root,
                           .files = file->files,
                           .faults = file->faults,
                           .last_reference = &document->references,
                           .last_use = &document->uses,
                           .by_text.allocator = file->allocator,
                           .by_key.allocator = file->allocator};
    const htch_status status = read_entries(&reader, instances->list);
    htch__table_free(&reader.by_text);
    htch__table_free(&reader.by_key);
    return status;
}

htch_status htch__scene_read(const scene_file *file, scene_document **out) {
    memory_arena arena = {.allocator = file->allocator};
    scene_document *document = htch__arena_alloc(&arena, sizeof *document);
    if (document == NULL) {
        return HTCH_NO_MEMORY;
    }
    document->arena = arena;
    document->entries_by_name.allocator = file->allocator;
    const json_options options = {.file = file->key, .max_size = file->max_size};
    htch_status status =
        htch__json_parse(&document->arena, file->bytes, file->size, &options, &document->root);
    if (status == HTCH_OK) {
        status = check_version(document->root);
        status = status == HTCH_BAD_DATA ? htch__excuse(file->faults, status) : status;
    }
    if (status == HTCH_OK) {
        status = read_scene(document, file);
    }
    if (status == HTCH_OK) {
        *out = document;
    } else {
        htch__scene_free(document);
    }
    return status;
}

void htch__scene_free(scene_document *document) {
    if (document != NULL) {
        memory_arena arena = document->arena;
        htch__table_free(&document->entries_by_name);
        htch__arena_free(&arena);
    }
}
