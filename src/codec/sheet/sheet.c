#include "codec/sheet/sheet.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/json/json.h"
#include "codec/sheet/sheet_builder.h"
#include "codec/text/unicode.h"

/* A comment of any length may stand before the declaration. */
static bool declares_latin1(const source_text *source) {
    static const char *const names[] = {"\"iso-8859-1\"", "'iso-8859-1'", "\"latin1\"", "'latin1'"};
    const char *at = source->text;
    for (size_t left = source->size; left > 0 && !htch__starts_with(at, left, "<textureatlas");
         at++, left--) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (htch__starts_with(at, left, names[i])) {
                return true;
            }
        }
    }
    return false;
}

static bool is_named_atlas(const char *file) {
    const char *dot = strrchr(file, '.');
    return dot != NULL && htch__starts_with(dot, strlen(dot), ".atlas") &&
           strlen(dot) == strlen(".atlas");
}

static void read_json(sheet_builder *builder, const source_text *source) {
    memory_arena document = {.allocator = builder->sheet.arena.allocator};
    value root = {0};
    builder->status = htch__json_parse_text(&document, source, true, &root);
    if (builder->status == HTCH_OK) {
        htch__sheet_read_json(builder, &root);
    }
    htch__arena_free(&document);
}

static void read_any_format(sheet_builder *builder, const void *bytes, size_t size,
                            size_t max_size) {
    source_text source;
    builder->status = htch__text_open(builder->sheet.arena.allocator, builder->file, bytes, size,
                                      max_size, &source);
    const size_t start = htch__count_spaces(source.text, source.size);
    const char first = (char)(start < source.size ? source.text[start] : '\0');
    /* Editors save UTF-8 under any declaration, so that counts only if the text is not UTF-8. */
    const bool is_latin1 = builder->status == HTCH_BAD_DATA && first == '<' &&
                           source.converted.bytes == NULL && declares_latin1(&source);
    if (is_latin1 || (builder->status == HTCH_OK && first == '<')) {
        htch__sheet_read_xml(builder, &source, is_latin1);
    } else if (builder->status == HTCH_OK && first != '{' && is_named_atlas(builder->file)) {
        htch__sheet_read_atlas(builder, &source);
    } else if (builder->status == HTCH_OK) {
        read_json(builder, &source);
    }
    htch__buffer_free(&source.converted);
}

htch_status htch__sheet_parse(const htch_allocator *allocator, const char *file, const void *bytes,
                              size_t size, const htch_limits *limits, sprite_sheet **out) {
    sheet_builder builder = {
        .sheet.arena.allocator = allocator,
        .file = file,
        .frames.allocator = allocator,
    };
    read_any_format(&builder, bytes, size, limits->json_size);
    builder.sheet.frame_count = builder.frames.size / sizeof(sheet_frame);
    builder.sheet.frames = htch__sheet_keep(&builder, &builder.frames);
    if (builder.sheet.frame_count == 0) {
        htch__sheet_fail(&builder, (text_place){0}, "the sprite sheet has no frames");
    }
    if (builder.status == HTCH_OK) {
        htch__sheet_index(&builder);
    }
    *out = builder.status == HTCH_OK ? htch__sheet_alloc(&builder, 1, sizeof **out) : NULL;
    if (*out != NULL) {
        **out = builder.sheet;
    } else {
        htch__arena_free(&builder.sheet.arena);
    }
    return builder.status;
}

void htch__sheet_free(sprite_sheet *sheet) {
    if (sheet != NULL) {
        memory_arena arena = sheet->arena;
        htch__arena_free(&arena);
    }
}

htch_status htch__sheet_check_frame(const htch_frame *frame, int image_width, int image_height) {
    const int across = frame->rotated ? frame->height : frame->width;
    const int down = frame->rotated ? frame->width : frame->height;
    if (frame->x + across > image_width || frame->y + down > image_height) {
        return FAILURE(HTCH_BAD_DATA,
                       "the frame \"%s\" (%d x %d at %d, %d) lies outside its image, which is %d x "
                       "%d; export the sheet and the image together",
                       frame->name, across, down, frame->x, frame->y, image_width, image_height);
    }
    return HTCH_OK;
}
