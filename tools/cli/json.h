/* Builds one line of JSON. Start from new_text(), add members, and print it. */
#ifndef HTCH_CLI_JSON_H
#define HTCH_CLI_JSON_H

#include <stdbool.h>

#include "text.h"

/* Starts a member, whose value the caller adds. */
void htch__json_name(byte_buffer *out, const char *name);
/* A NULL string, and a real that is not finite, are written as null. */
void htch__json_string(byte_buffer *out, const char *name, const char *string);
void htch__json_integer(byte_buffer *out, const char *name, uint64_t number);
void htch__json_seconds(byte_buffer *out, const char *name, double seconds);
void htch__json_bool(byte_buffer *out, const char *name, bool truth);

/* Closes the object, writes it to stdout and empties `line`. */
void htch__json_print(byte_buffer *line);

/* Prints indented JSON from the library, which has escaped all that a terminal would obey. */
void htch__json_print_document(const char *json, size_t size, bool on_one_line);

#endif
