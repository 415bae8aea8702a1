#include "prefab/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "prefab/error_location.h"
#include "prefab/field_writer.h"
#include "prefab/reference_text.h"

/* AddressSanitizer poisons in units of 8 bytes. */
#define LEAST_ALIGN 8

typedef struct layout_builder {
    const blueprint_source *source;
    const prefab *document;
    prefab_blueprint *blueprint;
    object_layout *nodes;
    byte_buffer path;
    field_writer writer;
    uint32_t node;     /* whose template is being filled */
    uint8_t *template; /* that node's */
    uint8_t *component;
} layout_builder;

static void *allocate(const layout_builder *builder, size_t count, size_t size) {
    return htch__arena_alloc(&builder->blueprint->arena, count * size);
}

static value_list components_of(const layout_builder *builder, uint32_t node) {
    const value *components = builder->document->nodes[node].components;
    return components != NULL ? components->list : (value_list){0};
}

static const component_type *type_of(const layout_builder *builder, const value *member) {
    return htch__table_get(&builder->source->components->by_name, member->name);
}

static htch_status unknown_component(const layout_builder *builder, const value *member) {
    const component_registry *registry = builder->source->components;
    suggestion search = {.wrong = member->name};
    for (size_t i = 0; i < registry->count; i++) {
        htch__suggest_consider(&search, registry->types[i]->desc.name);
    }
    htch__error_set("unknown component \"%s\"", member->name);
    htch__suggest_append(&search);
    if (search.best == NULL) {
        htch__error_append("; register it before the pool loads, or set ignore_unknown_components");
    }
    htch__locate_name(builder->document->root, member);
    return HTCH_BAD_DATA;
}

/* `type` is what `member` names, or NULL. */
static htch_status check_component(const layout_builder *builder, const component_type *type,
                                   const value *member) {
    if (type == NULL) {
        return builder->source->ignore_unknown_components ? HTCH_OK
                                                          : unknown_component(builder, member);
    }
    const htch_status status = htch__shape_check_lists(&type->shape);
    if (status != HTCH_OK) {
        htch__locate_name(builder->document->root, member);
    }
    return status;
}

static int by_registration(const void *left, const void *right) {
    const uint32_t a = ((const placed_component *)left)->type->id.id;
    const uint32_t b = ((const placed_component *)right)->type->id.id;
    return (a > b) - (a < b);
}

static htch_status place_parts(object_layout *layout, placed_component *parts) {
    size_t end = sizeof(htch_transform);
    size_t align = LEAST_ALIGN;
    for (uint32_t i = 0; i < layout->component_count; i++) {
        const htch_component_desc *desc = &parts[i].type->desc;
        const size_t offset = htch__align_up(end, desc->align);
        end = offset + desc->size;
        if (end > OBJECT_SIZE_MAX) {
            return FAILURE(HTCH_TOO_LARGE, "with \"%s\", an object is over the limit of %zu bytes",
                           desc->name, OBJECT_SIZE_MAX);
        }
        parts[i].offset = (uint32_t)offset;
        align = htch__max_size(align, desc->align);
        layout->has_on_create |= desc->on_create != NULL;
        layout->has_on_spawn |= desc->on_spawn != NULL;
        layout->has_on_despawn |= desc->on_despawn != NULL;
        layout->has_on_destroy |= desc->on_destroy != NULL;
    }
    layout->stride = (uint32_t)htch__align_up(end, align);
    layout->align = (uint32_t)align;
    return HTCH_OK;
}

static htch_status choose_parts(layout_builder *builder, uint32_t node) {
    const value_list members = components_of(builder, node);
    const size_t most = htch__min_size(members.count, builder->source->components->count);
    placed_component *parts = allocate(builder, most, sizeof *parts);
    if (parts == NULL) {
        return HTCH_NO_MEMORY;
    }
    object_layout *layout = &builder->nodes[node];
    for (size_t i = 0; i < members.count; i++) {
        if (members.items[i].kind == VALUE_NULL) {
            continue; /* A check has put it in the place of a fault. */
        }
        const component_type *type = type_of(builder, &members.items[i]);
        const htch_status status = check_component(builder, type, &members.items[i]);
        if (htch__writer_excuse(&builder->writer, status) != HTCH_OK) {
            return status;
        }
        if (type != NULL && status == HTCH_OK) {
            parts[layout->component_count++].type = type;
        }
    }
    qsort(parts, layout->component_count, sizeof *parts, by_registration);
    layout->components = parts;
    return place_parts(layout, parts);
}

static bool index_parts(const layout_builder *builder, object_layout *layout) {
    const uint32_t parts = layout->component_count;
    layout->offset_count = parts > 0 ? layout->components[parts - 1].type->id.id + 1 : 0;
    uint32_t *offsets = allocate(builder, layout->offset_count, sizeof *offsets);
    if (offsets == NULL) {
        return false;
    }
    for (uint32_t id = 0; id < layout->offset_count; id++) {
        offsets[id] = NO_OFFSET;
    }
    for (uint32_t i = 0; i < parts; i++) {
        offsets[layout->components[i].type->id.id] = layout->components[i].offset;
    }
    layout->offsets = offsets;
    return true;
}

/* Returns how many spans lie around the kept fields, and writes them if there is somewhere to. */
static uint32_t spans_around_kept_fields(const object_layout *layout, byte_span *spans) {
    uint32_t count = 0;
    uint32_t start = 0;
    for (uint32_t i = 0; i < layout->component_count; i++) {
        const htch_component_desc *desc = &layout->components[i].type->desc;
        for (const htch_field *field = desc->fields; field < desc->fields + desc->field_count;
             field++) {
            if (field->type != HTCH_FIELD_KEPT) {
                continue;
            }
            const uint32_t kept = layout->components[i].offset + (uint32_t)field->offset;
            if (spans != NULL) {
                spans[count] = (byte_span){start, kept - start};
            }
            count++;
            start = kept + (uint32_t)field->size;
        }
    }
    if (spans != NULL) {
        spans[count] = (byte_span){start, layout->stride - start};
    }
    return count + 1;
}

static bool plan_resets(const layout_builder *builder, object_layout *layout) {
    layout->reset_count = spans_around_kept_fields(layout, NULL);
    layout->has_kept_fields = layout->reset_count > 1;
    byte_span *spans = allocate(builder, layout->reset_count, sizeof *spans);
    spans_around_kept_fields(layout, spans);
    layout->resets = spans;
    return spans != NULL;
}

/* --- Templates --- */

static layout_builder *builder_of(field_writer *writer) {
    return CONTAINER_OF(writer, layout_builder, writer);
}

static htch_status keep(byte_buffer *list, const void *item, size_t size) {
    htch__buffer_append(list, item, size);
    return list->failed ? HTCH_NO_MEMORY : HTCH_OK;
}

static uint8_t *open_field(field_writer *writer, const shape_member *member) {
    return builder_of(writer)->component + member->field->offset;
}

static void close_field(field_writer *writer, bool is_written) {
    (void)writer;
    (void)is_written;
}

static void *allocate_value(field_writer *writer, size_t size, size_t align) {
    return htch__arena_take(&builder_of(writer)->blueprint->arena, size, align);
}

static htch_status write_asset(field_writer *writer, const value *given, uint8_t *to) {
    const blueprint_source *source = builder_of(writer)->source;
    if (source->links == NULL) {
        return HTCH_OK;
    }
    const htch_asset asset = given->reference.is_link
                                 ? source->links[given->reference.index].asset
                                 : htch__prefab_dependency(source->assets, source->prefab, given);
    memcpy(to, &asset, sizeof asset);
    return keep(&builder_of(writer)->blueprint->used_assets, &asset, sizeof asset);
}

static htch_status write_pool(field_writer *writer, const value *given, uint8_t *to) {
    const blueprint_source *source = builder_of(writer)->source;
    if (source->links == NULL) {
        return HTCH_OK;
    }
    if (given->reference.is_link) {
        memcpy(to, &source->links[given->reference.index].pool, sizeof(htch_pool));
        return HTCH_OK;
    }
    htch_pool pool = {0};
    const htch_status status = source->find_pool(source->context, given->reference.key, &pool);
    memcpy(to, &pool, sizeof pool);
    const uintptr_t address = (uintptr_t)to;
    return status == HTCH_OK
               ? keep(&builder_of(writer)->blueprint->deferred, &address, sizeof address)
               : status;
}

static htch_status write_instance(field_writer *writer, const value *given, uint8_t *to) {
    const layout_builder *builder = builder_of(writer);
    instance_reference read;
    if (!htch__instance_reference_read(given, &read) || read.name.length > 0) {
        const char *name = given->string.text + (given->string.text[0] == '#');
        return FAILURE(HTCH_BAD_DATA,
                       "expected \"#\" for the instance that this file describes, or a node under "
                       "it, such as \"#/%s\"",
                       name);
    }
    memset(to, 0, sizeof(htch_instance));
    node_wire wire = {.node = builder->node, .offset = (uint32_t)(to - builder->template)};
    const uint32_t from = htch__prefab_described_node(&builder->document->nodes[wire.node], given);
    const htch_status status =
        htch__blueprint_need(builder->blueprint, from, read.path, &wire.target);
    return status == HTCH_OK ? keep(&builder->blueprint->wires, &wire, sizeof wire) : status;
}

static const writer_calls template_calls = {
    open_field, close_field, allocate_value, write_asset, write_pool, write_instance,
};

static htch_status fill_template(layout_builder *builder, uint32_t node) {
    object_layout *layout = &builder->nodes[node];
    uint8_t *bytes = allocate(builder, layout->stride, 1);
    if (bytes == NULL) {
        return HTCH_NO_MEMORY;
    }
    layout->template = bytes;
    memcpy(bytes, &builder->document->nodes[node].transform, sizeof(htch_transform));

    builder->node = node;
    builder->template = bytes;
    const value_list members = components_of(builder, node);
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < members.count && status == HTCH_OK; i++) {
        const component_type *type = type_of(builder, &members.items[i]);
        const uint32_t offset = type != NULL ? htch__layout_offset(layout, type->id) : NO_OFFSET;
        if (offset != NO_OFFSET) {
            builder->component = memcpy(bytes + offset, type->desc.defaults, type->desc.size);
            status = htch__fields_write(&builder->writer, &type->shape, &members.items[i]);
        }
    }
    return status;
}

/* --- The tree --- */

static bool describe_node(layout_builder *builder, uint32_t node) {
    const prefab_node *written = &builder->document->nodes[node];
    object_layout *layout = &builder->nodes[node];
    const policy_layer *own_settings = &written->policy;
    layout->auto_despawn = htch__policy_resolve(&own_settings, 1).auto_despawn;
    layout->parent = written->parent;
    for (uint32_t above = node; above != 0; above = builder->nodes[above].parent) {
        builder->nodes[above].end = node + 1;
    }
    builder->nodes[0].end = node + 1;

    builder->path.size = 0;
    if (written->parent != 0) {
        htch__buffer_format(&builder->path, "%s/", builder->nodes[written->parent].path);
    }
    const size_t name_start = builder->path.size;
    htch__buffer_text(&builder->path, written->name);
    if (builder->path.failed) {
        return false;
    }
    layout->path = htch__arena_string(&builder->blueprint->arena, (const char *)builder->path.bytes,
                                      builder->path.size);
    if (layout->path == NULL) {
        return false;
    }
    layout->name = layout->path + name_start;
    return true;
}

static htch_status build_node(layout_builder *builder, uint32_t node) {
    const htch_status status = choose_parts(builder, node);
    if (status != HTCH_OK) {
        return status;
    }
    object_layout *layout = &builder->nodes[node];
    if (!index_parts(builder, layout) || !plan_resets(builder, layout)) {
        return HTCH_NO_MEMORY;
    }
    return fill_template(builder, node);
}

/* The nodes are depth first, so a subtree ends where the next node hangs from higher up. */
static void order_children_first(const prefab *document, uint32_t *order) {
    uint32_t count = 0;
    for (uint32_t node = 0; node < document->node_count; node++) {
        const bool is_last = node + 1 == document->node_count;
        const uint32_t next_parent = is_last ? 0 : document->nodes[node + 1].parent;
        for (uint32_t done = node; done != next_parent; done = document->nodes[done].parent) {
            order[count++] = done;
        }
    }
    order[count] = 0;
}

static htch_status build_nodes(layout_builder *builder) {
    const uint32_t count = builder->document->node_count;
    uint32_t *order = allocate(builder, count, sizeof *order);
    builder->nodes = allocate(builder, count, sizeof(object_layout));
    if (order == NULL || builder->nodes == NULL) {
        return HTCH_NO_MEMORY;
    }
    order_children_first(builder->document, order);
    builder->blueprint->nodes = builder->nodes;
    builder->blueprint->spawn_order = order;
    builder->blueprint->node_count = count;
    /* An instance field may name any node, so all have their names first. */
    for (uint32_t node = 0; node < count; node++) {
        if (!describe_node(builder, node)) {
            return HTCH_NO_MEMORY;
        }
    }
    htch_status status = HTCH_OK;
    for (uint32_t node = 0; node < count && status == HTCH_OK; node++) {
        status = build_node(builder, node);
    }
    return status;
}

static int by_place(const void *left, const void *right) {
    const node_wire *a = left;
    const node_wire *b = right;
    return a->node != b->node ? (a->node > b->node) - (a->node < b->node)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

htch_status htch__blueprint_build(const blueprint_source *source, prefab_blueprint *out) {
    const htch_allocator *allocator = source->components->allocator;
    layout_builder builder = {
        .source = source,
        .document = source->document != NULL ? source->document
                                             : htch__prefab_of(source->assets, source->prefab),
        .blueprint = out,
        .path.allocator = allocator,
    };
    builder.writer = (field_writer){
        .calls = &template_calls,
        .assets = source->assets,
        .root = builder.document->root,
        .on_fault = source->on_fault,
        .fault_context = source->context,
    };
    *out = (prefab_blueprint){
        .policy = builder.document->nodes[0].policy,
        .is_partial = builder.document->is_partial,
        .used_assets.allocator = allocator,
        .wires.allocator = allocator,
        .deferred.allocator = allocator,
        .arena.allocator = allocator,
    };
    const htch_status status = build_nodes(&builder);
    htch__buffer_free(&builder.path);
    if (status != HTCH_OK) {
        htch__blueprint_free(out);
    }
    htch__buffer_sort(&out->wires, sizeof(node_wire), by_place);
    htch__buffer_sort(&out->deferred, sizeof(uintptr_t), htch__compare_addresses);
    return status;
}

void htch__blueprint_free(prefab_blueprint *blueprint) {
    htch__buffer_free(&blueprint->used_assets);
    htch__buffer_free(&blueprint->wires);
    htch__buffer_free(&blueprint->deferred);
    htch__arena_free(&blueprint->arena);
    *blueprint = (prefab_blueprint){0};
}

/* --- Looking things up --- */

static uint32_t find_child(const object_layout *nodes, uint32_t parent, const char *name,
                           size_t length) {
    for (uint32_t child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
        if (strncmp(nodes[child].name, name, length) == 0 && nodes[child].name[length] == '\0') {
            return child;
        }
    }
    return NO_NODE;
}

uint32_t htch__blueprint_find(const prefab_blueprint *blueprint, uint32_t from, const char *path) {
    while (from != NO_NODE && *path != '\0') {
        const size_t length = strcspn(path, "/");
        from = find_child(blueprint->nodes, from, path, length);
        path += length + (path[length] == '/');
    }
    return from;
}

htch_status htch__blueprint_need(const prefab_blueprint *blueprint, uint32_t from, const char *path,
                                 uint32_t *out) {
    *out = htch__blueprint_find(blueprint, from, path);
    *out = *out == NO_NODE && blueprint->is_partial ? from : *out;
    if (*out != NO_NODE) {
        return HTCH_OK;
    }
    const object_layout *nodes = blueprint->nodes;
    const size_t prefix = from != 0 ? strlen(nodes[from].path) + 1 : 0;
    suggestion search = {.wrong = path};
    for (uint32_t node = from + 1; node < nodes[from].end; node++) {
        htch__suggest_consider(&search, nodes[node].path + prefix);
    }
    htch__error_set("the prefab has no child \"%.*s\"", htch__quotable_length(path), path);
    htch__suggest_append(&search);
    return HTCH_BAD_DATA;
}

uint32_t htch__blueprint_wire(const prefab_blueprint *blueprint, uint32_t node, uint32_t offset) {
    const node_wire wanted = {.node = node, .offset = offset};
    const node_wire *wire = htch__buffer_find(&blueprint->wires, &wanted, sizeof wanted, by_place);
    return wire != NULL ? wire->target : NO_NODE;
}

bool htch__blueprint_defers(const prefab_blueprint *blueprint, const uint8_t *address) {
    const uintptr_t wanted = (uintptr_t)address;
    return htch__buffer_find(&blueprint->deferred, &wanted, sizeof wanted,
                             htch__compare_addresses) != NULL;
}
