#include "prefab/component.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/pages.h"

static bool is_power_of_two(size_t number) {
    return number != 0 && (number & (number - 1)) == 0;
}

/* The size of one value; 0 where the game's own type decides. */
static size_t size_of_type(htch_field_type type) {
    static const size_t sizes[HTCH_FIELD_KEPT + 1] = {
        [HTCH_FIELD_BOOL] = sizeof(bool),
        [HTCH_FIELD_I8] = sizeof(int8_t),
        [HTCH_FIELD_I16] = sizeof(int16_t),
        [HTCH_FIELD_I32] = sizeof(int32_t),
        [HTCH_FIELD_I64] = sizeof(int64_t),
        [HTCH_FIELD_U8] = sizeof(uint8_t),
        [HTCH_FIELD_U16] = sizeof(uint16_t),
        [HTCH_FIELD_U32] = sizeof(uint32_t),
        [HTCH_FIELD_U64] = sizeof(uint64_t),
        [HTCH_FIELD_F32] = sizeof(float),
        [HTCH_FIELD_F64] = sizeof(double),
        [HTCH_FIELD_STRING] = sizeof(const char *),
        [HTCH_FIELD_COLOR] = 4,
        [HTCH_FIELD_ASSET] = sizeof(htch_asset),
        [HTCH_FIELD_POOL] = sizeof(htch_pool),
    };
    return sizes[type];
}

static htch_status check_enum(const htch_field *field) {
    const size_t size = field->size / field->count;
    if (field->size % field->count != 0 || !is_power_of_two(size) || size > sizeof(uint64_t)) {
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

static htch_status check_field(const htch_field *field, size_t struct_size) {
    if (field->type < HTCH_FIELD_BOOL || field->type > HTCH_FIELD_KEPT) {
        return FAILURE(HTCH_INVALID, "%d is not an htch_field_type", (int)field->type);
    }
    if (field->size == 0 || field->size > struct_size ||
        field->offset > struct_size - field->size) {
        return FAILURE(HTCH_INVALID, "%zu bytes at offset %zu are not inside a struct of %zu bytes",
                       field->size, field->offset, struct_size);
    }
    if (field->type == HTCH_FIELD_ENUM) {
        return check_enum(field);
    }
    const uint64_t expected = (uint64_t)size_of_type(field->type) * field->count;
    if (field->type != HTCH_FIELD_KEPT && field->size != expected) {
        return FAILURE(HTCH_INVALID,
                       "the member has %zu bytes, but its type and count make %llu; give the "
                       "member's own type, and use HTCH_ARRAY_FIELD for an array",
                       field->size, (unsigned long long)expected);
    }
    return HTCH_OK;
}

static bool copy_names(component_type *type, htch_field *field) {
    const bool is_enum = field->type == HTCH_FIELD_ENUM;
    field->names = htch__arena_copy_list(&type->arena, is_enum ? field->names : NULL);
    field->name = htch__arena_copy(&type->arena, field->name);
    return field->names != NULL && field->name != NULL;
}

static htch_status copy_field(component_type *type, const htch_field *given, htch_field *field) {
    if (given->name == NULL || given->name[0] == '\0') {
        return FAILURE(HTCH_INVALID, "a field has no name; check field_count");
    }
    *field = *given;
    field->count = given->count > 0 ? given->count : 1;
    if (check_field(field, type->desc.size) != HTCH_OK) {
        htch__error_prepend("field \"%s\": ", given->name);
        return HTCH_INVALID;
    }
    return copy_names(type, field) ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status name_clash(const char *name) {
    return FAILURE(HTCH_INVALID, "two fields are called \"%s\"; list each member once", name);
}

/* Enters the field, and a group for each name before a dot. */
static htch_status index_field(component_type *type, htch_field *field) {
    for (const char *dot = strchr(field->name, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        htch_field *group = htch__arena_alloc(&type->arena, sizeof *group);
        const char *name =
            htch__arena_string(&type->arena, field->name, (size_t)(dot - field->name));
        if (group == NULL || name == NULL) {
            return HTCH_NO_MEMORY;
        }
        group->name = name;
        const htch_field *known = htch__table_get(&type->fields, name);
        if (known != NULL && !htch__field_is_group(known)) {
            return name_clash(name);
        }
        if (!htch__table_set(&type->fields, name, group)) {
            return HTCH_NO_MEMORY;
        }
    }
    if (htch__table_get(&type->fields, field->name) != NULL) {
        return name_clash(field->name);
    }
    return htch__table_set(&type->fields, field->name, field) ? HTCH_OK : HTCH_NO_MEMORY;
}

static int by_offset(const void *left, const void *right) {
    const htch_field *a = left;
    const htch_field *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static htch_status copy_fields(component_type *type, const htch_field *given, size_t count) {
    htch_field *fields = htch__arena_alloc(&type->arena, count * sizeof *fields);
    if (fields == NULL) {
        return HTCH_NO_MEMORY;
    }
    type->desc.fields = fields;
    for (size_t i = 0; i < count; i++) {
        const htch_status status = copy_field(type, &given[i], &fields[i]);
        if (status != HTCH_OK) {
            return status;
        }
    }
    qsort(fields, count, sizeof *fields, by_offset);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && fields[i - 1].offset + fields[i - 1].size > fields[i].offset) {
            return FAILURE(HTCH_INVALID, "fields \"%s\" and \"%s\" overlap; list each member once",
                           fields[i - 1].name, fields[i].name);
        }
        const htch_status status = index_field(type, &fields[i]);
        if (status != HTCH_OK) {
            return status;
        }
    }
    return HTCH_OK;
}

static bool copy_default_strings(component_type *type, uint8_t *defaults, const htch_field *field) {
    for (uint32_t i = 0; field->type == HTCH_FIELD_STRING && i < field->count; i++) {
        const char *text = NULL;
        uint8_t *place = defaults + field->offset + i * sizeof text;
        memcpy(&text, place, sizeof text);
        const char *copy = text != NULL ? htch__arena_copy(&type->arena, text) : NULL;
        if (text != NULL && copy == NULL) {
            return false;
        }
        memcpy(place, &copy, sizeof copy);
    }
    return true;
}

/* A type's alignment divides its size. */
static size_t natural_align(size_t size) {
    size_t align = 1;
    while (size != 0 && align < DEFAULT_ALIGN && size % (align * 2) == 0) {
        align *= 2;
    }
    return align;
}

static htch_status copy_desc(component_type *type, const htch_component_desc *desc) {
    if (desc->size > OBJECT_SIZE_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "%zu bytes is over the limit of %zu for an object",
                       desc->size, OBJECT_SIZE_MAX);
    }
    if (desc->align != 0 && (!is_power_of_two(desc->align) || desc->align > PAGES_ALIGN)) {
        return FAILURE(HTCH_INVALID, "align must be a power of two up to %d; use _Alignof",
                       PAGES_ALIGN);
    }
    if (desc->field_count > 0 && (desc->fields == NULL || desc->field_count > desc->size)) {
        return FAILURE(HTCH_INVALID, "fields and size do not go with a field_count of %zu",
                       desc->field_count);
    }
    void *defaults = htch__arena_alloc(&type->arena, desc->size);
    type->desc = *desc;
    type->desc.name = htch__arena_copy(&type->arena, desc->name);
    type->desc.align = desc->align != 0 ? desc->align : natural_align(desc->size);
    type->desc.defaults = defaults;
    if (defaults == NULL || type->desc.name == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (desc->defaults != NULL) {
        memcpy(defaults, desc->defaults, desc->size);
    }
    htch_status status = copy_fields(type, desc->fields, desc->field_count);
    for (size_t i = 0; status == HTCH_OK && i < desc->field_count; i++) {
        status =
            copy_default_strings(type, defaults, &type->desc.fields[i]) ? HTCH_OK : HTCH_NO_MEMORY;
    }
    return status;
}

static void free_type(component_type *type) {
    htch__table_free(&type->fields);
    memory_arena arena = type->arena;
    htch__arena_free(&arena);
}

static component_type *new_type(component_registry *registry) {
    component_type **types = htch__grow(registry->allocator, registry->types, &registry->capacity,
                                        registry->count + 1, sizeof(component_type *));
    if (types == NULL) {
        return NULL;
    }
    registry->types = types;
    memory_arena arena = {.allocator = registry->allocator};
    component_type *type = htch__arena_alloc(&arena, sizeof *type);
    if (type != NULL) {
        type->id.id = (uint32_t)registry->count + 1;
        type->fields.allocator = registry->allocator;
        type->arena = arena;
    }
    return type;
}

htch_status htch__components_add(component_registry *registry, const htch_component_desc *desc,
                                 htch_component *out) {
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0') {
        return FAILURE(HTCH_INVALID, "a component needs a desc with a name");
    }
    if (htch__table_get(&registry->by_name, desc->name) != NULL) {
        return FAILURE(HTCH_EXISTS, "a component called \"%s\" is registered already", desc->name);
    }
    component_type *type = new_type(registry);
    if (type == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = copy_desc(type, desc);
    if (status == HTCH_OK && !htch__table_set(&registry->by_name, type->desc.name, type)) {
        status = HTCH_NO_MEMORY;
    }
    if (status != HTCH_OK) {
        free_type(type);
        htch__error_prepend("component \"%s\": ", desc->name);
        return status;
    }
    registry->types[registry->count++] = type;
    *out = type->id;
    return HTCH_OK;
}

void htch__components_init(component_registry *registry, const htch_allocator *allocator) {
    *registry = (component_registry){.allocator = allocator, .by_name.allocator = allocator};
}

void htch__components_free(component_registry *registry) {
    for (size_t i = 0; i < registry->count; i++) {
        free_type(registry->types[i]);
    }
    htch__free(registry->allocator, registry->types, registry->capacity * sizeof(component_type *));
    htch__table_free(&registry->by_name);
}
