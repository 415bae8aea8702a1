#include "world/patch.h"

#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "codec/json/number.h"
#include "prefab/error_location.h"
#include "prefab/field_writer.h"
#include "prefab/reference_text.h"
#include "prefab/settings.h"
#include "world/held_values.h"
#include "world/storage/slab.h"
#include "world/wires.h"

static const char *const value_keys[] = {"transform", "components", "children", NULL};

/* No instance has this id. Filling a field with set bits gives it to every place, and one that a
 * lenient scene skips keeps it. */
#define SKIPPED_INSTANCE UINT64_MAX

/* An instance whose handle is known only when the patch is applied. */
typedef struct late_instance {
    struct late_instance *next;
    uint32_t offset; /* in its field */
    uint32_t node;   /* NO_NODE if it is the caller's `token` */
    uint64_t token;
} late_instance;

/* One field, or one member of a transform. */
typedef struct patch_write {
    struct patch_write *next;
    held_value *held; /* If set, the bytes are its own. */
    late_instance *instances;
    uint32_t node, offset, size;
    bool may_skip_instances;
    uint8_t bytes[];
} patch_write;

/* The field at hand. */
typedef struct open_place {
    byte_span span;
    uint8_t *bytes;
    held_value *held;
    patch_write *write; /* NULL if the value goes straight into a reserved object */
} open_place;

typedef struct patch_builder {
    field_writer writer;
    htch_world *world;
    const patch_source *source;
    memory_arena *arena;
    value_patch patch;
    uint32_t node, component_offset;
    slot_ref slot; /* of the node; none if it has no object */
    open_place open;
} patch_builder;

/* --- Fields --- */

static patch_builder *builder_of(field_writer *writer) {
    return CONTAINER_OF(writer, patch_builder, writer);
}

static const uint8_t *template_of(const patch_builder *builder) {
    return builder->source->blueprint->nodes[builder->node].template;
}

static patch_write *create_write(const patch_builder *builder, byte_span span, bool has_bytes) {
    patch_write *write = htch__arena_take(
        builder->arena, sizeof *write + (has_bytes ? span.size : 0), _Alignof(patch_write));
    if (write != NULL) {
        *write = (patch_write){.node = builder->node, .offset = span.offset, .size = span.size};
    }
    return write;
}

static held_value *create_held(const patch_builder *builder, byte_span span) {
    htch_world *world = builder->world;
    object_store *store = htch__revision_store(builder->source->revision, builder->node);
    return htch__slabs_add_sides(world, store, 1U << SIDE_HELD)
               ? htch__held_create(world, store->pool, span.offset, span.size)
               : NULL;
}

/* For a value that is built outside its object. It starts as the one that it will replace. */
static NOINLINE uint8_t *open_aside(patch_builder *builder, bool holds, bool waits) {
    open_place *open = &builder->open;
    open->write = waits ? create_write(builder, open->span, !holds) : NULL;
    if (waits && open->write == NULL) {
        return NULL;
    }
    open->held = holds ? create_held(builder, open->span) : NULL;
    if (holds && open->held == NULL) {
        return NULL;
    }
    const uint8_t *object =
        builder->slot.page != NULL ? htch__slot_object(builder->slot) : template_of(builder);
    open->bytes = holds ? open->held->bytes : open->write->bytes;
    return memcpy(open->bytes, object + open->span.offset, open->span.size);
}

/* `type` is NULL for a part of the transform. NULL when out of memory. */
static uint8_t *open_span(patch_builder *builder, byte_span span, const field_type *type) {
    const bool holds = type != NULL && type->needs_holding && builder->source->revision != NULL;
    const bool is_unseen = builder->source->is_reserved && builder->slot.page != NULL;
    const bool waits = !is_unseen || (type != NULL && type->is_per_object);
    builder->open = (open_place){.span = span};
    if (holds || waits) {
        return open_aside(builder, holds, waits);
    }
    builder->open.bytes = htch__slot_object(builder->slot) + span.offset;
    return builder->open.bytes;
}

static uint8_t *open_field(field_writer *writer, const shape_member *member) {
    patch_builder *builder = builder_of(writer);
    const uint32_t offset = builder->component_offset + (uint32_t)member->field->offset;
    uint8_t *to =
        open_span(builder, (byte_span){offset, (uint32_t)member->field->size}, member->type);
    patch_write *write = to != NULL ? builder->open.write : NULL;
    if (write != NULL && member->type->form == FORM_INSTANCE && builder->source->on_skip != NULL) {
        /* The prefab's own instances are not wired yet, so they cannot be copied now. */
        write->may_skip_instances = true;
        memset(to, UINT8_MAX, member->field->size);
    }
    return to;
}

static void drop_value(const patch_builder *builder) {
    const open_place *open = &builder->open;
    if (open->held != NULL) {
        htch__held_free(builder->world, open->held);
    } else if (open->write == NULL) {
        memcpy(open->bytes, template_of(builder) + open->span.offset, open->span.size);
    }
}

static void give_held(htch_world *world, slot_ref slot, held_value *held) {
    memcpy(htch__slot_object(slot) + held->offset, held->bytes, held->size);
    htch__held_attach(world, slot, held);
}

static void close_field(field_writer *writer, bool is_written) {
    patch_builder *builder = builder_of(writer);
    const open_place *open = &builder->open;
    if (!is_written || builder->source->revision == NULL) {
        drop_value(builder);
    } else if (open->write != NULL) {
        open->write->held = open->held;
        open->write->next = builder->patch.first;
        builder->patch.first = open->write;
    } else if (open->held != NULL) {
        give_held(builder->world, builder->slot, open->held);
    }
}

static void *allocate_value(field_writer *writer, size_t size, size_t align) {
    const patch_builder *builder = builder_of(writer);
    held_value *held = builder->open.held;
    return held != NULL ? htch__held_allocate(builder->world, held, size)
                        : htch__arena_take(builder->arena, size, align);
}

/* --- Assets and pools --- */

/* Whoever reserves a tree has first asked for all that its values name. */
static htch_status not_loaded(const patch_builder *builder, const char *key) {
    if (builder->source->is_reserved) {
        return FAILURE(HTCH_NOT_LOADED, "%s, or a file that it needs, was not found", key);
    }
    return FAILURE(HTCH_NOT_LOADED, "%s is not loaded; load it, or open its pool, first", key);
}

static htch_status hold_link(const patch_builder *builder, const char *key, link_target *out) {
    htch_world *world = builder->world;
    held_prefab *link = NULL;
    htch_status status = htch__links_hold_ready(world, key, &link);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_LOADED && builder->source->is_reserved ? not_loaded(builder, key)
                                                                         : status;
    }
    pool_record *pool = NULL;
    status = htch__pool_for_key(world, key, &pool);
    if (status == HTCH_OK) {
        *out = (link_target){pool->id, htch__links_asset(link)};
        status = htch__held_add_link(world, builder->open.held, link) ? HTCH_OK : HTCH_NO_MEMORY;
    }
    htch__links_release(link, DROP_AND_CACHE);
    return status;
}

static bool has_key(htch_assets *assets, htch_asset asset, const char *key) {
    const char *own = asset.id != 0 ? htch_asset_key(assets, asset) : NULL;
    return own != NULL && strcmp(own, key) == 0;
}

/* A mount may have hidden an asset that the field or its prefab has, which is loaded all the same.
 */
static htch_asset find_asset(const patch_builder *builder, const char *key, htch_asset present) {
    htch_assets *assets = builder->world->assets;
    htch_asset asset = has_key(assets, present, key) ? present : htch__assets_find(assets, key);
    const byte_buffer *used = &builder->source->blueprint->used_assets;
    for (size_t at = 0; asset.id == 0 && at < used->size; at += sizeof asset) {
        memcpy(&present, used->bytes + at, sizeof present);
        asset = has_key(assets, present, key) ? present : asset;
    }
    return asset;
}

static htch_status write_asset(field_writer *writer, const value *given, uint8_t *to) {
    const patch_builder *builder = builder_of(writer);
    const char *key = given->reference.key;
    if (builder->source->revision == NULL) {
        return HTCH_OK;
    }
    link_target target = {0};
    memcpy(&target.asset, to, sizeof target.asset);
    htch_status status = HTCH_OK;
    if (given->reference.is_link && !has_key(writer->assets, target.asset, key)) {
        status = hold_link(builder, key, &target);
    } else if (given->reference.is_link) {
        status = hold_link(builder, key, &(link_target){0});
        status = status == HTCH_NOT_LOADED ? HTCH_OK : status;
    } else {
        target.asset = find_asset(builder, key, target.asset);
        status = target.asset.id != 0 ? HTCH_OK : not_loaded(builder, key);
    }
    if (status != HTCH_OK) {
        return status;
    }
    memcpy(to, &target.asset, sizeof target.asset);
    const bool is_held = htch__held_add_asset(builder->world, builder->open.held, target.asset);
    return is_held ? HTCH_OK : HTCH_NO_MEMORY;
}

static htch_status write_deferred_pool(const patch_builder *builder, const char *key, uint8_t *to) {
    pool_record *pool = NULL;
    const htch_status status = htch__pool_for_key(builder->world, key, &pool);
    if (status != HTCH_OK) {
        return status;
    }
    memcpy(to, &pool->id, sizeof pool->id);
    return htch__held_add_deferred(builder->world, builder->open.held, to) ? HTCH_OK
                                                                           : HTCH_NO_MEMORY;
}

static htch_status write_pool(field_writer *writer, const value *given, uint8_t *to) {
    const patch_builder *builder = builder_of(writer);
    const char *key = given->reference.key;
    if (builder->source->revision == NULL) {
        return HTCH_OK;
    }
    if (given->reference.is_deferred) {
        return write_deferred_pool(builder, key, to);
    }
    link_target target = {0};
    const htch_status status = hold_link(builder, key, &target);
    if (status == HTCH_OK) {
        memcpy(to, &target.pool, sizeof target.pool);
    }
    /* The game's own code may have put a pool there that is not loaded, and that may stay. */
    const pool_record *pool =
        status == HTCH_NOT_LOADED ? htch__pool_find(builder->world, key) : NULL;
    return pool != NULL && memcmp(to, &pool->id, sizeof pool->id) == 0 ? HTCH_OK : status;
}

/* --- Instances --- */

static htch_status write_handle(const patch_builder *builder, const value *given, uint8_t *to) {
    const value_string text = given->string;
    value_number number = {0};
    if (builder->source->find_instance != NULL || text.length == 0 ||
        strspn(text.text, "0123456789") != text.length ||
        htch__number_read(text.text, text.length, &number) != text.length ||
        !htch__number_is_integer(number)) {
        return FAILURE(HTCH_BAD_DATA, "expected \"#\", \"#/child\" or %s, not \"%.*s\"",
                       builder->source->find_instance != NULL ? "\"#name\"" : "a handle's digits",
                       htch__quotable_length(text.text), text.text);
    }
    const htch_instance instance = {number.magnitude};
    memcpy(to, &instance, sizeof instance);
    return HTCH_OK;
}

static bool is_gone(const patch_source *source, uint32_t node) {
    return source->slots != NULL && !source->is_reserved && source->slots[node] == NO_SLOT;
}

static htch_status find_node(const patch_source *source, const char *path, uint32_t *out) {
    const htch_status status = htch__blueprint_need(source->blueprint, source->top, path, out);
    if (status == HTCH_OK && is_gone(source, *out)) {
        return FAILURE(HTCH_BAD_DATA, "the child \"%s\" has ended or been detached", path);
    }
    return status;
}

static htch_status write_instance(field_writer *writer, const value *given, uint8_t *to) {
    const patch_builder *builder = builder_of(writer);
    const patch_source *source = builder->source;
    instance_reference read;
    if (!htch__instance_reference_read(given, &read) ||
        (read.name.length > 0 && source->find_instance == NULL)) {
        return write_handle(builder, given, to);
    }
    late_instance found = {.next = builder->open.write->instances,
                           .offset = (uint32_t)(to - builder->open.bytes),
                           .node = NO_NODE};
    const htch_status status =
        read.name.length > 0 ? source->find_instance(source->context, read.name.text, &found.token)
                             : find_node(source, read.path, &found.node);
    if (status != HTCH_OK) {
        return status;
    }
    late_instance *late = htch__arena_take(builder->arena, sizeof *late, _Alignof(late_instance));
    if (late == NULL) {
        return HTCH_NO_MEMORY;
    }
    *late = found;
    builder->open.write->instances = late;
    return HTCH_OK;
}

static const writer_calls patch_calls = {
    open_field, close_field, allocate_value, write_asset, write_pool, write_instance,
};

/* --- Nodes --- */

static void enter_node(patch_builder *builder, uint32_t node) {
    const uint32_t *slots = builder->source->slots;
    builder->node = node;
    builder->slot = htch__slot_or_none(builder->world, slots != NULL ? slots[node] : NO_SLOT);
}

typedef htch_status member_patcher(patch_builder *builder, const value *member);

static htch_status patch_members(patch_builder *builder, const value *object,
                                 member_patcher *patch_member) {
    if (object->kind != VALUE_OBJECT) {
        return htch__wrong_type(builder->source->root, object, "an object");
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < object->list.count; i++) {
        status = patch_member(builder, &object->list.items[i]);
        status = htch__writer_excuse(&builder->writer, status);
    }
    return status;
}

static htch_status write_transform(patch_builder *builder, const htch_transform *transform,
                                   byte_span span) {
    uint8_t *to = open_span(builder, span, NULL);
    if (to == NULL) {
        return HTCH_NO_MEMORY;
    }
    memcpy(to, (const uint8_t *)transform + span.offset, span.size);
    close_field(&builder->writer, true);
    return HTCH_OK;
}

/* Most names differ in their first letter, which spares a call. */
static bool is_called(const value *member, const char *name) {
    return member->name[0] == name[0] && strcmp(member->name, name) == 0;
}

static htch_status patch_transform_member(patch_builder *builder, const value *member) {
    const value *root = builder->source->root;
    for (size_t i = 0; i < TRANSFORM_MEMBER_COUNT; i++) {
        if (is_called(member, htch__transform_keys[i])) {
            htch_transform transform;
            const htch_status status = htch__transform_override(root, member, &transform);
            return status == HTCH_OK
                       ? write_transform(builder, &transform, htch__transform_spans[i])
                       : status;
        }
    }
    const bool is_ignored = htch__is_known_key(member->name, htch__transform_keys);
    return is_ignored ? HTCH_OK : htch__unknown_key(root, member, htch__transform_keys);
}

static htch_status unknown_component(const patch_builder *builder, const value *member) {
    const object_layout *layout = &builder->source->blueprint->nodes[builder->node];
    suggestion search = {.wrong = member->name};
    for (uint32_t i = 0; i < layout->component_count; i++) {
        htch__suggest_consider(&search, layout->components[i].type->desc.name);
    }
    htch__error_set("unknown component \"%.*s\"", htch__quotable_length(member->name),
                    member->name);
    htch__suggest_append(&search);
    htch__locate_name(builder->source->root, member);
    return HTCH_BAD_DATA;
}

static htch_status patch_component(patch_builder *builder, const value *member) {
    const htch_world *world = builder->world;
    const patch_source *source = builder->source;
    const component_type *type = htch__table_get(&world->components.by_name, member->name);
    if (type == NULL) {
        return world->ignore_unknown_components ? HTCH_OK : unknown_component(builder, member);
    }
    builder->component_offset =
        htch__layout_offset(&source->blueprint->nodes[builder->node], type->id);
    if (builder->component_offset == NO_OFFSET) {
        return BAD_NAME(source->root, member,
                        "the prefab has no component \"%s\", and only a variant can add one",
                        member->name);
    }
    if (member->kind == VALUE_NULL) {
        return BAD_VALUE(source->root, member, "only a variant can remove a component");
    }
    return htch__fields_write(&builder->writer, &type->shape, member);
}

static htch_status patch_node_member(patch_builder *builder, const value *member);

static htch_status patch_child(patch_builder *builder, const value *member) {
    const patch_source *source = builder->source;
    const uint32_t parent = builder->node;
    if (member->name[0] == '\0' || strchr(member->name, '/') != NULL) {
        return BAD_NAME(source->root, member,
                        "expected one child's name; a child's children go in its own \"children\"");
    }
    uint32_t child = NO_NODE;
    if (htch__blueprint_need(source->blueprint, parent, member->name, &child) != HTCH_OK) {
        htch__locate_name(source->root, member);
        return HTCH_BAD_DATA;
    }
    if (member->kind == VALUE_NULL) {
        return source->has_other_keys
                   ? HTCH_OK
                   : BAD_VALUE(source->root, member, "a null cannot remove a child; despawn it");
    }
    if (is_gone(source, child)) {
        return BAD_NAME(source->root, member, "the child has ended or been detached");
    }
    enter_node(builder, child);
    const htch_status status = patch_members(builder, member, patch_node_member);
    enter_node(builder, parent);
    return status;
}

static htch_status patch_node_member(patch_builder *builder, const value *member) {
    const patch_source *source = builder->source;
    if (member->kind == VALUE_NULL && source->has_other_keys && !is_called(member, "transform")) {
        return HTCH_OK; /* In a scene's entry, that is a member not given. */
    }
    if (is_called(member, "components")) {
        return patch_members(builder, member, patch_component);
    }
    if (is_called(member, "transform")) {
        return member->kind == VALUE_NULL ? write_transform(builder, &htch__identity_transform,
                                                            (byte_span){0, sizeof(htch_transform)})
                                          : patch_members(builder, member, patch_transform_member);
    }
    if (is_called(member, "children")) {
        return patch_members(builder, member, patch_child);
    }
    return source->has_other_keys || htch__is_known_key(member->name, value_keys)
               ? HTCH_OK
               : htch__unknown_key(source->root, member, value_keys);
}

htch_status htch__patch_prepare(htch_world *world, const patch_source *source, memory_arena *arena,
                                value_patch *out) {
    /* Its other members are set before they are read. Zeroing them shows in a scene's time. */
    patch_builder builder;
    builder.world = world;
    builder.source = source;
    builder.arena = arena;
    builder.patch = (value_patch){0};
    enter_node(&builder, source->top);
    builder.writer = (field_writer){
        .calls = &patch_calls,
        .assets = world->assets,
        .root = source->root,
        .is_override = true,
        .on_fault = source->on_skip,
        .fault_context = source->context,
    };
    const htch_status status = patch_members(&builder, source->values, patch_node_member);
    if (status != HTCH_OK) {
        htch__patch_discard(world, &builder.patch);
    }
    *out = builder.patch;
    return status;
}

/* --- Applying --- */

static void copy_given_instances(uint8_t *field, const patch_write *write) {
    for (uint32_t at = 0; at < write->size; at += sizeof(htch_instance)) {
        htch_instance given;
        memcpy(&given, write->bytes + at, sizeof given);
        if (given.id != SKIPPED_INSTANCE) {
            memcpy(field + at, &given, sizeof given);
        }
    }
}

void htch__patch_apply(htch_world *world, value_patch *patch, const uint32_t *slots,
                       instance_of_token *resolve, void *context) {
    for (patch_write *write = patch->first; write != NULL; write = write->next) {
        if (slots[write->node] == NO_SLOT) {
            continue;
        }
        const slot_ref slot = htch__slot_at(world, slots[write->node]);
        uint8_t *field = htch__slot_object(slot) + write->offset;
        if (write->held != NULL) {
            give_held(world, slot, write->held);
            write->held = NULL;
        } else if (write->may_skip_instances) {
            copy_given_instances(field, write);
        } else {
            memcpy(field, write->bytes, write->size);
        }
        for (const late_instance *late = write->instances; late != NULL; late = late->next) {
            const htch_instance target = late->node != NO_NODE
                                             ? htch__node_handle(world, slots, late->node)
                                             : resolve(context, late->token);
            memcpy(field + late->offset, &target, sizeof target);
        }
    }
    htch__patch_discard(world, patch);
}

void htch__patch_discard(htch_world *world, value_patch *patch) {
    for (const patch_write *write = patch->first; write != NULL; write = write->next) {
        if (write->held != NULL) {
            htch__held_free(world, write->held);
        }
    }
    patch->first = NULL;
}

void htch__patch_list_holds(const value_patch *patch, hold_list *list, asset_holder holder) {
    for (const patch_write *write = patch->first; write != NULL; write = write->next) {
        if (write->held != NULL) {
            htch__held_list(write->held, list, holder);
        }
    }
}
