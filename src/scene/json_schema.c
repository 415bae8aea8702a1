/* htch_world_schema: one JSON Schema for a world's prefab and scene files. */
#include <string.h>

#include "assets/kind.h"
#include "base/error.h"
#include "codec/json/json.h"
#include "scene/document.h"
#include "world/rehearsal.h"
#include "world/scene_seam.h"

typedef struct member_schema {
    const char *name, *members;
} member_schema;

static const member_schema entry_members[] = {
    {"prefab",
     "'description': 'The prefab to spawn, as @key.', 'type': 'string', " SCHEMA_LINK_PATTERN},
    {"transform", "'$ref': '#/definitions/scene_transform'"},
    {"components", "'$ref': '#/definitions/scene_components'"},
    {"children",
     "'description': 'Values for the children of the prefab. A null one does not spawn.', "
     "'type': ['object', 'null'], 'propertyNames': {'pattern': '^[^/]+$'}, "
     "'additionalProperties': {'$ref': '#/definitions/scene_child'}"},
    {"name", "'description': 'Unique in the file. Others refer to the entry as #name.', "
             "'type': ['string', 'null'], 'pattern': '^[^/]+$'"},
    {"parent", "'description': 'Another entry or its child, as #name or #name/child.', "
               "'type': ['string', 'null'], 'pattern': '^#[^/]'"},
    {"group", "'description': 'The group of the instance.', 'default': 0, " SCHEMA_COUNT},
    {"node", "'description': 'The path of a child of the prefab, to spawn only that.', "
             "'type': ['string', 'null']"},
    {"sibling",
     "'description': 'Entries join their parent in this order.', 'default': 0, " SCHEMA_COUNT},
    {"inactive", "'description': 'It waits for htch_activate.', " SCHEMA_FLAG},
    {"restored", "'description': 'Whether its on_spawn hooks see it as restored.', " SCHEMA_FLAG},
    {"time_left", "'description': 'Seconds from its spawn until it despawns.', " SCHEMA_TIME},
    {"auto_despawn",
     "'description': 'Seconds from its activation until it despawns.', " SCHEMA_TIME},
};

/* The names come from the reader's own list, so the schema allows whatever that does. */
static void add_entry(byte_buffer *out, const char *const *keys) {
    htch__json_schema_add(out,
                          "'additionalProperties': false, "
                          "'not': {'type': 'object', 'required': ['time_left', 'auto_despawn'], "
                          "'properties': {'time_left': {'type': ['number', 'string']}, "
                          "'auto_despawn': {'type': ['number', 'string']}}}");
    htch__json_schema_open(out, "properties");
    htch__json_schema_add(out, "'$schema': {}");
    for (; *keys != NULL; keys++) {
        htch__json_schema_open(out, *keys);
        for (size_t i = 0; i < COUNT_OF(entry_members); i++) {
            if (strcmp(entry_members[i].name, *keys) == 0) {
                htch__json_schema_add(out, entry_members[i].members);
            }
        }
        htch__json_schema_close(out);
    }
    htch__json_schema_close(out);
}

static void add_scene_definitions(byte_buffer *out, const schema_world *world) {
    htch__json_schema_add(out,
                          "'scene': {'type': 'object', 'additionalProperties': false, "
                          "'required': ['hatchery_scene', 'instances'], 'properties': {"
                          "'$schema': {}, 'hatchery_scene': {'const': 1}, "
                          "'saved': {'description': 'True in a saved game.', " SCHEMA_FLAG "}, "
                          "'instances': {'type': 'array', "
                          "'items': {'$ref': '#/definitions/scene_entry'}}}}");
    htch__json_schema_open(out, "scene_entry");
    htch__json_schema_add(out, "'type': 'object', 'required': ['prefab']");
    add_entry(out, htch__entry_keys);
    htch__json_schema_close(out);

    htch__json_schema_open(out, "scene_child");
    htch__json_schema_add(out, "'type': ['object', 'null']");
    add_entry(out, htch__child_keys);
    htch__json_schema_close(out);

    htch__json_schema_open(out, "scene_transform");
    htch__json_schema_transform(out, true);
    htch__json_schema_close(out);

    htch__json_schema_open(out, "scene_components");
    htch__json_schema_components(out, world, true);
    htch__json_schema_close(out);
}

static void write_schema(byte_buffer *out, const schema_world *world) {
    htch__buffer_text(out, "{");
    htch__json_schema_add(
        out, "'$schema': 'http://json-schema.org/draft-07/schema#', "
             "'title': 'A hatchery prefab or scene', 'type': 'object', "
             "'allowComments': true, 'allowTrailingCommas': true, "
             "'properties': {'hatchery_scene': {'default': 1, "
             "'description': 'Makes the file a scene, in this version of the format.'}}, "
             "'if': {'required': ['hatchery_scene']}, "
             "'then': {'$ref': '#/definitions/scene'}, "
             "'else': {'$ref': '#/definitions/prefab'}");
    htch__json_schema_open(out, "definitions");
    htch__json_schema_open(out, "prefab");
    htch__json_schema_prefab(out, world);
    htch__json_schema_close(out);
    add_scene_definitions(out, world);
    htch__json_schema_close(out);
    htch__json_schema_close(out);
}

/* Games keep the schema in version control, where sorted, short lines give readable changes. */
static htch_status indent(const byte_buffer *line, byte_buffer *out) {
    memory_arena arena = {.allocator = out->allocator};
    const json_options options = {.file = "the schema", .max_size = line->size, .is_lenient = true};
    const value *root = NULL;
    const htch_status status = htch__json_parse(&arena, line->bytes, line->size, &options, &root);
    if (status == HTCH_OK) {
        htch__json_write(out, root, (json_style){.indented = true});
    }
    htch__arena_free(&arena);
    return out->failed ? htch__no_memory() : status;
}

htch_status htch_world_schema(htch_world *world, htch_receive_text *receive, void *user) {
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (receive == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    htch_assets *assets = htch_world_assets(world);
    const schema_world described = htch__rehearse_schema(world);
    byte_buffer line = {.allocator = htch__assets_allocator(assets)};
    byte_buffer text = {.allocator = line.allocator};
    write_schema(&line, &described);
    status = line.failed ? htch__no_memory() : indent(&line, &text);
    htch__buffer_free(&line);
    if (status == HTCH_OK) {
        htch__guard_give_text(htch__assets_call_guard(assets), SCOPE_RESOURCE_HOOK, &text, receive,
                              user);
    }
    htch__buffer_free(&text);
    return status;
}
