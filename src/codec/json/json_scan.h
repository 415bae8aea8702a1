/* The pass in front of jansson: it knows tokens, and nothing of grammar. */
#ifndef HTCH_CODEC_JSON_SCAN_H
#define HTCH_CODEC_JSON_SCAN_H

#include "codec/text/text.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_OPEN,  /* { or [ */
    TOKEN_CLOSE, /* } or ] */
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_STRING,
    TOKEN_WORD, /* a number, true, false, null or a mistake */
    TOKEN_UNCLOSED_STRING,
    TOKEN_UNCLOSED_COMMENT,
} token_kind;

typedef struct json_token {
    token_kind kind;
    size_t start, end;
} json_token;

/* The first token at or after `offset`, past white space and comments. */
json_token htch__json_token(const source_text *source, size_t offset);

/* Writes `source->size` bytes of strict JSON, with every token at its old offset. Comments and
 * trailing commas become spaces, and numbers become 0: jansson reads them neither exactly nor in
 * every locale. Refuses bad tokens and deep nesting. */
htch_status htch__json_make_strict(source_text *source, char *strict);

/* Adds the start of the token's text, quoted, to the last error. */
void htch__json_quote_token(const source_text *source, json_token token);

#endif
