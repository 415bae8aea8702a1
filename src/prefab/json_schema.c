/* A schema says what the field writer and the settings take, as far as one file shows it. It cannot
 * know whether a file or a child exists, which is left to a check. */
#include "prefab/json_schema.h"

#include <string.h>

#include "codec/json/json.h"
#include "prefab/field_reader.h"

#define FLOAT_RANGE "'minimum': -3.4028235e38, 'maximum': 3.4028235e38"
#define FLOAT_WORDS "'pattern': '^(-?inf|nan)$'"

/* --- Writing --- */

void htch__json_schema_add(byte_buffer *out, const char *members) {
    htch__buffer_text(out, out->size == 0 || out->bytes[out->size - 1] == '{' ? "" : ", ");
    const size_t start = out->size;
    htch__buffer_text(out, members);
    for (size_t i = start; i < out->size; i++) {
        out->bytes[i] = out->bytes[i] == '\'' ? '"' : out->bytes[i];
    }
}

void htch__json_schema_open(byte_buffer *out, const char *name) {
    htch__json_begin_member(out, name);
    htch__buffer_text(out, "{");
}

void htch__json_schema_close(byte_buffer *out) {
    htch__buffer_text(out, "}");
}

/* --- Fields --- */

/* Where a value stands decides what it may be. */
typedef struct value_setting {
    bool is_override; /* It is in a scene, and not in a prefab. */
    bool is_in_list;  /* No merge looks inside an array, so a null there removes nothing. */
    bool may_be_null;
} value_setting;

static void add_type(byte_buffer *out, const char *types, value_setting setting) {
    htch__json_begin_member(out, "type");
    const bool is_many = setting.may_be_null || strchr(types, ',') != NULL;
    htch__buffer_format(out, "%s%s%s%s", is_many ? "[" : "", types,
                        setting.may_be_null ? ", \"null\"" : "", is_many ? "]" : "");
}

static void add_text(byte_buffer *out, const char *pattern, value_setting setting) {
    add_type(out, "\"string\"", setting);
    htch__json_schema_add(out, pattern);
}

static void add_integer(byte_buffer *out, bool is_signed, size_t size, value_setting setting) {
    const uint64_t most = UINT64_MAX >> (64 - 8 * size + (is_signed ? 1 : 0));
    add_type(out, "\"integer\"", setting);
    htch__json_begin_member(out, "minimum");
    htch__json_write_integer(out, is_signed, is_signed ? most + 1 : 0);
    htch__json_begin_member(out, "maximum");
    if (most <= INT64_MAX) {
        htch__json_write_integer(out, false, most);
    } else {
        /* A parser whose integers are signed would refuse the whole schema for the exact one. */
        htch__json_write_double(out, (double)most);
    }
}

static void add_real(byte_buffer *out, size_t size, value_setting setting) {
    add_type(out, setting.is_override ? "\"number\", \"string\"" : "\"number\"", setting);
    if (setting.is_override) {
        htch__json_schema_add(out, FLOAT_WORDS);
    }
    if (size == sizeof(float)) {
        htch__json_schema_add(out, FLOAT_RANGE);
    }
}

static void add_enum(byte_buffer *out, const char *const *names, value_setting setting) {
    add_type(out, "\"string\"", setting);
    htch__json_begin_member(out, "enum");
    htch__buffer_text(out, "[");
    for (size_t i = 0; names[i] != NULL; i++) {
        /* A game may name several values alike, as with "unused", but a schema may not. */
        size_t first = 0;
        while (strcmp(names[first], names[i]) != 0) {
            first++;
        }
        if (first == i) {
            htch__buffer_text(out, i > 0 ? ", " : "");
            htch__json_write_text(out, names[i], strlen(names[i]));
        }
    }
    htch__buffer_text(out, setting.may_be_null ? ", null]" : "]");
}

static void add_group(byte_buffer *out, const struct_shape *shape, const shape_member *group,
                      value_setting setting);
static void add_field(byte_buffer *out, const struct_shape *shape, const shape_member *member,
                      value_setting setting);

static void add_list(byte_buffer *out, const struct_shape *item, value_setting setting) {
    add_type(out, "\"array\"", setting);
    if (item == NULL) {
        return;
    }
    const shape_member *plain = htch__shape_plain_value(item);
    value_setting inside = {.is_override = setting.is_override, .is_in_list = true};
    htch__json_schema_open(out, "items");
    if (plain != NULL) {
        inside.may_be_null = plain->type->can_be_none && plain->field->count == 1;
        add_field(out, item, plain, inside);
    } else {
        add_group(out, item, &item->top, inside);
    }
    htch__json_schema_close(out);
}

static void add_value(byte_buffer *out, const shape_member *member, value_setting setting) {
    const size_t size = htch__field_value_size(member->field);
    switch (member->type->form) {
    case FORM_BOOL:
        add_type(out, "\"boolean\"", setting);
        break;
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        add_integer(out, member->type->form == FORM_SIGNED, size, setting);
        break;
    case FORM_REAL:
        add_real(out, size, setting);
        break;
    case FORM_STRING:
        add_text(out, "'pattern': '^([^@]|@[@?]|$)'", setting);
        break;
    case FORM_ENUM:
        add_enum(out, member->field->names, setting);
        break;
    case FORM_COLOR:
        add_text(out, "'pattern': '^#[0-9A-Fa-f]{6}([0-9A-Fa-f]{2})?$'", setting);
        break;
    case FORM_ASSET:
        add_text(out, "'pattern': '^@[^@?]'", setting);
        break;
    case FORM_POOL:
        add_text(out, SCHEMA_POOL_PATTERN, setting);
        break;
    case FORM_LIST:
        add_list(out, member->item, setting);
        break;
    case FORM_INSTANCE:
        add_text(out, setting.is_override ? "'pattern': '^#'" : "'pattern': '^#(/|$)'", setting);
        break;
    case FORM_KEPT:
        htch__json_schema_add(out, "'type': 'null'");
        break;
    }
}

/* A handle means nothing outside a running game. */
static void read_no_handle(field_reader *reader, field_form form, const uint8_t *from) {
    (void)form;
    (void)from;
    htch__buffer_text(reader->out, "null");
}

static bool can_offer(const shape_member *member, const uint8_t *fields, value_setting setting);

static bool can_offer_items(const struct_shape *shape, const uint8_t *from, value_setting setting) {
    htch_items list;
    memcpy(&list, from, sizeof list);
    bool can = shape != NULL && htch__shape_check_lists(shape) == HTCH_OK;
    setting.is_in_list = true;
    for (size_t i = 0; can && list.items != NULL && i < list.count; i++) {
        can = can_offer(&shape->top, (const uint8_t *)list.items + i * shape->size, setting);
    }
    return can;
}

static bool can_offer_real(const uint8_t *from, size_t size, value_setting setting) {
    const double real = htch__real_load(from, size);
    const bool is_unsigned_only = fabs(real) >= 0x1p63 && fabs(real) <= 0x1p64;
    return isfinite(real) ? !is_unsigned_only : setting.is_override;
}

static bool can_offer_value(const shape_member *member, const uint8_t *from,
                            value_setting setting) {
    const size_t size = htch__field_value_size(member->field);
    const bool takes_null = member->field->count == 1 || setting.is_override || setting.is_in_list;
    switch (member->type->form) {
    case FORM_UNSIGNED:
        return htch__integer_load(from, size) <= INT64_MAX;
    case FORM_REAL:
        return can_offer_real(from, size, setting);
    case FORM_STRING:
        return takes_null || htch__integer_load(from, size) != 0;
    case FORM_LIST:
        return can_offer_items(member->item, from, setting);
    case FORM_KEPT:
        return false;
    default:
        return takes_null || !member->type->can_be_none;
    }
}

/* An editor types a default for its user, so it must be valid where it stands, as "inf" is not in a
 * prefab. It must also be no integer past INT64_MAX. `fields` is the struct that has the member. */
static bool can_offer(const shape_member *member, const uint8_t *fields, value_setting setting) {
    const htch_field *field = member->field;
    bool can = true;
    for (const shape_member *inner = member->first; can && inner != NULL; inner = inner->next) {
        can = can_offer(inner, fields, setting);
    }
    for (size_t i = 0; can && field != NULL && i < field->count; i++) {
        const size_t offset = field->offset + i * htch__field_value_size(field);
        can = can_offer_value(member, fields + offset, setting);
    }
    return can;
}

/* The reader refuses the rest of what a file cannot spell, such as an enum with no name. */
static void add_default(byte_buffer *out, const struct_shape *shape, const shape_member *member,
                        value_setting setting) {
    byte_buffer text = {.allocator = out->allocator};
    field_reader reader = {&text, read_no_handle};
    if (can_offer(member, shape->defaults, setting) &&
        htch__field_read(&reader, member, shape->defaults + member->field->offset) == HTCH_OK) {
        htch__json_begin_member(out, "default");
        htch__buffer_append(out, text.bytes, text.size);
    }
    out->failed |= text.failed;
    htch__buffer_free(&text);
}

static void add_description(byte_buffer *out, const shape_member *member) {
    byte_buffer text = {.allocator = out->allocator};
    if (member->doc != NULL) {
        htch__buffer_text(&text, member->doc);
    } else if (member->asset_type != NULL) {
        htch__buffer_format(&text, "An asset of the type \"%s\", as \"@key\".", member->asset_type);
    } else if (member->type->form == FORM_KEPT) {
        htch__buffer_text(&text, "The game makes this itself, so a file cannot set it.");
    }
    if (text.size > 0) {
        htch__json_begin_member(out, "description");
        htch__json_write_string(out, (const char *)text.bytes, text.size);
    }
    out->failed |= text.failed;
    htch__buffer_free(&text);
}

static void add_field(byte_buffer *out, const struct_shape *shape, const shape_member *member,
                      value_setting setting) {
    const uint32_t count = member->field->count;
    add_description(out, member);
    add_default(out, shape, member, setting);
    if (count == 1 || member->type->form == FORM_KEPT) {
        add_value(out, member, setting);
        return;
    }
    add_type(out, "\"array\"", setting);
    htch__buffer_format(out, ", \"minItems\": %u, \"maxItems\": %u", (unsigned)count,
                        (unsigned)count);
    setting.may_be_null = member->type->can_be_none && (setting.is_override || setting.is_in_list);
    htch__json_schema_open(out, "items");
    add_value(out, member, setting);
    htch__json_schema_close(out);
}

/* A variant may remove what its base has under any name. */
static void refuse_other_names(byte_buffer *out, value_setting setting) {
    htch__json_schema_add(out, setting.is_override || setting.is_in_list
                                   ? "'additionalProperties': false"
                                   : "'additionalProperties': {'type': 'null', "
                                     "'errorMessage': 'The game does not know this name.'}");
}

static void add_group(byte_buffer *out, const struct_shape *shape, const shape_member *group,
                      value_setting setting) {
    add_type(out, "\"object\"", setting);
    refuse_other_names(out, setting);
    setting.may_be_null = true;
    htch__json_schema_open(out, "properties");
    for (const shape_member *member = group->first; member != NULL; member = member->next) {
        htch__json_schema_open(out, member->name);
        if (member->field != NULL) {
            add_field(out, shape, member, setting);
        } else {
            add_group(out, shape, member, setting);
        }
        htch__json_schema_close(out);
    }
    htch__json_schema_close(out);
}

void htch__json_schema_components(byte_buffer *out, const schema_world *world, bool is_override) {
    const value_setting setting = {.is_override = is_override, .may_be_null = !is_override};
    htch__json_schema_add(out, "'type': ['object', 'null']");
    if (!world->ignore_unknown_components) {
        refuse_other_names(out, setting);
    } else if (!is_override) {
        htch__json_schema_add(out, "'additionalProperties': {'type': ['object', 'null']}");
    }
    htch__json_schema_open(out, "properties");
    for (size_t i = 0; i < world->components->count; i++) {
        const component_type *type = world->components->types[i];
        htch__json_schema_open(out, type->desc.name);
        add_group(out, &type->shape, &type->shape.top, setting);
        htch__json_schema_close(out);
    }
    htch__json_schema_close(out);
}

/* --- Transforms --- */

#define NUMBER "{'type': 'number', " FLOAT_RANGE "}"
#define ANY_FLOAT "{'type': ['number', 'string'], " FLOAT_RANGE ", " FLOAT_WORDS "}"

typedef struct transform_member {
    const char *name, *about;
    const char *forms;       /* in any file */
    const char *saved_forms; /* those that a save has as well */
} transform_member;

static const transform_member transform_members[] = {
    {"position", "'description': '[x, y] or [x, y, z].', 'default': [0, 0, 0]",
     "{'type': ['array', 'null'], 'minItems': 2, 'maxItems': 3, 'items': " NUMBER "}",
     "{'type': 'array', 'minItems': 3, 'maxItems': 3, 'items': " ANY_FLOAT "}"},
    {"rotation", "'description': 'Degrees about z, or a quaternion [x, y, z, w].', 'default': 0",
     NUMBER ", {'type': ['array', 'null'], 'minItems': 4, 'maxItems': 4, 'items': " NUMBER "}",
     "{'type': 'array', 'minItems': 4, 'maxItems': 4, 'items': " ANY_FLOAT "}, "
     "{'type': 'object', 'required': ['exact'], 'additionalProperties': false, 'properties': "
     "{'exact': {'type': 'array', 'minItems': 4, 'maxItems': 4, 'items': " ANY_FLOAT "}}}"},
    {"scale", "'description': 'One number for all axes, [x, y] or [x, y, z].', 'default': 1",
     NUMBER ", {'type': ['array', 'null'], 'minItems': 1, 'maxItems': 3, 'items': " NUMBER "}",
     "{'type': 'array', 'minItems': 3, 'maxItems': 3, 'items': " ANY_FLOAT "}"},
};

void htch__json_schema_transform(byte_buffer *out, bool is_override) {
    htch__json_schema_add(out, "'type': ['object', 'null'], 'additionalProperties': false");
    htch__json_schema_open(out, "properties");
    htch__json_schema_add(out, "'$schema': {}");
    for (size_t i = 0; i < COUNT_OF(transform_members); i++) {
        const transform_member *member = &transform_members[i];
        byte_buffer forms = {.allocator = out->allocator};
        htch__buffer_format(&forms, "%s, 'anyOf': [%s%s%s]", member->about, member->forms,
                            is_override ? ", " : "", is_override ? member->saved_forms : "");
        htch__json_schema_open(out, member->name);
        htch__json_schema_add(out, forms.failed ? "" : (const char *)forms.bytes);
        htch__json_schema_close(out);
        out->failed |= forms.failed;
        htch__buffer_free(&forms);
    }
    htch__json_schema_close(out);
}

/* --- Pool settings --- */

static const char *const setting_forms[] = {
    [SETTING_COUNT] = SCHEMA_COUNT,
    [SETTING_TIME] = SCHEMA_TIME,
    [SETTING_FLAG] = SCHEMA_FLAG,
    [SETTING_WHEN_FULL] = "'enum': ['fail', 'recycle', null]",
};

static void add_setting_default(byte_buffer *out, const pool_setting *setting, const void *given) {
    htch__json_begin_member(out, "default");
    if (setting->type == SETTING_COUNT) {
        const uint32_t count = *(const uint32_t *)given;
        htch__json_write_integer(out, false, count != HTCH_UNLIMITED ? count : 0);
    } else if (setting->type == SETTING_FLAG) {
        htch__buffer_text(out, *(const bool *)given ? "true" : "false");
    } else if (setting->type == SETTING_WHEN_FULL) {
        const bool recycles = *(const htch_when_full *)given == HTCH_WHEN_FULL_RECYCLE;
        htch__buffer_text(out, recycles ? "\"recycle\"" : "\"fail\"");
    } else if (isinf(*(const double *)given)) {
        htch__buffer_text(out, "\"never\"");
    } else {
        htch__json_write_double(out, *(const double *)given);
    }
}

static void add_pool(byte_buffer *out, const htch_policy *defaults) {
    htch__json_schema_add(out, "'type': ['object', 'null'], 'additionalProperties': false");
    htch__json_schema_open(out, "properties");
    htch__json_schema_add(out, "'$schema': {}");
    for (size_t i = 0; i < POOL_SETTING_COUNT; i++) {
        const pool_setting *setting = &htch__pool_settings[i];
        htch__json_schema_open(out, setting->name);
        htch__json_schema_add(out, setting_forms[setting->type]);
        add_setting_default(out, setting, (const uint8_t *)defaults + setting->offset);
        htch__json_begin_member(out, "description");
        htch__json_write_string(out, setting->doc, strlen(setting->doc));
        htch__json_schema_close(out);
    }
    htch__json_schema_close(out);
}

/* --- Prefabs --- */

void htch__json_schema_prefab(byte_buffer *out, const schema_world *world) {
    htch__json_schema_add(out, "'type': ['object', 'null'], 'additionalProperties': false");
    htch__json_schema_open(out, "properties");
    htch__json_schema_add(out, "'$schema': {}");
    htch__json_schema_add(out, "'base': {'description': 'The prefab to start from, as @key.', "
                               "'type': ['string', 'null'], 'pattern': '^@[^@]'}");
    htch__json_schema_add(
        out, "'children': {'description': 'Prefabs that spawn with this one, by name.', "
             "'type': ['object', 'null'], 'additionalProperties': {'type': 'null'}, "
             "'patternProperties': "
             "{'^(?![.][.]?$)[^/#\\\\\\\\]+$': {'$ref': '#/definitions/prefab'}}}");
    htch__json_schema_open(out, "pool");
    add_pool(out, &world->policy);
    htch__json_schema_close(out);
    htch__json_schema_open(out, "transform");
    htch__json_schema_transform(out, false);
    htch__json_schema_close(out);
    htch__json_schema_open(out, "components");
    htch__json_schema_components(out, world, false);
    htch__json_schema_close(out);
    htch__json_schema_close(out);
}
