#include "prefab/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/suggest.h"

/* AddressSanitizer poisons in units of 8 bytes. */
#define LEAST_ALIGN 8

typedef struct layout_builder {
    const blueprint_source *source;
    const prefab *document;
    prefab_blueprint *blueprint;
    object_layout *nodes;
    byte_buffer path;
} layout_builder;

static void *allocate(const layout_builder *builder, size_t count, size_t size) {
    return htch__arena_alloc(&builder->blueprint->arena, count * size);
}

static void append_node_path(layout_builder *builder, uint32_t node) {
    if (node != 0) {
        append_node_path(builder, builder->document->nodes[node].parent);
        htch__buffer_format(&builder->path, "children.%s.", builder->document->nodes[node].name);
    }
}

/* The JSON path of a component, or NULL when out of memory. */
static const char *component_path(layout_builder *builder, uint32_t node, const char *name) {
    builder->path.size = 0;
    append_node_path(builder, node);
    htch__buffer_format(&builder->path, "components.%s", name);
    return builder->path.failed ? NULL : (const char *)builder->path.bytes;
}

static value_list components_of(const layout_builder *builder, uint32_t node) {
    const value *components = builder->document->nodes[node].components;
    return components != NULL ? components->list : (value_list){0};
}

static const component_type *type_of(const layout_builder *builder, const value *member) {
    return htch__table_get(&builder->source->components->by_name, member->name);
}

static htch_status unknown_component(layout_builder *builder, uint32_t node, const value *member) {
    const char *path = component_path(builder, node, member->name);
    if (path == NULL) {
        return HTCH_NO_MEMORY;
    }
    const component_registry *registry = builder->source->components;
    suggestion search = {.wrong = member->name};
    for (size_t i = 0; i < registry->count; i++) {
        htch__suggest_consider(&search, registry->types[i]->desc.name);
    }
    htch__error_set("%s: unknown component \"%s\"", path, member->name);
    htch__suggest_append(&search);
    if (search.best == NULL) {
        htch__error_append("; register it before the pool loads, or set ignore_unknown_components");
    }
    htch__error_prepend_place(htch__value_file(member), htch__value_name_place(member));
    return HTCH_BAD_DATA;
}

static int by_registration(const void *left, const void *right) {
    const uint32_t a = ((const object_part *)left)->type->id.id;
    const uint32_t b = ((const object_part *)right)->type->id.id;
    return (a > b) - (a < b);
}

static htch_status place_parts(object_layout *layout, object_part *parts) {
    size_t end = sizeof(htch_transform);
    size_t align = LEAST_ALIGN;
    for (uint32_t i = 0; i < layout->part_count; i++) {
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
    object_part *parts = allocate(builder, most, sizeof *parts);
    if (parts == NULL) {
        return HTCH_NO_MEMORY;
    }
    object_layout *layout = &builder->nodes[node];
    for (size_t i = 0; i < members.count; i++) {
        const component_type *type = type_of(builder, &members.items[i]);
        if (type != NULL) {
            parts[layout->part_count++].type = type;
        } else if (!builder->source->ignore_unknown_components) {
            return unknown_component(builder, node, &members.items[i]);
        }
    }
    qsort(parts, layout->part_count, sizeof *parts, by_registration);
    layout->parts = parts;
    return place_parts(layout, parts);
}

static bool index_parts(const layout_builder *builder, object_layout *layout) {
    const uint32_t parts = layout->part_count;
    layout->offset_count = parts > 0 ? layout->parts[parts - 1].type->id.id + 1 : 0;
    uint32_t *offsets = allocate(builder, layout->offset_count, sizeof *offsets);
    if (offsets == NULL) {
        return false;
    }
    for (uint32_t id = 0; id < layout->offset_count; id++) {
        offsets[id] = NO_OFFSET;
    }
    for (uint32_t i = 0; i < parts; i++) {
        offsets[layout->parts[i].type->id.id] = layout->parts[i].offset;
    }
    layout->offsets = offsets;
    return true;
}

/* Returns how many spans lie around the kept fields, and writes them if there is somewhere to. */
static uint32_t spans_around_kept_fields(const object_layout *layout, byte_span *spans) {
    uint32_t count = 0;
    uint32_t start = 0;
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const htch_component_desc *desc = &layout->parts[i].type->desc;
        for (const htch_field *field = desc->fields; field < desc->fields + desc->field_count;
             field++) {
            if (field->type != HTCH_FIELD_KEPT) {
                continue;
            }
            const uint32_t kept = layout->parts[i].offset + (uint32_t)field->offset;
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

static htch_status fill_template(layout_builder *builder, uint32_t node) {
    object_layout *layout = &builder->nodes[node];
    uint8_t *bytes = allocate(builder, layout->stride, 1);
    if (bytes == NULL) {
        return HTCH_NO_MEMORY;
    }
    layout->template = bytes;
    memcpy(bytes, &builder->document->nodes[node].transform, sizeof(htch_transform));

    const field_context context = {
        .assets = builder->source->assets,
        .prefab = builder->source->prefab,
        .links = builder->source->links,
        .strings = &builder->blueprint->arena,
        .used_assets = &builder->blueprint->used_assets,
    };
    const value_list members = components_of(builder, node);
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < members.count && status == HTCH_OK; i++) {
        const component_type *type = type_of(builder, &members.items[i]);
        if (type != NULL) {
            uint8_t *data = bytes + htch__layout_offset(layout, type->id);
            memcpy(data, type->desc.defaults, type->desc.size);
            const char *path = component_path(builder, node, type->desc.name);
            status = path != NULL
                         ? htch__fields_write(&context, type, &members.items[i], path, data)
                         : HTCH_NO_MEMORY;
        }
    }
    return status;
}

static bool describe_node(layout_builder *builder, uint32_t node) {
    const prefab_node *written = &builder->document->nodes[node];
    object_layout *layout = &builder->nodes[node];
    const policy_layer *own_settings = &written->policy;
    layout->auto_despawn = htch__policy_resolve(&own_settings, 1).auto_despawn;
    layout->parent = written->parent;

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
    if (!describe_node(builder, node) || !index_parts(builder, layout) ||
        !plan_resets(builder, layout)) {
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
    htch_status status = HTCH_OK;
    for (uint32_t node = 0; node < count && status == HTCH_OK; node++) {
        status = build_node(builder, node);
    }
    return status;
}

htch_status htch__blueprint_build(const blueprint_source *source, prefab_blueprint *out) {
    const htch_allocator *allocator = source->components->allocator;
    layout_builder builder = {
        .source = source,
        .document = htch__prefab_of(source->assets, source->prefab),
        .blueprint = out,
        .path.allocator = allocator,
    };
    *out = (prefab_blueprint){
        .policy = builder.document->nodes[0].policy,
        .used_assets.allocator = allocator,
        .arena.allocator = allocator,
    };
    const htch_status status = build_nodes(&builder);
    htch__buffer_free(&builder.path);
    if (status != HTCH_OK) {
        htch__blueprint_free(out);
    }
    return status;
}

void htch__blueprint_free(prefab_blueprint *blueprint) {
    htch__buffer_free(&blueprint->used_assets);
    htch__arena_free(&blueprint->arena);
    *blueprint = (prefab_blueprint){0};
}
