/* Writes a world's census as a scene, one entry to a line. An entry has a name only if another
 * refers to it, which is not known until all are written. So the entries are written first, and
 * their names are put in while they are copied into the scene. */
#include <string.h>

#include "assets/kind.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/json/json.h"
#include "scene/document.h"
#include "world/scene_seam.h"

/* An entry stands in the scene's object and in its array. */
#define ENTRY_DEPTH_MAX (JSON_DEPTH_MAX - 2)

typedef struct written_entry {
    size_t end; /* of its text */
    bool is_named;
} written_entry;

typedef struct scene_writer {
    world_census census;
    written_entry *written;
    byte_buffer entries;
    byte_buffer scratch;
    /* Entries come by key, so each key is escaped once. */
    const char *last_key;
    byte_buffer opening;
    size_t max_size;
} scene_writer;

static void write_instance(void *context, slot_ref target, byte_buffer *out) {
    scene_writer *writer = context;
    const char *path = NULL;
    const uint32_t entry = htch__census_find(&writer->census, target, &path);
    if (entry == NO_TREE) {
        htch__buffer_text(out, "null");
        return;
    }
    writer->written[entry].is_named = true;
    htch__buffer_text(&writer->scratch, "#");
    htch__json_write_integer(&writer->scratch, false, entry);
    htch__buffer_text(&writer->scratch, *path != '\0' ? "/" : "");
    htch__buffer_text(&writer->scratch, path);
    out->failed |= writer->scratch.failed;
    if (!writer->scratch.failed) {
        htch__json_write_string(out, (const char *)writer->scratch.bytes, writer->scratch.size);
    }
    writer->scratch.size = 0;
}

static void write_timer(timer_setting timer, byte_buffer *out) {
    if (timer.start == TIMER_OF_PREFAB) {
        return;
    }
    htch__json_begin_member(out, timer.start == TIMER_FROM_NOW ? "time_left" : "auto_despawn");
    if (isinf(timer.delay)) {
        htch__buffer_text(out, "\"never\"");
    } else {
        htch__json_write_double(out, timer.delay);
    }
}

static void write_flag(byte_buffer *out, const char *name, bool is_set) {
    htch__json_begin_member(out, name);
    htch__buffer_text(out, is_set ? "true" : "false");
}

/* Writes only what a reader would not take over from `above`. */
static void write_state(life_state state, life_state above, byte_buffer *out) {
    if (state.is_active != above.is_active) {
        write_flag(out, "inactive", !state.is_active);
        above.is_restored = state.is_active;
    }
    if (state.is_restored != above.is_restored) {
        write_flag(out, "restored", state.is_restored);
    }
    write_timer(state.timer, out);
}

static void write_child_state(void *context, slot_ref child, byte_buffer *out) {
    const world_census *census = &((const scene_writer *)context)->census;
    write_state(htch__census_state(census, child),
                htch__census_state(census, htch__census_parent(census, child)), out);
}

static void write_count(byte_buffer *out, const char *name, uint32_t count) {
    if (count != 0) {
        htch__json_begin_member(out, name);
        htch__json_write_integer(out, false, count);
    }
}

static void write_opening(scene_writer *writer, const char *key) {
    if (key != writer->last_key) {
        writer->last_key = key;
        writer->opening.size = 0;
        htch__buffer_text(&writer->opening, "{\"prefab\": ");
        htch__json_write_reference(&writer->opening, key, false);
    }
    writer->entries.failed |= writer->opening.failed;
    htch__buffer_append(&writer->entries, writer->opening.bytes, writer->opening.size);
}

/* The entry's object is left open. */
static htch_status write_entry(scene_writer *writer, const census_entry *entry) {
    byte_buffer *out = &writer->entries;
    write_opening(writer, entry->key);
    if (*entry->node != '\0') {
        htch__json_begin_member(out, "node");
        htch__json_write_string(out, entry->node, strlen(entry->node));
    }
    if (entry->parent.page != NULL) {
        htch__json_begin_member(out, "parent");
        write_instance(writer, entry->parent, out);
    }
    write_count(out, "sibling", entry->sibling);
    write_count(out, "group", entry->group);
    write_state(htch__census_state(&writer->census, entry->slot),
                (life_state){.is_active = true, .is_restored = true}, out);

    htch_transform global;
    snapshot_options options = {.only_changes = true,
                                .write_instance = write_instance,
                                .add_to_child = write_child_state,
                                .context = writer};
    if (entry->is_uprooted) {
        global = htch__census_global_transform(&writer->census, entry->slot);
        options.transform = &global;
    }
    return htch__snapshot_write(writer->census.world, entry->slot, &options, out);
}

/* --- A save that could not be read again is refused --- */

static htch_status check_size(const scene_writer *writer, const byte_buffer *text) {
    if (text->failed) {
        return htch__no_memory();
    }
    if (text->size > writer->max_size) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the save is larger than the limit of %zu bytes for a JSON file; raise "
                       "htch_limits.json_size, or save one group at a time",
                       writer->max_size);
    }
    return HTCH_OK;
}

static size_t count_openings(const uint8_t *text, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += (text[i] == '{') | (text[i] == '[');
    }
    return count;
}

/* Few entries have enough brackets to be worth following. */
static bool is_too_deep(const uint8_t *text, size_t size) {
    const bool is_shallow = count_openings(text, size) <= ENTRY_DEPTH_MAX;
    int depth = 0;
    bool is_in_string = false;
    for (size_t i = 0; !is_shallow && i < size && depth <= ENTRY_DEPTH_MAX; i++) {
        if (text[i] == '\\') {
            i++;
        } else if (text[i] == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string) {
            depth += (text[i] == '{' || text[i] == '[') - (text[i] == '}' || text[i] == ']');
        }
    }
    return depth > ENTRY_DEPTH_MAX;
}

static htch_status write_entries(scene_writer *writer) {
    const byte_buffer *text = &writer->entries;
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < writer->census.count && status == HTCH_OK; i++) {
        const census_entry *entry = &writer->census.entries[i];
        const size_t start = text->size;
        status = write_entry(writer, entry);
        writer->written[i].end = text->size;
        if (status == HTCH_OK) {
            status = check_size(writer, text);
        }
        if (status == HTCH_OK && is_too_deep(text->bytes + start, text->size - start)) {
            status = FAILURE(HTCH_TOO_LARGE, "%s: its values nest deeper than JSON's limit of %d",
                             entry->key, JSON_DEPTH_MAX);
        }
    }
    return status;
}

static htch_status assemble(const scene_writer *writer, byte_buffer *out) {
    htch__buffer_format(out, "{\n  \"hatchery_scene\": %d,\n  \"saved\": true,\n  \"instances\": [",
                        SCENE_VERSION);
    for (size_t i = 0, start = 0; i < writer->census.count; start = writer->written[i++].end) {
        htch__buffer_text(out, i > 0 ? ",\n    {" : "\n    {");
        if (writer->written[i].is_named) {
            htch__buffer_text(out, "\"name\": \"");
            htch__json_write_integer(out, false, i);
            htch__buffer_text(out, "\", ");
        }
        htch__buffer_append(out, writer->entries.bytes + start + 1,
                            writer->written[i].end - start - 1);
        htch__buffer_text(out, "}");
    }
    htch__buffer_text(out, "\n  ]\n}\n");
    return check_size(writer, out);
}

static htch_status write_scene(htch_world *world, const htch_save_desc *desc, byte_buffer *out) {
    const htch_allocator *allocator = out->allocator;
    scene_writer writer = {.entries.allocator = allocator,
                           .scratch.allocator = allocator,
                           .opening.allocator = allocator,
                           .max_size = htch__assets_limits(htch_world_assets(world))->json_size};
    htch_status status = htch__census_take(world, desc, &writer.census);
    if (status == HTCH_OK) {
        writer.written = htch__calloc(allocator, writer.census.count, sizeof *writer.written);
        status = writer.written != NULL ? write_entries(&writer) : HTCH_NO_MEMORY;
    }
    if (status == HTCH_OK) {
        status = assemble(&writer, out);
    }
    htch__free(allocator, writer.written, writer.census.count * sizeof *writer.written);
    htch__buffer_free(&writer.entries);
    htch__buffer_free(&writer.scratch);
    htch__buffer_free(&writer.opening);
    htch__census_free(&writer.census);
    return status;
}

htch_status htch_scene_save(htch_world *world, const htch_save_desc *desc,
                            htch_receive_text *receive, void *user) {
    static const htch_save_desc defaults = {0};
    desc = desc != NULL ? desc : &defaults;
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status == HTCH_OK && receive == NULL) {
        status = FAILURE(HTCH_INVALID, "%s: `receive` is NULL", __func__);
    }
    if (status != HTCH_OK) {
        return status;
    }
    htch_assets *assets = htch_world_assets(world);
    byte_buffer text = {.allocator = htch__assets_allocator(assets)};
    status = write_scene(world, desc, &text);
    if (status == HTCH_OK) {
        htch__guard_give_text(htch__assets_call_guard(assets), SCOPE_RESOURCE_HOOK, &text, receive,
                              user);
    }
    htch__buffer_free(&text);
    return status;
}
