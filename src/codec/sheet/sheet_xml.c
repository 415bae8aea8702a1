/* Starling's XML, which Kenney, Sparrow and Adobe Animate also write. Expat uses malloc. */
#include "base/error.h"
#include "codec/sheet/sheet_builder.h"

#if defined(HATCHERY_HAS_EXPAT)

#include <expat.h>
#include <limits.h>
#include <string.h>

#include "base/limits.h"
#include "base/table.h"
#include "codec/json/number.h"

typedef struct xml_reader {
    sheet_builder *builder;
    XML_Parser parser;
    size_t depth;
    const char **attributes; /* of the present element */
    string_table pivots;     /* of each symbol so far: x and y in pixels, as doubles */
    memory_arena arena;
} xml_reader;

static text_place current_place(const xml_reader *reader) {
    return (text_place){(uint32_t)XML_GetCurrentLineNumber(reader->parser),
                        (uint32_t)XML_GetCurrentColumnNumber(reader->parser) + 1};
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

/* Starling takes NaN for none. */
static double read_pivot(const xml_reader *reader, const char *name) {
    if (!has_attribute(reader, name) || strcmp(attribute(reader, name), "NaN") == 0) {
        return NAN;
    }
    (void)read_coordinate(reader, name, false); /* checks its range */
    return reader->builder->status == HTCH_OK ? read_number(reader, name) : NAN;
}

/* Animate writes a pivot only on a symbol's first frame, and it holds for the later ones. */
static void share_pivot(xml_reader *reader, const char *name, double pivot[2]) {
    const bool is_given = !isnan(pivot[0]) || !isnan(pivot[1]);
    const size_t whole = strlen(name);
    size_t length = whole;
    while (length > 0 && whole - length < ANIMATE_DIGITS &&
           strchr("0123456789", name[length - 1])) {
        length--;
    }
    if (length == whole || (!is_given && reader->pivots.count == 0)) {
        return;
    }
    const char *symbol = htch__arena_string(&reader->arena, name, length);
    double *kept = htch__arena_alloc(&reader->arena, 2 * sizeof *kept);
    if (symbol == NULL || kept == NULL ||
        (is_given && !htch__table_set(&reader->pivots, symbol, kept))) {
        reader->builder->status = htch__no_memory_in(reader->builder->file);
    } else if (is_given) {
        memcpy(kept, pivot, 2 * sizeof *pivot);
    } else if (htch__table_get(&reader->pivots, symbol) != NULL) {
        memcpy(pivot, htch__table_get(&reader->pivots, symbol), 2 * sizeof *pivot);
    }
}

static float as_fraction(double pivot, int size) {
    return isnan(pivot) || size == 0 ? DEFAULT_PIVOT : (float)(pivot / size);
}

static bool read_flag(const xml_reader *reader, const char *name) {
    static const char *const words[] = {"true", "True", "1", "false", "False", "0", ""};
    const char *text = attribute(reader, name);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcmp(text, words[i]) == 0) {
            return i < 3;
        }
    }
    htch__sheet_fail(reader->builder, current_place(reader),
                     "\"%s\" must be true or false, not \"%s\"", name, text);
    return false;
}

static void read_frame(xml_reader *reader) {
    htch_frame frame = {.rotated = read_flag(reader, "rotated")};
    frame.name = htch__sheet_string(reader->builder, attribute(reader, "name"));
    frame.x = read_coordinate(reader, "x", true);
    frame.y = read_coordinate(reader, "y", true);
    const bool is_sparrow_1 = !has_attribute(reader, "width") && has_attribute(reader, "w");
    const int across = read_coordinate(reader, is_sparrow_1 ? "w" : "width", true);
    const int down = read_coordinate(reader, is_sparrow_1 ? "h" : "height", true);
    /* The file has the size as it lies in the image, but the source's size upright. */
    frame.width = frame.rotated ? down : across;
    frame.height = frame.rotated ? across : down;
    const int source_width = read_coordinate(reader, "frameWidth", false);
    const int source_height = read_coordinate(reader, "frameHeight", false);
    frame.source_width = source_width > 0 ? source_width : frame.width;
    frame.source_height = source_height > 0 ? source_height : frame.height;
    /* A flip mirrors the whole source, so the trimmed margins change sides. */
    const bool flips_x = read_flag(reader, "flipX");
    const bool flips_y = read_flag(reader, "flipY");
    const int left = -read_coordinate(reader, "frameX", false);
    const int top = -read_coordinate(reader, "frameY", false);
    frame.offset_x = flips_x ? frame.source_width - frame.width - left : left;
    frame.offset_y = flips_y ? frame.source_height - frame.height - top : top;
    double pivot[2] = {read_pivot(reader, "pivotX"), read_pivot(reader, "pivotY")};
    share_pivot(reader, frame.name, pivot);
    frame.pivot_x = as_fraction(pivot[0], frame.source_width);
    frame.pivot_y = as_fraction(pivot[1], frame.source_height);
    const uint32_t flips = (flips_x ? HTCH_FLIP_X : 0U) | (flips_y ? HTCH_FLIP_Y : 0U);
    htch__buffer_append(&reader->builder->frames, &(sheet_frame){.frame = frame, .flips = flips},
                        sizeof(sheet_frame));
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

/* Returns whether the XML itself was at fault. The encoding is known, whatever the text declares.
 */
static bool parse(sheet_builder *builder, const void *text, size_t size, const char *encoding) {
    const htch_allocator *allocator = builder->sheet.arena.allocator;
    xml_reader reader = {builder, XML_ParserCreate(encoding), .pivots.allocator = allocator,
                         .arena.allocator = allocator};
    builder->frames.size = 0;
    builder->status = reader.parser != NULL ? HTCH_OK : htch__no_memory_in(builder->file);
    if (reader.parser == NULL) {
        return false;
    }
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    const bool is_malformed =
        XML_Parse(reader.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK &&
        builder->status == HTCH_OK;
    if (is_malformed) {
        const enum XML_Error error = XML_GetErrorCode(reader.parser);
        htch__error_set("invalid XML: %s", XML_ErrorString(error));
        refuse(&reader, error == XML_ERROR_NO_MEMORY ? HTCH_NO_MEMORY : HTCH_BAD_DATA,
               htch_last_error());
    }
    XML_ParserFree(reader.parser);
    htch__table_free(&reader.pivots);
    htch__arena_free(&reader.arena);
    return is_malformed;
}

static bool starts_with(const char *at, const char *end, const char *text) {
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static bool starts_entity(const char *at, const char *end) {
    return starts_with(at, end, "&lt;") || starts_with(at, end, "&gt;") ||
           starts_with(at, end, "&amp;") || starts_with(at, end, "&quot;") ||
           starts_with(at, end, "&apos;") || starts_with(at, end, "&#");
}

/* Copies a comment without its dashes, of which XML forbids two in a row. Returns its last byte. */
static const char *mend_comment(const char *at, const char *end, byte_buffer *out) {
    htch__buffer_text(out, "<!--");
    for (at += strlen("<!--"); at < end && !starts_with(at, end, "-->"); at++) {
        htch__buffer_append(out, *at == '-' ? " " : at, 1);
    }
    htch__buffer_text(out, at < end ? "-->" : "");
    return at < end ? at + 2 : end - 1;
}

/* Exporters write names such as "<", "&" and a quote unescaped, and put comments or blank lines
 * before the declaration. This escapes the former, and gives the latter a name that may stand
 * anywhere. */
static void mend(const char *at, const char *end, byte_buffer *out) {
    char quote = '\0'; /* of the attribute at hand */
    for (char last_mark = '\0'; at < end; at++) {
        const bool ends_value = at + 1 == end || strchr(" \t\r\n/>?", at[1]) != NULL;
        if (quote != '\0' && (*at == '<' || (*at == '&' && !starts_entity(at, end)) ||
                              (*at == quote && !ends_value))) {
            htch__buffer_format(out, "&#%d;", *at);
            continue;
        }
        if (starts_with(at, end, "<!--")) {
            at = mend_comment(at, end, out);
            continue;
        }
        const bool is_declaration =
            last_mark == '?' && starts_with(at, end, "xml") && quote == '\0';
        htch__buffer_append(out, is_declaration ? "_" : at, 1);
        if (quote != '\0') {
            quote = (char)(*at == quote ? '\0' : quote);
        } else if (last_mark == '=' && (*at == '"' || *at == '\'')) {
            quote = *at;
        }
        last_mark = (char)(*at != ' ' ? *at : last_mark);
    }
}

void htch__sheet_read_xml(sheet_builder *builder, const source_text *source, bool is_latin1) {
    const char *encoding = is_latin1 ? "ISO-8859-1" : "UTF-8";
    byte_buffer mended = {.allocator = builder->sheet.arena.allocator};
    if (source->size > INT_MAX / sizeof "&#60;") {
        builder->status = FAILURE(HTCH_TOO_LARGE, "%s: the XML is over 340 MiB", builder->file);
    } else if (parse(builder, source->text, source->size, encoding)) {
        mend(source->text, source->text + source->size, &mended);
        if (mended.failed) {
            builder->status = htch__no_memory_in(builder->file);
        } else {
            (void)parse(builder, mended.bytes, mended.size, encoding);
        }
    }
    htch__buffer_free(&mended);
}

#else

void htch__sheet_read_xml(sheet_builder *builder, const source_text *source, bool is_latin1) {
    (void)is_latin1;
    builder->status = FAILURE(HTCH_UNSUPPORTED,
                              "%s: XML sprite sheets need Expat, which this build lacks; install "
                              "it and build again, or export the sheet as JSON",
                              source->file);
}

#endif
