#include "world/snapshot.h"

#include <string.h>

#include "base/error.h"
#include "prefab/field_reader.h"
#include "prefab/settings.h"
#include "world/held_values.h"
#include "world/hierarchy.h"
#include "world/slot_list.h"
#include "world/wires.h"

typedef struct snapshot {
    field_reader reader;
    htch_world *world;
    const snapshot_options *options;
    const prefab_blueprint *blueprint;
    uint32_t top;
    const uint32_t *slots;

    /* These are of the field at hand. */
    const uint8_t *field;
    const uint8_t *as_set; /* its bytes as the prefab or a patch gave them */
    size_t field_size;
    uint32_t node, offset;
    bool reads_template;
    byte_buffer deferred; /* the addresses of the pools that a patch deferred, in order */
} snapshot;

static void enter_tree(const htch_world *world, slot_ref slot, uint32_t *slots) {
    slots[slot.page->store->node] = htch__slot_index(slot);
    for (slot_ref child = htch__first_child(world, slot); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        if (htch__slot_has(child, SLOT_PREFAB_CHILD) && htch__slot_is_live(child)) {
            enter_tree(world, child, slots);
        }
    }
}

void htch__tree_slots(const htch_world *world, slot_ref top, uint32_t *slots) {
    const uint32_t count = htch__revision_nodes(top.page->store->revision);
    memset(slots, 0, count * sizeof *slots);
    if (count > 1) {
        enter_tree(world, top, slots);
    } else {
        slots[0] = htch__slot_index(top);
    }
}

/* --- Handles --- */

static void read_asset(const snapshot *job, const uint8_t *from) {
    htch_asset asset;
    memcpy(&asset, from, sizeof asset);
    const char *key = asset.id != 0 ? htch_asset_key(job->world->assets, asset) : NULL;
    if (key != NULL) {
        htch__json_write_reference(job->reader.out, key, false);
    } else {
        htch__buffer_text(job->reader.out, "null");
    }
}

static bool is_in_field(const snapshot *job, const uint8_t *from) {
    return (uintptr_t)from - (uintptr_t)job->field < job->field_size;
}

/* A pool in a list is where it was set. One in the object is a copy, which the game may change. */
static bool was_deferred(const snapshot *job, const uint8_t *from) {
    const uint8_t *as_set = is_in_field(job, from) ? job->as_set + (from - job->field) : from;
    const uintptr_t address = (uintptr_t)as_set;
    return memcmp(as_set, from, sizeof(htch_pool)) == 0 &&
           (htch__blueprint_defers(job->blueprint, as_set) ||
            htch__buffer_find(&job->deferred, &address, sizeof address, htch__compare_addresses) !=
                NULL);
}

static void read_pool(const snapshot *job, const uint8_t *from) {
    htch_pool id;
    memcpy(&id, from, sizeof id);
    const pool_record *pool = htch__pool_at(job->world, id);
    if (pool != NULL && pool->root == pool) {
        htch__json_write_reference(job->reader.out, pool->key, was_deferred(job, from));
    } else {
        htch__buffer_text(job->reader.out, "null");
    }
}

static void read_node_name(const snapshot *job, uint32_t node) {
    const object_layout *nodes = job->blueprint->nodes;
    const size_t prefix = strlen(nodes[job->top].path);
    const char *path = nodes[node].path + prefix;
    byte_buffer name = {.allocator = job->world->allocator};
    htch__buffer_format(&name, "#%s%s", prefix == 0 && node != job->top ? "/" : "", path);
    htch__json_write_string(job->reader.out, (const char *)name.bytes, name.failed ? 0 : name.size);
    job->reader.out->failed |= name.failed;
    htch__buffer_free(&name);
}

static void read_instance(const snapshot *job, const uint8_t *from) {
    htch_instance instance;
    memcpy(&instance, from, sizeof instance);
    if (job->reads_template) {
        const uint32_t offset = job->offset + (uint32_t)(from - job->field);
        const uint32_t wired = htch__blueprint_wire(job->blueprint, job->node, offset);
        instance = wired != NO_NODE ? htch__node_handle(job->world, job->slots, wired) : instance;
    }
    byte_buffer *out = job->reader.out;
    const slot_ref target = htch__slot_of(job->world, instance);
    const uint32_t node = target.page != NULL ? target.page->store->node : NO_NODE;
    if (node < job->blueprint->node_count && job->slots[node] == htch__slot_index(target)) {
        read_node_name(job, node);
    } else if (target.page == NULL || htch__slot_is_dead(target)) {
        htch__buffer_text(out, "null");
    } else if (job->options->write_instance != NULL) {
        job->options->write_instance(job->options->context, target, out);
    } else {
        htch__buffer_format(out, "\"%llu\"", (unsigned long long)instance.id);
    }
}

static void read_handle(field_reader *reader, field_form form, const uint8_t *from) {
    const snapshot *job = CONTAINER_OF(reader, snapshot, reader);
    if (form == FORM_ASSET) {
        read_asset(job, from);
    } else if (form == FORM_POOL) {
        read_pool(job, from);
    } else {
        read_instance(job, from);
    }
}

/* --- Objects that may turn out to be empty --- */

/* Each returns where the member starts, for taking it back. */
static size_t begin_member(byte_buffer *out, const char *name) {
    const size_t start = out->size;
    htch__json_begin_member(out, name);
    return start;
}

static size_t begin_object(byte_buffer *out, const char *name) {
    const size_t start = begin_member(out, name);
    htch__buffer_text(out, "{");
    return start;
}

static void take_back(byte_buffer *out, size_t start) {
    if (!out->failed) {
        out->size = start;
        out->bytes[start] = '\0';
    }
}

static void end_object(byte_buffer *out, size_t start, bool drops_empty) {
    if (drops_empty && !out->failed && out->bytes[out->size - 1] == '{') {
        take_back(out, start);
    } else {
        htch__buffer_text(out, "}");
    }
}

/* --- Fields --- */

/* Other bytes can mean the same, as two copies of a string do, so this compares the JSON. The
 * field's value starts at `text` and ends the output. */
static bool says_what_template_says(snapshot *job, const shape_member *member, size_t text) {
    byte_buffer *out = job->reader.out;
    const size_t end = out->size;
    job->field = job->blueprint->nodes[job->node].template + job->offset;
    job->as_set = job->field;
    job->reads_template = true;
    const bool is_same = htch__field_read(&job->reader, member, job->field) == HTCH_OK &&
                         !out->failed && out->size - end == end - text &&
                         memcmp(out->bytes + text, out->bytes + end, end - text) == 0;
    job->reads_template = false;
    take_back(out, end);
    return is_same;
}

static htch_status read_field(snapshot *job, slot_ref slot, const shape_member *member,
                              uint32_t offset) {
    const uint8_t *field = htch__slot_object(slot) + offset;
    const uint8_t *original = slot.page->store->template + offset;
    const held_value *held = member->type->needs_holding ? htch__held_find(slot, offset) : NULL;
    const bool only_changes = job->options->only_changes;
    if (member->type->form == FORM_KEPT ||
        (only_changes && held == NULL && member->type->form != FORM_INSTANCE &&
         memcmp(field, original, member->field->size) == 0)) {
        return HTCH_OK;
    }
    job->field = field;
    job->as_set = held != NULL ? held->bytes : original;
    job->field_size = member->field->size;
    job->node = slot.page->store->node;
    job->offset = offset;
    job->deferred.size = 0;
    if (held != NULL) {
        htch__held_list_deferred(held, &job->deferred);
        htch__buffer_sort(&job->deferred, sizeof(uintptr_t), htch__compare_addresses);
    }
    byte_buffer *out = job->reader.out;
    const size_t start = begin_member(out, member->name);
    const size_t text = out->size;
    if (htch__field_read(&job->reader, member, field) != HTCH_OK) {
        htch__error_prepend("%s", member->field->name);
        return HTCH_INVALID;
    }
    if (only_changes && !member->type->is_plain && says_what_template_says(job, member, text)) {
        take_back(out, start);
    }
    return HTCH_OK;
}

static htch_status read_group(snapshot *job, slot_ref slot, const shape_member *group,
                              uint32_t component) {
    htch_status status = HTCH_OK;
    for (const shape_member *member = group->first; status == HTCH_OK && member != NULL;
         member = member->next) {
        if (member->field != NULL) {
            status = read_field(job, slot, member, component + (uint32_t)member->field->offset);
        } else {
            const size_t start = begin_object(job->reader.out, member->name);
            status = read_group(job, slot, member, component);
            end_object(job->reader.out, start, true);
        }
    }
    return status;
}

/* --- Nodes --- */

static void read_transform(const snapshot *job, const htch_transform *transform,
                           const uint8_t *template) {
    byte_buffer *out = job->reader.out;
    const size_t start = begin_object(out, "transform");
    for (size_t i = 0; i < TRANSFORM_MEMBER_COUNT; i++) {
        const byte_span span = htch__transform_spans[i];
        const uint8_t *bytes = (const uint8_t *)transform + span.offset;
        if (job->options->only_changes && memcmp(bytes, template + span.offset, span.size) == 0) {
            continue;
        }
        const bool needs_exact = span.offset == offsetof(htch_transform, rotation) &&
                                 !htch__rotation_is_unit(transform->rotation);
        float numbers[4];
        memcpy(numbers, bytes, span.size);
        htch__json_begin_member(out, htch__transform_keys[i]);
        if (needs_exact) {
            htch__buffer_text(out, "{\"exact\": ");
        }
        htch__floats_read(out, numbers, span.size / sizeof(float));
        if (needs_exact) {
            htch__buffer_text(out, "}");
        }
    }
    end_object(out, start, true);
}

static htch_status read_components(snapshot *job, slot_ref slot) {
    byte_buffer *out = job->reader.out;
    const object_layout *layout = slot.page->store->layout;
    const size_t start = begin_object(out, "components");
    for (const placed_component *part = layout->components;
         part < layout->components + layout->component_count; part++) {
        const size_t component = begin_object(out, part->type->desc.name);
        if (read_group(job, slot, &part->type->shape.top, part->offset) != HTCH_OK) {
            htch__error_prepend("%s: components.%s.", slot.page->store->pool->key,
                                part->type->desc.name);
            return HTCH_INVALID;
        }
        end_object(out, component, job->options->only_changes);
    }
    end_object(out, start, true);
    return HTCH_OK;
}

static htch_status read_node(snapshot *job, uint32_t node);

static htch_status read_child(snapshot *job, uint32_t child) {
    const snapshot_options *options = job->options;
    byte_buffer *out = job->reader.out;
    const char *name = job->blueprint->nodes[child].name;
    if (job->slots[child] == NO_SLOT) {
        if (options->only_changes) {
            htch__json_begin_member(out, name);
            htch__buffer_text(out, "null");
        }
        return HTCH_OK;
    }
    const size_t start = begin_object(out, name);
    if (options->add_to_child != NULL) {
        options->add_to_child(options->context, htch__slot_at(job->world, job->slots[child]), out);
    }
    const htch_status status = read_node(job, child);
    end_object(out, start, options->only_changes);
    return status;
}

static htch_status read_node(snapshot *job, uint32_t node) {
    const object_layout *nodes = job->blueprint->nodes;
    const slot_ref slot = htch__slot_at(job->world, job->slots[node]);
    const htch_transform *stand_in = node == job->top ? job->options->transform : NULL;
    read_transform(job, stand_in != NULL ? stand_in : htch__slot_transform(slot),
                   nodes[node].template);
    htch_status status = read_components(job, slot);
    if (nodes[node].end > node + 1) {
        const size_t start = begin_object(job->reader.out, "children");
        for (uint32_t child = node + 1; status == HTCH_OK && child < nodes[node].end;
             child = nodes[child].end) {
            status = read_child(job, child);
        }
        end_object(job->reader.out, start, true);
    }
    return status;
}

htch_status htch__snapshot_write(htch_world *world, slot_ref top, const snapshot_options *options,
                                 byte_buffer *out) {
    const prefab_blueprint *blueprint = &top.page->store->revision->blueprint;
    slot_list tree;
    if (!htch__slot_list_init(&tree, world->allocator, blueprint->node_count)) {
        return HTCH_NO_MEMORY;
    }
    htch__tree_slots(world, top, tree.slots);
    snapshot job = {
        .reader = {out, read_handle},
        .world = world,
        .options = options,
        .blueprint = blueprint,
        .top = top.page->store->node,
        .slots = tree.slots,
        .deferred.allocator = world->allocator,
    };
    const htch_status status = read_node(&job, job.top);
    const bool is_whole = !out->failed && !job.deferred.failed;
    htch__buffer_free(&job.deferred);
    htch__slot_list_free(&tree, world->allocator);
    return is_whole ? status : htch__no_memory();
}
