#include "codec/sheet/sheet.h"

#include <string.h>

#include "base/error.h"
#include "codec/json/json.h"
#include "codec/sheet/sheet_names.h"
#include "codec/text/unicode.h"

static bool is_xml(const source_text *source) {
    const size_t start = htch__count_spaces(source->text, source->size);
    return start < source->size && source->text[start] == '<';
}

static void read_json(sheet_builder *builder, source_text *source) {
    memory_arena document = {.allocator = builder->sheet.arena.allocator};
    value root = {0};
    builder->status = htch__json_parse_text(&document, source, true, &root);
    if (builder->status == HTCH_OK) {
        htch__sheet_read_json(builder, &root);
    }
    htch__arena_free(&document);
}

static void read_either_format(sheet_builder *builder, const void *bytes, size_t size) {
    source_text source;
    builder->status =
        htch__text_open(builder->sheet.arena.allocator, builder->file, bytes, size, &source);
    if (builder->status == HTCH_OK && is_xml(&source)) {
        htch__sheet_read_xml(builder, &source);
    } else if (builder->status == HTCH_OK) {
        read_json(builder, &source);
    }
    htch__text_close(&source);
}

static void keep_frames(sheet_builder *builder) {
    sprite_sheet *sheet = &builder->sheet;
    if (builder->frames.size == 0) {
        htch__sheet_fail(builder, (text_place){0}, "the sprite sheet has no frames");
        return;
    }
    sheet->frames = htch__sheet_alloc(builder, 1, builder->frames.size);
    if (sheet->frames != NULL) {
        memcpy(sheet->frames, builder->frames.bytes, builder->frames.size);
        sheet->frame_count = builder->frames.size / sizeof *sheet->frames;
    }
}

htch_status htch__sheet_parse(const htch_allocator *allocator, const char *file, const void *bytes,
                              size_t size, const htch_limits *limits, sprite_sheet **out) {
    sheet_builder builder = {
        .sheet.arena.allocator = allocator,
        .file = file,
        .frames.allocator = allocator,
        .status = htch__text_check(file, bytes, size, limits->json_size),
    };
    if (builder.status == HTCH_OK) {
        read_either_format(&builder, bytes, size);
    }
    if (builder.status == HTCH_OK) {
        keep_frames(&builder);
    }
    htch__buffer_free(&builder.frames);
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
