/* JSON as people write it, to a tree of values and back, whatever the process's locale. */
#ifndef HTCH_CODEC_JSON_H
#define HTCH_CODEC_JSON_H

#include "base/arena.h"
#include "base/buffer.h"
#include "codec/json/number.h"

typedef struct json_options {
    const char *file; /* copied into the arena, for htch__value_file and for messages */
    size_t max_size;  /* of the text, in bytes */
    /* Allows what exporters write: repeated keys, and raw line breaks and tabs in a string. */
    bool is_lenient;
} json_options;

/* Reads UTF-8 or UTF-16 with any line ends, comments and trailing commas. The tree lives in
 * `arena`, which may hold leftovers after a failure. The root may be of any kind, and no value is a
 * VALUE_REFERENCE. Messages start "file:line:column: ", or "file: " where there is no place. */
htch_status htch__json_parse(memory_arena *arena, const void *bytes, size_t size,
                             const json_options *options, const value **out);

/* The same for a text that is open already. Its `file` must outlive the tree. */
htch_status htch__json_parse_text(memory_arena *arena, const source_text *source, bool is_lenient,
                                  value *root);

typedef struct json_style {
    bool indented;  /* by two spaces; else on one line. Neither ends with a line break. */
    bool escape_at; /* write a string's leading "@" as "@@", as a prefab needs */
} json_style;

/* Appends a tree with its keys sorted by bytes. A reference is written as "@key". */
void htch__json_write(byte_buffer *out, const value *root, json_style style);
/* Appends a quoted string that is valid JSON and safe on a terminal. An invalid byte is U+FFFD. */
void htch__json_write_string(byte_buffer *out, const char *text, size_t length);
/* The same for a prefab's plain text, whose leading "@" is doubled. */
void htch__json_write_text(byte_buffer *out, const char *text, size_t length);
/* Appends "@key" or "@?key", in quotes. */
void htch__json_write_reference(byte_buffer *out, const char *key, bool is_deferred);
/* Appends `"name": ` to the object that is open in `out`, after a comma if it needs one. */
void htch__json_begin_member(byte_buffer *out, const char *name);

#endif
