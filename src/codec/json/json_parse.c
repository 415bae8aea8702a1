/* One pass builds the tree, with the place of every value. No JSON library that we could depend on
 * gives places, reads comments and 64-bit integers, and takes an allocator for each call. */
#include "codec/json/json.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "codec/text/unicode.h"

/* A list of up to this many items is gathered on the stack. */
#define SHORT_LIST 16
#define QUOTED_MAX 40

typedef struct json_parser {
    memory_arena *arena;
    const source_text *source;
    const char *at, *end;
    /* It moves right by a byte for each continuation byte, so that columns count characters. */
    const char *line_start;
    uint32_t line;
    const char *no_name;
    int depth;
    bool is_lenient;
} json_parser;

static char peek(const json_parser *parser) {
    return (char)(parser->at < parser->end ? *parser->at : '\0');
}

static text_place current_place(const json_parser *parser) {
    return (text_place){parser->line, (uint32_t)(parser->at - parser->line_start) + 1};
}

/* --- Words for the mistakes that people make --- */

static htch_status fail_at(const json_parser *parser, const char *at, htch_status status) {
    return htch__text_fail_at(parser->source, (size_t)(at - parser->source->text), status);
}

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character) != NULL;
}

/* A token is a string, one mark of punctuation, or else a word. */
static size_t token_length(const char *text, const char *end) {
    const size_t left = (size_t)(end - text);
    size_t length = 1;
    if (text[0] == '"') {
        while (length < left && !is_one_of(text[length], "\"\r\n")) {
            length += text[length] == '\\' ? 2 : 1;
        }
        return length < left ? length + (text[length] == '"') : left;
    }
    while (!is_one_of(text[0], "{}[],:") && length < left &&
           !is_one_of(text[length], "{}[],:\" \t\r\n/")) {
        length++;
    }
    return length;
}

/* Fails on the token at `text`, which is quoted between `before` and `after`. */
static htch_status refuse(const json_parser *parser, const char *text, const char *before,
                          const char *after) {
    const size_t length = token_length(text, parser->end);
    const size_t shown = htch__utf8_valid_length(text, htch__min_size(length, QUOTED_MAX));
    const char *quote = text[0] == '"' ? "" : "'";
    htch__error_set("%s%s%.*s%s%s%s", before, quote, (int)shown, text, shown < length ? "..." : "",
                    quote, after);
    return fail_at(parser, text, HTCH_BAD_DATA);
}

static bool is_curly_quote(uint32_t character) {
    return (character >= 0x2018 && character <= 0x201F) || character == 0xAB || character == 0xBB;
}

static bool is_invisible(uint32_t character) {
    return htch__is_control(character) || character == 0xA0 || character == 0x3000 ||
           character == 0xFEFF || character == 0x2060 ||
           (character >= 0x2000 && character <= 0x200F);
}

static const char *advice_for_word(const char *word, size_t length) {
    if (length >= 3 && memcmp(word, "```", 3) == 0) {
        return "delete this Markdown fence";
    }
    if (word[0] == '\'' || word[0] == '`') {
        return "JSON has no single quotes; use double quotes (\")";
    }
    if (word[0] == '#') {
        return "a comment starts with //, and a colour needs double quotes";
    }
    if (length >= 7 && memcmp(word, "<<<<<<<", 7) == 0) {
        return "resolve this merge conflict";
    }
    if (is_one_of(word[0], "+-.0123456789")) {
        return "write a number like 12, -0.5 or 1e3";
    }
    return "keys and text need double quotes, and the only bare words are true, false and null";
}

static htch_status refuse_word(const json_parser *parser, size_t length) {
    for (const char *at = parser->at; at < parser->at + length;) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(at, (size_t)(parser->end - at), &character);
        if (is_curly_quote(character) || is_invisible(character)) {
            htch__error_set(is_curly_quote(character)
                                ? "a curly quote (U+%04X), as word processors write; use straight "
                                  "double quotes (\")"
                                : "an invisible character (U+%04X); delete it",
                            (unsigned)character);
            return fail_at(parser, at, HTCH_BAD_DATA);
        }
        at += used;
    }
    const htch_status status = refuse(parser, parser->at, "unexpected ", ": ");
    htch__error_append("%s", advice_for_word(parser->at, length));
    return status;
}

static bool is_valid_word(const char *text, size_t length) {
    value_number number;
    return htch__number_read(text, length, &number) == length ||
           (length == 4 && (memcmp(text, "true", 4) == 0 || memcmp(text, "null", 4) == 0)) ||
           (length == 5 && memcmp(text, "false", 5) == 0);
}

/* Fails on the token at hand, where the grammar wanted `expected`, such as "':'". */
static NOINLINE htch_status unexpected(const json_parser *parser, const char *expected) {
    const char *text = parser->at;
    if (text == parser->end) {
        htch__error_set("unexpected end of file: it is cut short, or a closing bracket is missing");
        return fail_at(parser, text, HTCH_BAD_DATA);
    }
    if (parser->end - text >= 2 && memcmp(text, "/*", 2) == 0) {
        htch__error_set("this comment has no closing */");
        return fail_at(parser, text, HTCH_BAD_DATA);
    }
    const size_t length = token_length(text, parser->end);
    if (!is_one_of(text[0], "{}[],:\"") && !is_valid_word(text, length)) {
        return refuse_word(parser, length);
    }
    const bool wants_close = strcmp(expected, "']'") == 0 || strcmp(expected, "'}'") == 0;
    const bool lacks_comma = wants_close && !is_one_of(text[0], "]}");
    htch__error_set("%s expected at ", expected);
    return refuse(parser, text, htch_last_error(),
                  lacks_comma ? "; is a comma missing before it?" : "");
}

/* --- Blanks --- */

static bool is_line_end(char character) {
    return character == '\n' || character == '\r';
}

/* Moves on to `stop`, through text that may hold line ends and any character. */
static void advance_to(json_parser *parser, const char *stop) {
    for (const char *at = parser->at; at < stop; at++) {
        if (is_line_end(*at)) {
            parser->line += *at == '\n' || at + 1 == parser->end || at[1] != '\n';
            parser->line_start = at + 1;
        } else {
            parser->line_start += htch__is_continuation_byte(*at);
        }
    }
    parser->at = stop;
}

/* The end of the comment that starts at the slash. NULL if there is none, or it is never closed. */
static const char *comment_end(const char *slash, const char *end) {
    if (end - slash >= 2 && slash[1] == '/') {
        while (slash < end && !is_line_end(*slash)) {
            slash++;
        }
        return slash;
    }
    for (ptrdiff_t i = 3; i < end - slash && slash[1] == '*'; i++) {
        if (slash[i] == '/' && slash[i - 1] == '*') {
            return slash + i + 1;
        }
    }
    return NULL;
}

static NOINLINE char skip_long_blanks(json_parser *parser) {
    for (;;) {
        const char *at = parser->at;
        while (at < parser->end && (*at == ' ' || *at == '\t')) {
            at++;
        }
        parser->at = at;
        const char next = peek(parser);
        const char *stop = next == '/' ? comment_end(at, parser->end) : NULL;
        if (stop == NULL && !is_line_end(next)) {
            return next;
        }
        advance_to(parser, stop != NULL ? stop : at + 1);
    }
}

/* Skips white space and comments, and returns the byte after them. */
static inline char skip_blanks(json_parser *parser) {
    parser->at += peek(parser) == ' ';
    const char next = peek(parser);
    return (char)(next > ' ' && next != '/' ? next : skip_long_blanks(parser));
}

/* --- Strings --- */

/* The closing quote of the string that `at` is inside, or `end`. */
static const char *closing_quote(const char *at, const char *end) {
    while (at < end && *at != '"') {
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    }
    return at;
}

/* The UTF-16 unit of the "\uXXXX" at `at`, or -1. */
static int32_t read_unit(const char *at, const char *end) {
    static const char digits[16] = {'0', '1', '2', '3', '4', '5', '6', '7',
                                    '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};
    int32_t unit = end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? 0 : -1;
    for (int i = 2; unit >= 0 && i < 6; i++) {
        const char *digit = memchr(digits, htch__ascii_lower(at[i]), sizeof digits);
        unit = digit != NULL ? unit * 16 + (int32_t)(digit - digits) : -1;
    }
    return unit;
}

/* Returns how many bytes the escape at `at` takes, or 0 if it is invalid. */
static size_t read_escape(const char *at, const char *end, uint32_t *character) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, at[1], sizeof letters - 1);
    if (letter != NULL) {
        *character = (uint8_t)meanings[letter - letters];
        return 2;
    }
    const int32_t unit = read_unit(at, end);
    if (unit < 0xD800 || unit > 0xDFFF) {
        *character = (uint32_t)unit;
        return unit >= 0 ? 6 : 0;
    }
    const int32_t low = read_unit(at + 6, end);
    *character = (uint32_t)(0x10000 + (unit - 0xD800) * 0x400 + low - 0xDC00);
    return unit < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF ? 12 : 0;
}

/* Rewrites the copy of a string in place, which only shortens it. */
static htch_status unescape(const json_parser *parser, const char *token, char *text,
                            size_t *length) {
    const char *end = text + *length;
    char *out = text;
    for (const char *at = text; at < end;) {
        if ((uint8_t)*at < ' ' && !parser->is_lenient) {
            return refuse(parser, token, "a control character in ",
                          "; write a tab as \\t, and any other like \\u001b");
        }
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        uint32_t character = 0;
        const size_t used = read_escape(at, end, &character);
        if (used == 0) {
            return refuse(parser, token, "invalid escape at ",
                          read_unit(at, end) >= 0
                              ? "; it has half of a surrogate pair"
                              : "; write a backslash as \\\\, or use / in a path");
        }
        at += used;
        out += htch__utf8_encode(character, out);
    }
    *out = '\0';
    *length = (size_t)(out - text);
    return HTCH_OK;
}

/* Skips a string that is not plain ASCII. One that seems to span lines has more often lost its
 * closing quote, and what follows it tells which. */
static htch_status skip_unusual_string(json_parser *parser) {
    const char *token = parser->at;
    const uint32_t line = parser->line;
    const char *quote = closing_quote(token + 1, parser->end);
    bool is_closed = quote < parser->end;
    if (is_closed) {
        advance_to(parser, quote + 1);
    }
    if (is_closed && parser->line != line) {
        json_parser ahead = *parser;
        const char next = skip_blanks(&ahead);
        is_closed = parser->is_lenient && (next == ',' || next == '}' || next == ']');
    }
    if (!is_closed) {
        htch__error_set("this string has no closing quote (\") on its line");
        return fail_at(parser, token, HTCH_BAD_DATA);
    }
    return HTCH_OK;
}

static bool is_plain(char byte) {
    return (int8_t)byte >= ' ' && byte != '"' && byte != '\\';
}

/* Copies the string at hand into the arena, behind a label if it is a name. */
static inline htch_status parse_string(json_parser *parser, bool is_name, value_string *out) {
    const text_place place = current_place(parser);
    const char *token = parser->at;
    const char *at = token + 1;
    while (at < parser->end && is_plain(*at)) {
        at++;
    }
    const bool is_usual = at < parser->end && *at == '"';
    if (is_usual) {
        parser->at = at + 1;
    } else if (skip_unusual_string(parser) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    const size_t length = (size_t)(parser->at - token) - 2;
    const size_t header = is_name ? sizeof(value_label) : 0;
    void *memory =
        htch__arena_take(parser->arena, header + length + 1, is_name ? _Alignof(value_label) : 1);
    if (memory == NULL) {
        return htch__no_memory_in(parser->source->file);
    }
    if (is_name) {
        *(value_label *)memory = (value_label){parser->source->file, place};
    }
    char *text = memcpy((char *)memory + header, token + 1, length);
    text[length] = '\0';
    *out = (value_string){text, length};
    if (!is_usual && unescape(parser, token, text, &out->length) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (!is_usual && is_name && strlen(text) != out->length) {
        return refuse(parser, token, "a key cannot hold \\u0000, as ", " does");
    }
    return HTCH_OK;
}

/* --- Lists --- */

static htch_status refuse_repeat(const json_parser *parser, const value *member) {
    htch__error_set("duplicate key: \"%.*s\" is repeated in this object",
                    htch__quotable_length(member->name), member->name);
    htch__error_prepend_place(parser->source->file, htch__value_name_place(member));
    return HTCH_BAD_DATA;
}

static htch_status check_names(const json_parser *parser, value_list members) {
    const value *repeat = NULL;
    if (members.count <= SHORT_LIST) {
        for (size_t i = 1; i < members.count && repeat == NULL; i++) {
            const value earlier = {.kind = VALUE_OBJECT, .list = {members.items, i}};
            const value *member = &members.items[i];
            repeat = htch__value_member(&earlier, member->name) != NULL ? member : NULL;
        }
        return repeat != NULL ? refuse_repeat(parser, repeat) : HTCH_OK;
    }
    const value **sorted = htch__sort_members(parser->arena->allocator, members);
    if (sorted == NULL) {
        return htch__no_memory_in(parser->source->file);
    }
    for (size_t i = 1; i < members.count; i++) {
        if (strcmp(sorted[i - 1]->name, sorted[i]->name) == 0 &&
            (repeat == NULL || sorted[i] < repeat)) {
            repeat = sorted[i];
        }
    }
    htch__free(parser->arena->allocator, sorted, members.count * sizeof(const value *));
    return repeat != NULL ? refuse_repeat(parser, repeat) : HTCH_OK;
}

/* How many more items the list at hand can have. A long list is counted ahead so that it can be
 * built in place, since growing it would need its memory twice. */
static size_t count_remaining_items(const char *at, const char *end) {
    size_t count = 1;
    for (size_t depth = 1; at < end && depth > 0;) {
        const char byte = *at++;
        if (byte == '"') {
            at = closing_quote(at, end);
            at += at < end;
        } else if (byte == ',') {
            count += depth == 1 && at[-2] != ',';
        } else if (byte == '[' || byte == '{') {
            depth++;
        } else if (byte == ']' || byte == '}') {
            depth--;
        } else if (byte == '/') {
            at = comment_end(at - 1, end);
            at = at != NULL ? at : end;
        }
    }
    return count;
}

static value *keep_items(const json_parser *parser, const value *items, size_t count, size_t room) {
    const size_t size = room <= SIZE_MAX / sizeof(value) ? room * sizeof(value) : SIZE_MAX;
    value *kept = htch__arena_take(parser->arena, size, _Alignof(value));
    return kept != NULL ? memcpy(kept, items, count * sizeof(value)) : NULL;
}

static htch_status parse_value(json_parser *parser, value *out);

static htch_status parse_member(json_parser *parser, value *out) {
    if (peek(parser) != '"') {
        return unexpected(parser, "string or '}'");
    }
    value_string name = {0};
    const htch_status status = parse_string(parser, true, &name);
    if (status != HTCH_OK) {
        return status;
    }
    if (skip_blanks(parser) != ':') {
        return unexpected(parser, "':'");
    }
    parser->at++;
    (void)skip_blanks(parser);
    out->name = name.text;
    return parse_value(parser, out);
}

static htch_status parse_items(json_parser *parser, char close, value *out) {
    value first_items[SHORT_LIST];
    value *items = first_items;
    size_t count = 0;
    while (skip_blanks(parser) != close) {
        if (count == SHORT_LIST) {
            const size_t room = count + count_remaining_items(parser->at, parser->end);
            items = keep_items(parser, items, count, room);
            if (items == NULL) {
                return htch__no_memory_in(parser->source->file);
            }
        }
        value *item = &items[count++];
        *item = (value){.name = parser->no_name};
        const htch_status status =
            close == '}' ? parse_member(parser, item) : parse_value(parser, item);
        if (status != HTCH_OK) {
            return status;
        }
        out->has_null |= item->has_null;
        out->has_at_sign |= item->has_at_sign;
        const char next = skip_blanks(parser);
        if (next != ',' && next != close) {
            return unexpected(parser, close == '}' ? "'}'" : "']'");
        }
        parser->at += next == ',';
    }
    parser->at++;
    out->list.items = count > SHORT_LIST ? items : keep_items(parser, items, count, count);
    out->list.count = count;
    return out->list.items != NULL ? HTCH_OK : htch__no_memory_in(parser->source->file);
}

static NOINLINE htch_status parse_list(json_parser *parser, value *out) {
    if (++parser->depth > JSON_DEPTH_MAX) {
        htch__error_set("the nesting is deeper than the limit of %d", JSON_DEPTH_MAX);
        return fail_at(parser, parser->at, HTCH_TOO_LARGE);
    }
    const bool is_object = *parser->at++ == '{';
    out->kind = is_object ? VALUE_OBJECT : VALUE_ARRAY;
    const htch_status status = parse_items(parser, is_object ? '}' : ']', out);
    parser->depth--;
    const bool may_repeat = is_object && !parser->is_lenient && out->list.count > 1;
    return status == HTCH_OK && may_repeat ? check_names(parser, out->list) : status;
}

/* --- Values --- */

/* "12px" and "nullable" are single mistakes, not a value and then another word. */
static bool ends_word(const json_parser *parser, const char *at) {
    static const bool is_separator[UINT8_MAX + 1] = {
        [','] = true,  [']'] = true, ['}'] = true, [' '] = true, ['\t'] = true, ['\n'] = true,
        ['\r'] = true, ['/'] = true, [':'] = true, ['['] = true, ['{'] = true,  ['"'] = true,
    };
    return at == parser->end || is_separator[(uint8_t)*at];
}

/* The word's length if it is next, and otherwise 0. */
static size_t match_word(const json_parser *parser, const char *word) {
    const size_t length = strlen(word);
    const bool has_room = (size_t)(parser->end - parser->at) >= length;
    return has_room && memcmp(parser->at, word, length) == 0 ? length : 0;
}

static htch_status parse_word(json_parser *parser, char first, value *out) {
    size_t length = 0;
    if (first == 't' || first == 'f') {
        out->kind = VALUE_BOOL;
        out->boolean = first == 't';
        length = match_word(parser, out->boolean ? "true" : "false");
    } else if (first == 'n') {
        out->has_null = true;
        length = match_word(parser, "null");
    } else {
        out->kind = VALUE_NUMBER;
        length = htch__number_read(parser->at, (size_t)(parser->end - parser->at), &out->number);
    }
    if (length == 0 || !ends_word(parser, parser->at + length)) {
        return unexpected(parser, "a value");
    }
    if (out->kind == VALUE_NUMBER && isinf(out->number.real)) {
        return refuse(parser, parser->at, "this number is too large: ", "");
    }
    parser->at += length;
    return HTCH_OK;
}

/* `out` has its name, and is otherwise zero. */
static htch_status parse_value(json_parser *parser, value *out) {
    const text_place place = current_place(parser);
    out->line = htch__min_size(place.line, VALUE_LINE_MAX) & VALUE_LINE_MAX;
    out->column = place.column;
    const char first = peek(parser);
    if (first == '{' || first == '[') {
        return parse_list(parser, out);
    }
    if (first != '"') {
        return parse_word(parser, first, out);
    }
    out->kind = VALUE_STRING;
    const htch_status status = parse_string(parser, false, &out->string);
    out->has_at_sign = status == HTCH_OK && out->string.text[0] == '@';
    return status;
}

htch_status htch__json_parse_text(memory_arena *arena, const source_text *source, bool is_lenient,
                                  value *root) {
    value_label *label = htch__arena_alloc(arena, sizeof *label + 1);
    if (label == NULL) {
        return htch__no_memory_in(source->file);
    }
    label->file = source->file;
    json_parser parser = {
        .arena = arena,
        .source = source,
        .at = source->text,
        .end = source->text + source->size,
        .line_start = source->text,
        .line = 1,
        .no_name = label->name,
        .is_lenient = is_lenient,
    };
    (void)skip_blanks(&parser);
    if (parser.at == parser.end) {
        htch__error_set("the file is empty but for spaces and comments");
        return htch__text_fail_at(source, source->size, HTCH_BAD_DATA);
    }
    *root = (value){.name = parser.no_name};
    const htch_status status = parse_value(&parser, root);
    (void)skip_blanks(&parser);
    return status == HTCH_OK && parser.at < parser.end ? unexpected(&parser, "end of file")
                                                       : status;
}

htch_status htch__json_parse(memory_arena *arena, const void *bytes, size_t size,
                             const json_options *options, const value **out) {
    *out = NULL;
    const char *file = htch__arena_copy(arena, options->file);
    value *root = htch__arena_alloc(arena, sizeof *root);
    if (file == NULL || root == NULL) {
        return htch__no_memory_in(options->file);
    }
    source_text source;
    htch_status status =
        htch__text_open(arena->allocator, file, bytes, size, options->max_size, &source);
    if (status == HTCH_OK) {
        status = htch__json_parse_text(arena, &source, options->is_lenient, root);
    }
    htch__buffer_free(&source.converted);
    *out = status == HTCH_OK ? root : NULL;
    return status;
}
