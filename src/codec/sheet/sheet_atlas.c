/* The atlas of libGDX and Spine. A page is its image's name, and each of its regions is a name too.
 * Fields such as "size: 8, 6" follow a name, and a blank line ends the page. */
#include <stdio.h>
#include <string.h>

#include "codec/json/number.h"
#include "codec/sheet/sheet_builder.h"

typedef struct text_span {
    const char *start, *end;
} text_span;

typedef struct atlas_reader {
    sheet_builder *builder;
    text_span rest; /* of the file */
    text_span line; /* without spaces at its ends; its start is NULL past the last */
    text_place place;
    byte_buffer pages; /* of sheet_page */
} atlas_reader;

typedef struct atlas_region {
    int bounds[4];  /* x, y, and the upright width and height */
    int offsets[4]; /* from the left and the bottom of the source, and its width and height */
    int degrees;    /* stored this far counter-clockwise */
    int index;
} atlas_region;

static text_span trim(const char *start, const char *end) {
    while (start < end && (*start == ' ' || *start == '\t')) {
        start++;
    }
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    return (text_span){start, end};
}

static size_t length_of(text_span span) {
    return (size_t)(span.end - span.start);
}

static bool is_word(text_span span, const char *word) {
    return length_of(span) == strlen(word) && memcmp(span.start, word, strlen(word)) == 0;
}

static void next_line(atlas_reader *reader) {
    const char *start = reader->rest.start;
    const char *end = start;
    while (end < reader->rest.end && *end != '\n' && *end != '\r') {
        end++;
    }
    const bool is_over = start == reader->rest.end || reader->builder->status != HTCH_OK;
    reader->line = is_over ? (text_span){0} : trim(start, end);
    reader->place = (text_place){reader->place.line + 1, 1};
    end += end < reader->rest.end && *end == '\r';
    end += end < reader->rest.end && *end == '\n';
    reader->rest.start = end;
}

static bool is_blank(const atlas_reader *reader) {
    return reader->line.start == reader->line.end;
}

/* False if the line is no field. */
static bool split_field(const atlas_reader *reader, text_span *name, text_span *content) {
    const text_span line = reader->line;
    const char *colon = is_blank(reader) ? NULL : memchr(line.start, ':', length_of(line));
    /* A page's path may start with a drive, as in "C:\art". */
    if (colon == NULL || (colon + 1 < line.end && (colon[1] == '\\' || colon[1] == '/'))) {
        return false;
    }
    *name = trim(line.start, colon);
    *content = trim(colon + 1, line.end);
    return true;
}

/* Reads the field at hand if it is the one called `wanted`. */
static void read_numbers(const atlas_reader *reader, const char *wanted, int *out, size_t count,
                         bool is_in_image) {
    text_span name;
    text_span rest;
    if (!split_field(reader, &name, &rest) || !is_word(name, wanted)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        value_number number = {0};
        const size_t used = htch__number_read(rest.start, length_of(rest), &number);
        rest = trim(rest.start + used, rest.end);
        if (used == 0 || (length_of(rest) > 0 && *rest.start != ',')) {
            htch__sheet_fail(reader->builder, reader->place, "\"%s\" must be %zu number%s", wanted,
                             count, count > 1 ? "s, with commas between them" : "");
            return;
        }
        out[i] = htch__sheet_coordinate(reader->builder, reader->place, wanted, number.real,
                                        is_in_image);
        rest = trim(rest.start + (length_of(rest) > 0), rest.end);
    }
}

static const char *keep_name(const atlas_reader *reader) {
    sheet_builder *builder = reader->builder;
    if (memchr(reader->line.start, '\0', length_of(reader->line)) != NULL) {
        htch__sheet_fail(builder, reader->place, "this is not a text atlas: it holds a zero byte");
    }
    char *name = htch__sheet_alloc(builder, length_of(reader->line) + 1, 1);
    return name != NULL ? memcpy(name, reader->line.start, length_of(reader->line)) : "";
}

/* Newer atlases have "bounds" and "offsets", where older ones have two fields for each. */
static atlas_region read_region_fields(atlas_reader *reader) {
    atlas_region region = {.bounds = {0, 0, -1, -1}, .index = -1};
    text_span name;
    text_span content;
    for (next_line(reader); split_field(reader, &name, &content); next_line(reader)) {
        read_numbers(reader, "bounds", region.bounds, 4, true);
        read_numbers(reader, "xy", region.bounds, 2, true);
        read_numbers(reader, "size", region.bounds + 2, 2, true);
        read_numbers(reader, "offsets", region.offsets, 4, false);
        read_numbers(reader, "offset", region.offsets, 2, false);
        read_numbers(reader, "orig", region.offsets + 2, 2, false);
        read_numbers(reader, "index", &region.index, 1, false);
        if (is_word(name, "rotate") && is_word(content, "true")) {
            region.degrees = 90;
        } else if (!is_word(content, "false")) {
            read_numbers(reader, "rotate", &region.degrees, 1, false);
        }
    }
    return region;
}

static const char *name_with_index(sheet_builder *builder, const char *name, int index) {
    const size_t size = strlen(name) + sizeof "_2147483647";
    char *text = htch__sheet_alloc(builder, size, 1);
    if (text != NULL) {
        (void)snprintf(text, size, "%s_%d", name, index);
    }
    return text;
}

static void read_region(atlas_reader *reader, size_t page) {
    sheet_builder *builder = reader->builder;
    const text_place place = reader->place;
    const char *name = keep_name(reader);
    const atlas_region region = read_region_fields(reader);
    const int degrees = (region.degrees % 360 + 360) % 360;
    if (region.bounds[2] < 0) {
        htch__sheet_fail(builder, place, "the region \"%.*s\" has no \"bounds\" or \"size\"",
                         htch__quotable_length(name), name);
    }
    if (degrees % 90 != 0 && builder->status == HTCH_OK) {
        htch__sheet_fail(builder, place,
                         "the region \"%.*s\" is not turned by a multiple of 90 degrees",
                         htch__quotable_length(name), name);
        builder->status = HTCH_UNSUPPORTED; /* Spine's polygon packing does write such angles. */
    }
    const bool has_source = region.offsets[2] != 0 || region.offsets[3] != 0;
    htch_frame frame = {
        .name = name,
        .x = region.bounds[0],
        .y = region.bounds[1],
        .width = region.bounds[2],
        .height = region.bounds[3],
        .rotated = degrees == 90 || degrees == 270,
        .offset_x = region.offsets[0],
        .source_width = has_source ? region.offsets[2] : region.bounds[2],
        .source_height = has_source ? region.offsets[3] : region.bounds[3],
        .pivot_x = DEFAULT_PIVOT,
        .pivot_y = DEFAULT_PIVOT,
    };
    frame.offset_y = frame.source_height - frame.height - region.offsets[1];
    /* `rotated` means clockwise. Half a turn more is the same as both flips. */
    const uint32_t flips = degrees == 90 || degrees == 180 ? HTCH_FLIP_X | HTCH_FLIP_Y : 0;
    const char *indexed = region.index >= 0 ? name_with_index(builder, name, region.index) : NULL;
    htch__buffer_append(&builder->frames, &(sheet_frame){frame, page, flips, indexed},
                        sizeof(sheet_frame));
}

static void read_page(atlas_reader *reader) {
    const char *image = keep_name(reader);
    int size[2] = {0, 0};
    text_span name;
    text_span content;
    for (next_line(reader); split_field(reader, &name, &content); next_line(reader)) {
        read_numbers(reader, "size", size, 2, false);
    }
    const size_t index = reader->pages.size / sizeof(sheet_page);
    htch__buffer_append(&reader->pages, &(sheet_page){image, size[0], size[1]}, sizeof(sheet_page));
    while (!is_blank(reader)) {
        read_region(reader, index);
    }
}

void htch__sheet_read_atlas(sheet_builder *builder, const source_text *source) {
    atlas_reader reader = {
        .builder = builder,
        .rest = {source->text, source->text + source->size},
        .pages.allocator = builder->sheet.arena.allocator,
    };
    text_span name;
    text_span content;
    for (next_line(&reader); reader.line.start != NULL;) {
        /* Fields before a page are about the whole atlas, and none of them matters here. */
        if (is_blank(&reader) || split_field(&reader, &name, &content)) {
            next_line(&reader);
        } else {
            read_page(&reader);
        }
    }
    builder->sheet.page_count = reader.pages.size / sizeof(sheet_page);
    builder->sheet.pages = htch__sheet_keep(builder, &reader.pages);
}
