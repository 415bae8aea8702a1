#include "codec/json/json_mistakes.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/json/number.h"
#include "codec/text/unicode.h"

#define QUOTED_MAX 40

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character) != NULL;
}

/* A token is a string, one mark of punctuation, or else a word. */
static size_t token_length(const source_text *source, size_t start) {
    const char *text = source->text + start;
    const size_t left = source->size - start;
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

htch_status htch__json_refuse(source_text *source, size_t offset, const char *before,
                              const char *after) {
    const char *text = source->text + offset;
    const size_t length = token_length(source, offset);
    const size_t shown = htch__utf8_valid_length(text, htch__min_size(length, QUOTED_MAX));
    const char *quote = text[0] == '"' ? "" : "'";
    htch__error_set("%s%s%.*s%s%s%s", before, quote, (int)shown, text, shown < length ? "..." : "",
                    quote, after);
    return htch__text_fail_at(source, offset, HTCH_BAD_DATA);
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

static htch_status refuse_word(source_text *source, size_t start, size_t length) {
    for (size_t at = start; at < start + length;) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(source->text + at, source->size - at, &character);
        if (is_curly_quote(character) || is_invisible(character)) {
            htch__error_set(is_curly_quote(character)
                                ? "a curly quote (U+%04X), as word processors write; use straight "
                                  "double quotes (\")"
                                : "an invisible character (U+%04X); delete it",
                            (unsigned)character);
            return htch__text_fail_at(source, at, HTCH_BAD_DATA);
        }
        at += used;
    }
    const htch_status status = htch__json_refuse(source, start, "unexpected ", ": ");
    htch__error_append("%s", advice_for_word(source->text + start, length));
    return status;
}

static bool is_valid_word(const char *text, size_t length) {
    value_number number;
    return htch__number_read(text, length, &number) == length ||
           (length == 4 && (memcmp(text, "true", 4) == 0 || memcmp(text, "null", 4) == 0)) ||
           (length == 5 && memcmp(text, "false", 5) == 0);
}

htch_status htch__json_unexpected(source_text *source, size_t offset, const char *expected) {
    const char *text = source->text + offset;
    if (offset == source->size) {
        htch__error_set("unexpected end of file: it is cut short, or a closing bracket is missing");
        return htch__text_fail_at(source, offset, HTCH_BAD_DATA);
    }
    if (source->size - offset >= 2 && memcmp(text, "/*", 2) == 0) {
        htch__error_set("this comment has no closing */");
        return htch__text_fail_at(source, offset, HTCH_BAD_DATA);
    }
    const size_t length = token_length(source, offset);
    if (!is_one_of(text[0], "{}[],:\"") && !is_valid_word(text, length)) {
        return refuse_word(source, offset, length);
    }
    const bool wants_close = strcmp(expected, "']'") == 0 || strcmp(expected, "'}'") == 0;
    const bool lacks_comma = wants_close && !is_one_of(text[0], "]}");
    htch__error_set("%s expected at ", expected);
    return htch__json_refuse(source, offset, htch_last_error(),
                             lacks_comma ? "; is a comma missing before it?" : "");
}
