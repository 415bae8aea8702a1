#include "prefab/shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"

/* --- Checking and copying --- */

static htch_status check_enum(const htch_field *field) {
    const size_t size = field->size / field->count;
    if (field->size % field->count != 0 || !htch__is_power_of_two(size) ||
        size > sizeof(uint64_t)) {
        return FAILURE(HTCH_INVALID, "an enum must be 1, 2, 4 or 8 bytes");
    }
    const size_t names = htch__count_strings(field->names);
    if (names == 0) {
        return FAILURE(HTCH_INVALID, "an enum needs its names; use HTCH_ENUM_FIELD");
    }
    if (size < sizeof(uint32_t) && names > (size_t)1 << (8 * size)) {
        return FAILURE(HTCH_INVALID, "%zu names do not fit in %zu bytes", names, size);
    }
    return HTCH_OK;
}

static htch_status check_field(const htch_field *field, const shape_desc *desc) {
    const field_type *type = htch__field_type(field->type);
    if (type == NULL) {
        return FAILURE(HTCH_INVALID, "%d is not an htch_field_type", (int)field->type);
    }
    if (field->size == 0 || field->size > desc->size || field->offset > desc->size - field->size) {
        return FAILURE(HTCH_INVALID, "%zu bytes at offset %zu are not inside a struct of %zu bytes",
                       field->size, field->offset, desc->size);
    }
    if (desc->is_item && type->is_per_object) {
        return FAILURE(HTCH_INVALID, "all instances share a list's items, so those cannot have an "
                                     "instance field or a kept field");
    }
    if (field->type == HTCH_FIELD_ENUM) {
        return check_enum(field);
    }
    const uint64_t expected = (uint64_t)type->size * field->count;
    if (field->type != HTCH_FIELD_KEPT && field->size != expected) {
        return FAILURE(HTCH_INVALID,
                       "the member has %zu bytes, but its type and count make %llu; give the "
                       "member's own type, and use HTCH_ARRAY_FIELD for an array",
                       field->size, (unsigned long long)expected);
    }
    return HTCH_OK;
}

static htch_status copy_field(const shape_desc *desc, const htch_field *given, memory_arena *arena,
                              htch_field *field) {
    const bool may_be_unnamed = desc->is_item && desc->field_count == 1;
    if (given->name == NULL || (given->name[0] == '\0' && !may_be_unnamed)) {
        return FAILURE(HTCH_INVALID, "a field has no name; check field_count");
    }
    *field = *given;
    field->count = given->count > 0 ? given->count : 1;
    if (check_field(field, desc) != HTCH_OK) {
        htch__error_prepend("field \"%s\": ", given->name);
        return HTCH_INVALID;
    }
    const bool is_enum = field->type == HTCH_FIELD_ENUM;
    field->names = htch__arena_copy_list(arena, is_enum ? given->names : NULL);
    field->name = htch__arena_copy(arena, given->name);
    return field->names != NULL && field->name != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status name_clash(const char *name) {
    return FAILURE(HTCH_INVALID, "two fields are called \"%s\"; list each member once", name);
}

/* `name` is the whole name, and lasts as long as the shape. NULL when out of memory. */
static shape_member *add_member(struct_shape *shape, shape_member *group, const char *name,
                                memory_arena *arena) {
    shape_member *member = htch__arena_alloc(arena, sizeof *member);
    if (member == NULL || !htch__table_set(&shape->by_name, name, member)) {
        return NULL;
    }
    const char *dot = strrchr(name, '.');
    member->name = dot != NULL ? dot + 1 : name;
    *(group->last != NULL ? &group->last->next : &group->first) = member;
    group->last = member;
    return member;
}

/* Enters the field, and a group for each name before a dot. */
static htch_status index_field(struct_shape *shape, const htch_field *field, memory_arena *arena) {
    shape_member *group = &shape->top;
    for (const char *dot = strchr(field->name, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        const char *name = htch__arena_string(arena, field->name, (size_t)(dot - field->name));
        if (name == NULL) {
            return HTCH_NO_MEMORY;
        }
        shape_member *known = htch__table_get(&shape->by_name, name);
        if (known != NULL && known->field != NULL) {
            return name_clash(name);
        }
        group = known != NULL ? known : add_member(shape, group, name, arena);
        if (group == NULL) {
            return HTCH_NO_MEMORY;
        }
    }
    if (htch__table_get(&shape->by_name, field->name) != NULL) {
        return name_clash(field->name);
    }
    shape_member *member = add_member(shape, group, field->name, arena);
    if (member == NULL) {
        return HTCH_NO_MEMORY;
    }
    member->field = field;
    member->type = htch__field_type(field->type);
    return HTCH_OK;
}

static int by_offset(const void *left, const void *right) {
    const htch_field *a = left;
    const htch_field *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static htch_status copy_fields(const shape_desc *desc, memory_arena *arena, struct_shape *shape) {
    htch_field *fields = htch__arena_alloc(arena, desc->field_count * sizeof *fields);
    if (fields == NULL) {
        return HTCH_NO_MEMORY;
    }
    shape->fields = fields;
    for (size_t i = 0; i < desc->field_count; i++) {
        const htch_status status = copy_field(desc, &desc->fields[i], arena, &fields[i]);
        if (status != HTCH_OK) {
            return status;
        }
    }
    qsort(fields, desc->field_count, sizeof *fields, by_offset);
    for (size_t i = 0; i < desc->field_count; i++) {
        if (i > 0 && fields[i - 1].offset + fields[i - 1].size > fields[i].offset) {
            return FAILURE(HTCH_INVALID, "fields \"%s\" and \"%s\" overlap; list each member once",
                           fields[i - 1].name, fields[i].name);
        }
        const htch_status status = index_field(shape, &fields[i], arena);
        if (status != HTCH_OK) {
            return status;
        }
    }
    return HTCH_OK;
}

static bool copy_default_strings(memory_arena *arena, uint8_t *defaults, const htch_field *field) {
    for (uint32_t i = 0; field->type == HTCH_FIELD_STRING && i < field->count; i++) {
        const char *text = NULL;
        uint8_t *place = defaults + field->offset + i * sizeof text;
        memcpy(&text, place, sizeof text);
        const char *copy = text != NULL ? htch__arena_copy(arena, text) : NULL;
        if (text != NULL && copy == NULL) {
            return false;
        }
        memcpy(place, &copy, sizeof copy);
    }
    return true;
}

htch_status htch__shape_make(const shape_desc *desc, memory_arena *arena, struct_shape *out) {
    *out = (struct_shape){
        .size = desc->size,
        .field_count = desc->field_count,
        .by_name.allocator = arena->allocator,
    };
    if (desc->size > OBJECT_SIZE_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "%zu bytes is over the limit of %zu for an object",
                       desc->size, OBJECT_SIZE_MAX);
    }
    if (desc->field_count > 0 && (desc->fields == NULL || desc->field_count > desc->size)) {
        return FAILURE(HTCH_INVALID, "fields and size do not go with a field_count of %zu",
                       desc->field_count);
    }
    uint8_t *defaults = htch__arena_alloc(arena, desc->size);
    if (defaults == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (desc->defaults != NULL) {
        memcpy(defaults, desc->defaults, desc->size);
    }
    out->defaults = defaults;
    htch_status status = copy_fields(desc, arena, out);
    for (size_t i = 0; status == HTCH_OK && i < desc->field_count; i++) {
        status = copy_default_strings(arena, defaults, &out->fields[i]) ? HTCH_OK : HTCH_NO_MEMORY;
    }
    return status;
}

void htch__shape_free(struct_shape *shape) {
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(&shape->by_name, &cursor)) != NULL;) {
        const shape_member *member = entry->value;
        if (member->item != NULL) {
            htch__shape_free(member->item);
        }
    }
    htch__table_free(&shape->by_name);
}

/* --- Describing --- */

static htch_status no_such_field(const struct_shape *shape, const char *name) {
    suggestion search = {.wrong = name};
    for (size_t i = 0; i < shape->field_count; i++) {
        htch__suggest_consider(&search, shape->fields[i].name);
    }
    htch__error_set("there is no field \"%s\"", name);
    htch__suggest_append(&search);
    return HTCH_NOT_FOUND;
}

/* Follows a name such as "waves[].enemies", which it cuts into pieces. */
static htch_status find_member(struct_shape *shape, char *name, shape_member **out) {
    for (int depth = 0; depth < JSON_DEPTH_MAX; depth++) {
        char *brackets = htch__table_get(&shape->by_name, name) == NULL ? strstr(name, "[]") : NULL;
        if (brackets != NULL) {
            *brackets = '\0';
        }
        *out = htch__table_get(&shape->by_name, name);
        if (*out == NULL || (*out)->field == NULL) {
            return no_such_field(shape, name);
        }
        if (brackets == NULL) {
            return HTCH_OK;
        }
        if ((*out)->item == NULL) {
            return FAILURE(HTCH_INVALID,
                           "\"%s\" has no items; describe a list before the fields of its items",
                           name);
        }
        shape = (*out)->item;
        name = brackets + strlen(brackets[2] == '.' ? "[]." : "[]");
    }
    return FAILURE(HTCH_TOO_LARGE, "lists nest deeper than the limit of %d", JSON_DEPTH_MAX);
}

static htch_status make_item(const shape_member *list, const htch_field_desc *desc,
                             memory_arena *arena, struct_shape **out) {
    if (list->type->form != FORM_LIST) {
        return FAILURE(HTCH_INVALID, "only an HTCH_FIELD_LIST has items");
    }
    /* Live instances may have items of the first shape. */
    if (list->item != NULL) {
        return FAILURE(HTCH_EXISTS, "the list's items have been described already");
    }
    if (desc->item_size == 0 || desc->item_field_count == 0) {
        return FAILURE(HTCH_INVALID, "a list needs item_size, item_fields and item_field_count");
    }
    *out = htch__arena_alloc(arena, sizeof **out);
    const shape_desc item = {desc->item_size, desc->item_fields, desc->item_field_count,
                             desc->item_defaults, true};
    return *out != NULL ? htch__shape_make(&item, arena, *out) : HTCH_NO_MEMORY;
}

/* An `asset_type` for a list of plain values is meant for those values. NULL if there are none. */
static shape_member *asset_field_of(shape_member *member, const struct_shape *item) {
    while (item != NULL && htch__shape_plain_value(item) != NULL) {
        member = item->top.first;
        item = member->item;
    }
    return member->type->form == FORM_ASSET ? member : NULL;
}

/* `item` is the shape that the member's items are to have, if any. */
static htch_status describe_member(shape_member *member, struct_shape *item,
                                   const htch_field_desc *desc, memory_arena *arena) {
    shape_member *asset_field = asset_field_of(member, item);
    if (desc->asset_type != NULL && asset_field == NULL) {
        return FAILURE(HTCH_INVALID, "only an HTCH_FIELD_ASSET has an asset_type");
    }
    const char *doc = desc->doc != NULL ? htch__arena_copy(arena, desc->doc) : member->doc;
    const char *type = desc->asset_type != NULL ? htch__arena_copy(arena, desc->asset_type) : NULL;
    if ((desc->doc != NULL && doc == NULL) || (desc->asset_type != NULL && type == NULL)) {
        return HTCH_NO_MEMORY;
    }
    member->doc = doc;
    member->item = item;
    if (type != NULL) {
        asset_field->asset_type = type;
    }
    return HTCH_OK;
}

htch_status htch__shape_describe(struct_shape *shape, const char *name, const htch_field_desc *desc,
                                 memory_arena *arena) {
    char *pieces = htch__arena_copy(arena, name);
    shape_member *member = NULL;
    htch_status status = pieces != NULL ? find_member(shape, pieces, &member) : HTCH_NO_MEMORY;
    if (status != HTCH_OK) {
        return status;
    }
    struct_shape *item = NULL;
    if (desc->item_size != 0 || desc->item_fields != NULL || desc->item_field_count != 0 ||
        desc->item_defaults != NULL) {
        status = make_item(member, desc, arena, &item);
    }
    if (status == HTCH_OK) {
        status = describe_member(member, item != NULL ? item : member->item, desc, arena);
    }
    if (status != HTCH_OK && item != NULL) {
        htch__shape_free(item);
    }
    return status;
}

/* The message is built from the inside out, and lacks its opening words. */
static htch_status check_lists(const struct_shape *shape) {
    for (size_t i = 0; i < shape->field_count; i++) {
        const htch_field *field = &shape->fields[i];
        if (field->type != HTCH_FIELD_LIST) {
            continue;
        }
        const shape_member *list = htch__table_get(&shape->by_name, field->name);
        if (list->item == NULL) {
            return FAILURE(HTCH_INVALID,
                           "%s\" has not been described; call htch_field_describe before the pool "
                           "loads",
                           field->name);
        }
        if (check_lists(list->item) != HTCH_OK) {
            const bool is_plain = htch__shape_plain_value(list->item) != NULL;
            htch__error_prepend("%s[]%s", field->name, is_plain ? "" : ".");
            return HTCH_INVALID;
        }
    }
    return HTCH_OK;
}

htch_status htch__shape_check_lists(const struct_shape *shape) {
    if (check_lists(shape) == HTCH_OK) {
        return HTCH_OK;
    }
    htch__error_prepend("the list \"");
    return HTCH_BAD_DATA;
}
