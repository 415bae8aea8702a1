/* Starling's XML, which Kenney, Sparrow and Adobe Animate also write. Expat uses malloc. */
#include "base/error.h"
#include "codec/sheet/sheet_builder.h"

#if defined(HATCHERY_HAS_EXPAT)

#include <expat.h>
#include <limits.h>
#include <string.h>

#include "base/limits.h"
#include "base/memory.h"
#include "codec/json/number.h"
#include "codec/text/unicode.h"

typedef struct xml_reader {
    sheet_builder *builder;
    source_text *source;
    XML_Parser parser;
    size_t start; /* of what the parser was given */
    size_t depth;
    const char **attributes; /* of the present element */
} xml_reader;

static text_place current_place(const xml_reader *reader) {
    const XML_Index index = XML_GetCurrentByteIndex(reader->parser);
    const size_t offset = reader->start + (index > 0 ? (size_t)index : 0);
    return htch__text_place(reader->source, htch__min_size(offset, reader->source->size));
}

/* "" if it is absent. */
static const char *attribute(const xml_reader *reader, const char *name) {
    for (const char **pair = reader->attributes; pair[0] != NULL; pair += 2) {
        if (strcmp(pair[0], name) == 0) {
            return pair[1];
        }
    }
    return "";
}

static bool has_attribute(const xml_reader *reader, const char *name) {
    return attribute(reader, name)[0] != '\0';
}

static double read_number(const xml_reader *reader, const char *name) {
    const char *text = attribute(reader, name);
    value_number number = {0};
    if (htch__number_read(text, strlen(text), &number) != strlen(text)) {
        htch__sheet_fail(reader->builder, current_place(reader),
                         "\"%s\" must be a number, not \"%s\"", name, text);
        return 0;
    }
    return number.real;
}

static int read_coordinate(const xml_reader *reader, const char *name, bool is_in_image) {
    if (is_in_image && !has_attribute(reader, name)) {
        htch__sheet_fail(reader->builder, current_place(reader), "this SubTexture has no \"%s\"",
                         name);
    }
    return htch__sheet_coordinate(reader->builder, current_place(reader), name,
                                  read_number(reader, name), is_in_image);
}

/* The file gives it in pixels. Starling takes NaN for none. */
static float read_pivot(const xml_reader *reader, const char *name, int source_size) {
    if (strcmp(attribute(reader, name), "NaN") == 0) {
        return DEFAULT_PIVOT;
    }
    (void)read_coordinate(reader, name, false); /* checks its range */
    if (!has_attribute(reader, name) || source_size == 0 || reader->builder->status != HTCH_OK) {
        return DEFAULT_PIVOT;
    }
    return (float)(read_number(reader, name) / source_size);
}

static bool read_rotated(const xml_reader *reader) {
    static const char *const words[] = {"true", "True", "1", "false", "False", "0", ""};
    const char *text = attribute(reader, "rotated");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(text, words[i]) == 0) {
            return i < 3;
        }
    }
    htch__sheet_fail(reader->builder, current_place(reader),
                     "\"rotated\" must be true or false, not \"%s\"", text);
    return false;
}

static void read_frame(const xml_reader *reader) {
    htch_frame frame = {.rotated = read_rotated(reader)};
    frame.name = htch__sheet_string(reader->builder, attribute(reader, "name"));
    frame.x = read_coordinate(reader, "x", true);
    frame.y = read_coordinate(reader, "y", true);
    /* The file has the size as it lies in the image, but the source's size upright. */
    frame.width = read_coordinate(reader, frame.rotated ? "height" : "width", true);
    frame.height = read_coordinate(reader, frame.rotated ? "width" : "height", true);
    frame.offset_x = -read_coordinate(reader, "frameX", false);
    frame.offset_y = -read_coordinate(reader, "frameY", false);
    const int source_width = read_coordinate(reader, "frameWidth", false);
    const int source_height = read_coordinate(reader, "frameHeight", false);
    frame.source_width = source_width > 0 ? source_width : frame.width;
    frame.source_height = source_height > 0 ? source_height : frame.height;
    frame.pivot_x = read_pivot(reader, "pivotX", frame.source_width);
    frame.pivot_y = read_pivot(reader, "pivotY", frame.source_height);
    htch__sheet_add_frame(reader->builder, &(sheet_frame){.frame = frame});
}

static void read_atlas(const xml_reader *reader, const char *element) {
    sheet_builder *builder = reader->builder;
    if (strcmp(element, "TextureAtlas") != 0) {
        htch__sheet_fail(builder, current_place(reader),
                         "this is not a Starling sprite sheet: it starts with <%s>, not "
                         "<TextureAtlas>",
                         element);
        return;
    }
    sheet_page *page = htch__sheet_alloc(builder, 1, sizeof *page);
    if (page != NULL) {
        page->image = htch__sheet_string(builder, attribute(reader, "imagePath"));
        page->width = read_coordinate(reader, "width", false);
        page->height = read_coordinate(reader, "height", false);
        builder->sheet.pages = page;
        builder->sheet.page_count = 1;
        builder->sheet.plays_numbered_frames = true;
    }
}

static void refuse(const xml_reader *reader, htch_status status, const char *why) {
    htch__sheet_fail(reader->builder, current_place(reader), "%s", why);
    reader->builder->status = status;
}

static void XMLCALL on_start(void *user, const char *element, const char **attributes) {
    xml_reader *reader = user;
    reader->attributes = attributes;
    if (++reader->depth == 1) {
        read_atlas(reader, element);
    } else if (reader->depth > JSON_DEPTH_MAX) {
        refuse(reader, HTCH_TOO_LARGE, "the elements are nested deeper than the limit");
    } else if (strcmp(element, "SubTexture") == 0) {
        read_frame(reader);
    } else if (strcmp(element, "sprite") == 0) {
        refuse(reader, HTCH_UNSUPPORTED,
               "TexturePacker's generic XML is not supported; export as Starling or JSON");
    }
    if (reader->builder->status != HTCH_OK) {
        (void)XML_StopParser(reader->parser, XML_FALSE);
    }
}

static void XMLCALL on_end(void *user, const char *element) {
    (void)element;
    xml_reader *reader = user;
    reader->depth--;
}

/* Entities and default attributes can make a small file into a huge one. No exporter uses them. */
static void XMLCALL on_doctype(void *user, const char *name, const char *system_id,
                               const char *public_id, int has_declarations) {
    (void)name;
    (void)system_id;
    (void)public_id;
    const xml_reader *reader = user;
    if (has_declarations != 0) {
        refuse(reader, HTCH_BAD_DATA, "a sprite sheet cannot declare entities; remove the DOCTYPE");
        (void)XML_StopParser(reader->parser, XML_FALSE);
    }
}

static void parse(xml_reader *reader) {
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);
    const source_text *source = reader->source;
    const enum XML_Status result = XML_Parse(reader->parser, source->text + reader->start,
                                             (int)(source->size - reader->start), XML_TRUE);
    if (result != XML_STATUS_OK && reader->builder->status == HTCH_OK) {
        const enum XML_Error error = XML_GetErrorCode(reader->parser);
        htch__error_set("invalid XML: %s", XML_ErrorString(error));
        refuse(reader, error == XML_ERROR_NO_MEMORY ? HTCH_NO_MEMORY : HTCH_BAD_DATA,
               htch_last_error());
    }
}

void htch__sheet_read_xml(sheet_builder *builder, source_text *source) {
    if (source->size > INT_MAX) {
        builder->status = FAILURE(HTCH_TOO_LARGE, "%s: the XML is over 2 GiB", builder->file);
        return;
    }
    xml_reader reader = {
        .builder = builder,
        .source = source,
        /* The text is UTF-8 by now, whatever its declaration says. */
        .parser = XML_ParserCreate("UTF-8"),
        .start = htch__count_spaces(source->text, source->size),
    };
    if (reader.parser == NULL) {
        builder->status = htch__no_memory_in(builder->file);
        return;
    }
    parse(&reader);
    XML_ParserFree(reader.parser);
}

#else

void htch__sheet_read_xml(sheet_builder *builder, source_text *source) {
    builder->status = FAILURE(HTCH_UNSUPPORTED,
                              "%s: XML sprite sheets need Expat, which this build lacks; install "
                              "it and build again, or export the sheet as JSON",
                              source->file);
}

#endif
