#include "codec/json/json_scan.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "codec/json/number.h"
#include "codec/text/unicode.h"

#define QUOTED_MAX 40

static bool is_line_end(char character) {
    return character == '\n' || character == '\r';
}

static bool is_space(char character) {
    return character == ' ' || character == '\t' || is_line_end(character);
}

static bool has_pair(const source_text *source, size_t at, const char *pair) {
    return at + 1 < source->size && source->text[at] == pair[0] && source->text[at + 1] == pair[1];
}

/* Stops at a token, at the end, or at a comment that is never closed. */
static size_t skip_blanks(const source_text *source, size_t at) {
    while (at < source->size) {
        if (is_space(source->text[at])) {
            at++;
        } else if (has_pair(source, at, "//")) {
            while (at < source->size && !is_line_end(source->text[at])) {
                at++;
            }
        } else if (has_pair(source, at, "/*")) {
            size_t end = at + 2;
            while (end < source->size && !has_pair(source, end, "*/")) {
                end++;
            }
            if (end == source->size) {
                break;
            }
            at = end + 2;
        } else {
            break;
        }
    }
    return at;
}

static token_kind kind_of(char first) {
    switch (first) {
    case '{':
    case '[':
        return TOKEN_OPEN;
    case '}':
    case ']':
        return TOKEN_CLOSE;
    case ',':
        return TOKEN_COMMA;
    case ':':
        return TOKEN_COLON;
    case '"':
        return TOKEN_STRING;
    default:
        return TOKEN_WORD;
    }
}

static json_token scan_string(const source_text *source, size_t start) {
    for (size_t at = start + 1; at < source->size && !is_line_end(source->text[at]); at++) {
        if (source->text[at] == '"') {
            return (json_token){TOKEN_STRING, start, at + 1};
        }
        at += source->text[at] == '\\';
    }
    return (json_token){TOKEN_UNCLOSED_STRING, start, source->size};
}

static bool continues_word(char character) {
    return kind_of(character) == TOKEN_WORD && !is_space(character) && character != '/';
}

json_token htch__json_token(const source_text *source, size_t offset) {
    const size_t start = skip_blanks(source, offset);
    if (start == source->size) {
        return (json_token){TOKEN_END, start, start};
    }
    if (has_pair(source, start, "/*")) {
        return (json_token){TOKEN_UNCLOSED_COMMENT, start, source->size};
    }
    json_token token = {kind_of(source->text[start]), start, start + 1};
    if (token.kind == TOKEN_STRING) {
        return scan_string(source, start);
    }
    while (token.kind == TOKEN_WORD && token.end < source->size &&
           continues_word(source->text[token.end])) {
        token.end++;
    }
    return token;
}

void htch__json_quote_token(const source_text *source, json_token token) {
    const char *text = source->text + token.start;
    const size_t length = token.end - token.start;
    const size_t shown = htch__utf8_valid_length(text, htch__min_size(length, QUOTED_MAX));
    const char *quote = token.kind == TOKEN_STRING ? "" : "'";
    htch__error_append("%s%.*s%s%s", quote, (int)shown, text, shown < length ? "..." : "", quote);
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
    if (strchr("+-.0123456789", word[0]) != NULL) {
        return "write a number like 12, -0.5 or 1e3";
    }
    return "keys and text need double quotes, and the only bare words are true, false and null";
}

/* Returns the offset to blame. */
static size_t explain_word(const source_text *source, json_token token) {
    for (size_t at = token.start; at < token.end;) {
        uint32_t character = 0;
        const size_t used = htch__utf8_decode(source->text + at, token.end - at, &character);
        if (is_curly_quote(character)) {
            htch__error_set("a curly quote (U+%04X), as word processors write; use straight double "
                            "quotes (\")",
                            (unsigned)character);
            return at;
        }
        if (is_invisible(character)) {
            htch__error_set("an invisible character (U+%04X); delete it", (unsigned)character);
            return at;
        }
        at += used;
    }
    htch__error_set("unexpected ");
    htch__json_quote_token(source, token);
    htch__error_append(": %s",
                       advice_for_word(source->text + token.start, token.end - token.start));
    return token.start;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static htch_status copy_token(source_text *source, json_token token, char *strict) {
    const char *text = source->text + token.start;
    const size_t length = token.end - token.start;
    if (token.kind == TOKEN_UNCLOSED_STRING) {
        htch__error_set("this string has no closing quote (\") on its line");
        return htch__text_blame(source, token.start, HTCH_BAD_DATA);
    }
    if (token.kind == TOKEN_UNCLOSED_COMMENT) {
        htch__error_set("this comment has no closing */");
        return htch__text_blame(source, token.start, HTCH_BAD_DATA);
    }
    if (token.kind != TOKEN_WORD || is_word(text, length, "true") ||
        is_word(text, length, "false") || is_word(text, length, "null")) {
        memcpy(strict + token.start, text, length);
    } else if (htch__number_is_valid(text, length)) {
        strict[token.start] = '0';
    } else {
        return htch__text_blame(source, explain_word(source, token), HTCH_BAD_DATA);
    }
    return HTCH_OK;
}

static bool ends_value(token_kind kind) {
    return kind == TOKEN_CLOSE || kind == TOKEN_STRING || kind == TOKEN_WORD;
}

htch_status htch__json_make_strict(source_text *source, char *strict) {
    memset(strict, ' ', source->size);
    size_t depth = 0;
    token_kind previous = TOKEN_END;
    json_token token = htch__json_token(source, 0);
    while (token.kind != TOKEN_END) {
        const json_token next = htch__json_token(source, token.end);
        const bool is_trailing_comma =
            token.kind == TOKEN_COMMA && next.kind == TOKEN_CLOSE && ends_value(previous);
        const htch_status status = is_trailing_comma ? HTCH_OK : copy_token(source, token, strict);
        if (status != HTCH_OK) {
            return status;
        }
        depth += token.kind == TOKEN_OPEN;
        depth -= token.kind == TOKEN_CLOSE && depth > 0;
        if (depth > JSON_DEPTH_MAX) {
            htch__error_set("the nesting is deeper than the limit of %d", JSON_DEPTH_MAX);
            return htch__text_blame(source, token.start, HTCH_TOO_LARGE);
        }
        previous = token.kind;
        token = next;
    }
    return HTCH_OK;
}
