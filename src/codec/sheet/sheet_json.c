/* TexturePacker's JSON, which Aseprite, Phaser and PixiJS each extend, and Animate's spritemap. */
#include <float.h>
#include <string.h>

#include "codec/sheet/sheet_builder.h"

#define MILLISECONDS 1000.0

static bool expect(sheet_builder *builder, const value *item, value_kind kind) {
    if (item->kind != kind) {
        const char *quote = item->name[0] != '\0' ? "\"" : "";
        htch__sheet_fail(builder, htch__value_place(item), "%s%s%s must be %s, not %s", quote,
                         item->name[0] != '\0' ? item->name : "this", quote,
                         htch__value_kind_name(kind), htch__value_kind_name(item->kind));
    }
    return item->kind == kind;
}

/* Both give NULL for a member that is absent, null or of the wrong kind. `object` may be NULL. */
static const value *optional(sheet_builder *builder, const value *object, const char *name,
                             value_kind kind) {
    const value *member = htch__value_member(object, name);
    const bool is_given = member != NULL && member->kind != VALUE_NULL;
    return is_given && expect(builder, member, kind) ? member : NULL;
}

static const value *required(sheet_builder *builder, const value *object, const char *name,
                             value_kind kind) {
    const value *member = optional(builder, object, name, kind);
    if (member == NULL && object != NULL) {
        htch__sheet_fail(builder, htch__value_place(object), "\"%s\" is missing here", name);
    }
    return member;
}

static const char *keep_text(sheet_builder *builder, const value *item) {
    if (item == NULL || !expect(builder, item, VALUE_STRING)) {
        return "";
    }
    if (strlen(item->string.text) != item->string.length) {
        htch__sheet_fail(builder, htch__value_place(item), "a name cannot hold \\u0000");
    }
    return htch__sheet_string(builder, item->string.text);
}

static const char **keep_texts(sheet_builder *builder, const value *array, size_t *count) {
    const char **texts = htch__sheet_alloc(builder, array->list.count, sizeof *texts);
    *count = texts != NULL ? array->list.count : 0;
    for (size_t i = 0; i < *count; i++) {
        texts[i] = keep_text(builder, &array->list.items[i]);
    }
    return texts;
}

static int read_coordinate(sheet_builder *builder, const value *object, const char *name,
                           bool is_in_image) {
    const value *number = required(builder, object, name, VALUE_NUMBER);
    if (number == NULL) {
        return 0;
    }
    return htch__sheet_coordinate(builder, htch__value_place(number), name, number->number.real,
                                  is_in_image);
}

static float read_pivot(sheet_builder *builder, const value *frame, const char *axis) {
    const value *pivot = optional(builder, frame, "pivot", VALUE_OBJECT);
    if (pivot == NULL) {
        pivot = optional(builder, frame, "anchor", VALUE_OBJECT);
    }
    const value *number = optional(builder, pivot, axis, VALUE_NUMBER);
    if (number == NULL) {
        return DEFAULT_PIVOT;
    }
    if (fabs(number->number.real) > FLT_MAX) {
        htch__sheet_fail(builder, htch__value_place(number), "the pivot is too large");
        return DEFAULT_PIVOT;
    }
    return (float)number->number.real;
}

static double read_duration(sheet_builder *builder, const value *frame) {
    const value *duration = optional(builder, frame, "duration", VALUE_NUMBER);
    if (duration != NULL && duration->number.real < 0) {
        htch__sheet_fail(builder, htch__value_place(duration), "\"duration\" cannot be negative");
    }
    return duration != NULL ? duration->number.real / MILLISECONDS : 0;
}

static const char *read_frame_name(sheet_builder *builder, const value *item, bool may_be_key) {
    if (may_be_key && htch__value_name_place(item).line != 0) {
        return htch__sheet_string(builder, item->name);
    }
    const char *key =
        htch__value_member(item, "filename") == NULL && htch__value_member(item, "name") != NULL
            ? "name"
            : "filename";
    return keep_text(builder, required(builder, item, key, VALUE_STRING));
}

/* A spritemap's `item` is its own `area`, and has its size as it lies in the image. */
static void read_frame(sheet_builder *builder, const value *item, const value *area, size_t page) {
    const value *trim = optional(builder, item, "spriteSourceSize", VALUE_OBJECT);
    const value *source = optional(builder, item, "sourceSize", VALUE_OBJECT);
    const value *rotated = optional(builder, item, "rotated", VALUE_BOOL);
    htch_frame frame = {.rotated = rotated != NULL && rotated->boolean};
    const bool is_sideways = frame.rotated && area == item;
    frame.name = read_frame_name(builder, item, area != item);
    frame.x = read_coordinate(builder, area, "x", true);
    frame.y = read_coordinate(builder, area, "y", true);
    frame.width = read_coordinate(builder, area, is_sideways ? "h" : "w", true);
    frame.height = read_coordinate(builder, area, is_sideways ? "w" : "h", true);
    frame.offset_x = read_coordinate(builder, trim, "x", false);
    frame.offset_y = read_coordinate(builder, trim, "y", false);
    frame.source_width =
        source != NULL ? read_coordinate(builder, source, "w", false) : frame.width;
    frame.source_height =
        source != NULL ? read_coordinate(builder, source, "h", false) : frame.height;
    frame.pivot_x = read_pivot(builder, item, "x");
    frame.pivot_y = read_pivot(builder, item, "y");
    frame.duration = read_duration(builder, item);
    htch__buffer_append(&builder->frames, &(sheet_frame){.frame = frame, .page = page},
                        sizeof(sheet_frame));
}

/* `about` names the image, and may be NULL. */
static void read_page(sheet_builder *builder, const value *holder, const value *about) {
    const size_t index = builder->sheet.page_count++;
    sheet_page *page = &builder->sheet.pages[index];
    const value *size = optional(builder, about, "size", VALUE_OBJECT);
    page->image = keep_text(builder, optional(builder, about, "image", VALUE_STRING));
    page->width = read_coordinate(builder, size, "w", false);
    page->height = read_coordinate(builder, size, "h", false);

    const value *frames = htch__value_member(holder, "frames");
    const value *spritemap =
        frames == NULL ? optional(builder, holder, "ATLAS", VALUE_OBJECT) : NULL;
    if (spritemap != NULL) {
        frames = required(builder, spritemap, "SPRITES", VALUE_ARRAY);
    } else if (frames == NULL || frames->kind != VALUE_OBJECT) {
        frames = required(builder, holder, "frames", VALUE_ARRAY);
    }
    for (size_t i = 0; frames != NULL && i < frames->list.count && builder->status == HTCH_OK;
         i++) {
        const value *item = &frames->list.items[i];
        const value *area =
            expect(builder, item, VALUE_OBJECT)
                ? required(builder, item, spritemap != NULL ? "SPRITE" : "frame", VALUE_OBJECT)
                : NULL;
        if (area != NULL) {
            read_frame(builder, spritemap != NULL ? area : item, area, index);
        }
    }
}

static void read_pages(sheet_builder *builder, const value *root, const value *meta) {
    const value *textures = optional(builder, root, "textures", VALUE_ARRAY);
    const size_t count = textures != NULL ? textures->list.count : 1;
    builder->sheet.pages = htch__sheet_alloc(builder, count, sizeof(sheet_page));
    for (size_t i = 0; i < count && builder->status == HTCH_OK; i++) {
        if (textures == NULL) {
            read_page(builder, root, meta);
        } else if (expect(builder, &textures->list.items[i], VALUE_OBJECT)) {
            read_page(builder, &textures->list.items[i], &textures->list.items[i]);
        }
    }
}

static void read_direction(sheet_builder *builder, const value *direction, sheet_animation *tag) {
    const char *text = direction != NULL ? direction->string.text : "forward";
    const bool is_both = strcmp(text, "pingpong_reverse") == 0;
    tag->is_reversed = is_both || strcmp(text, "reverse") == 0;
    tag->bounces = is_both || strcmp(text, "pingpong") == 0;
    if (direction != NULL && !tag->is_reversed && !tag->bounces && strcmp(text, "forward") != 0) {
        htch__sheet_fail(builder, htch__value_place(direction),
                         "the direction \"%s\" is not forward, reverse, pingpong or "
                         "pingpong_reverse",
                         text);
    }
}

static void read_tag(sheet_builder *builder, const value *item, sheet_animation *tag) {
    if (expect(builder, item, VALUE_OBJECT)) {
        tag->is_tag = true;
        tag->name = keep_text(builder, required(builder, item, "name", VALUE_STRING));
        tag->from = (size_t)read_coordinate(builder, item, "from", true);
        tag->to = (size_t)read_coordinate(builder, item, "to", true);
        read_direction(builder, optional(builder, item, "direction", VALUE_STRING), tag);
    }
}

static void read_frame_list(sheet_builder *builder, const value *item, sheet_animation *list) {
    if (expect(builder, item, VALUE_ARRAY)) {
        list->name = htch__sheet_string(builder, item->name);
        list->frame_names = keep_texts(builder, item, &list->frame_name_count);
    }
}

static void read_animations(sheet_builder *builder, const value *root, const value *meta) {
    const value *tags = optional(builder, meta, "frameTags", VALUE_ARRAY);
    const value *lists = optional(builder, root, "animations", VALUE_OBJECT);
    const size_t tag_count = tags != NULL ? tags->list.count : 0;
    const size_t list_count = lists != NULL ? lists->list.count : 0;
    sheet_animation *all = htch__sheet_alloc(builder, tag_count + list_count, sizeof *all);
    for (size_t i = 0; i < tag_count && builder->status == HTCH_OK; i++) {
        read_tag(builder, &tags->list.items[i], &all[i]);
    }
    for (size_t i = 0; i < list_count && builder->status == HTCH_OK; i++) {
        read_frame_list(builder, &lists->list.items[i], &all[tag_count + i]);
    }
    builder->sheet.animations = all;
    builder->sheet.animation_count = tag_count + list_count;
}

void htch__sheet_read_json(sheet_builder *builder, const value *root) {
    if (htch__value_member(root, "frames") == NULL &&
        htch__value_member(root, "textures") == NULL && htch__value_member(root, "ATLAS") == NULL) {
        htch__sheet_fail(builder, htch__value_place(root),
                         "this is not a TexturePacker, Aseprite or Animate sprite sheet: it has no "
                         "\"frames\", \"textures\" or \"ATLAS\"");
        return;
    }
    const value *meta = optional(builder, root, "meta", VALUE_OBJECT);
    const value *app = htch__value_member(meta, "app");
    const char *maker = app != NULL && app->kind == VALUE_STRING ? app->string.text : "";
    builder->sheet.is_from_aseprite =
        strstr(maker, "aseprite") != NULL || strstr(maker, "LibreSprite") != NULL;
    read_pages(builder, root, meta);
    read_animations(builder, root, meta);
    const value *related = optional(builder, meta, "related_multi_packs", VALUE_ARRAY);
    if (related != NULL) {
        builder->sheet.related = keep_texts(builder, related, &builder->sheet.related_count);
    }
}
