#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codec/json/json.h"

void htch__json_name(byte_buffer *out, const char *name) {
    if (out->size == 0) {
        htch__buffer_append(out, "{", 1);
    }
    htch__buffer_format(out, "%s\"%s\":", out->bytes[out->size - 1] == '{' ? "" : ",", name);
}

void htch__json_string(byte_buffer *out, const char *name, const char *string) {
    htch__json_name(out, name);
    if (string == NULL) {
        htch__buffer_text(out, "null");
        return;
    }
    htch__json_write_string(out, string, strlen(string));
}

void htch__json_integer(byte_buffer *out, const char *name, uint64_t number) {
    htch__json_name(out, name);
    htch__buffer_format(out, "%" PRIu64, number);
}

void htch__json_seconds(byte_buffer *out, const char *name, double seconds) {
    htch__json_name(out, name);
    if (isfinite(seconds)) {
        htch__buffer_format(out, "%.3f", seconds);
    } else {
        htch__buffer_text(out, "null");
    }
}

void htch__json_bool(byte_buffer *out, const char *name, bool truth) {
    htch__json_name(out, name);
    htch__buffer_text(out, truth ? "true" : "false");
}

void htch__json_print(byte_buffer *line) {
    printf("%s}\n", chars_of(line));
    htch__buffer_free(line);
}

/* A string holds no raw line end, so each one and the indentation after it is only layout. */
static void print_on_one_line(const char *json) {
    while (*json != '\0') {
        const size_t length = strcspn(json, "\n");
        (void)fwrite(json, 1, length, stdout);
        json += length;
        json += strspn(json, "\n\t ");
    }
}

void htch__json_print_document(const char *json, size_t size, bool on_one_line) {
    if (on_one_line) {
        print_on_one_line(json);
    } else {
        (void)fwrite(json, 1, size, stdout);
    }
    putchar('\n');
}
