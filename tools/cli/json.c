#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void json_name(text *out, const char *name) {
    if (out->length == 0) {
        text_add_bytes(out, "{", 1);
    }
    text_add(out, "%s\"%s\":", out->chars[out->length - 1] == '{' ? "" : ",", name);
}

void json_string(text *out, const char *name, const char *string) {
    json_name(out, name);
    if (string == NULL) {
        text_add(out, "null");
        return;
    }
    text_add_bytes(out, "\"", 1);
    text_add_escaped(out, ESCAPE_JSON, string);
    text_add_bytes(out, "\"", 1);
}

void json_integer(text *out, const char *name, uint64_t number) {
    json_name(out, name);
    text_add(out, "%" PRIu64, number);
}

void json_seconds(text *out, const char *name, double seconds) {
    json_name(out, name);
    if (isfinite(seconds)) {
        text_add(out, "%.3f", seconds);
    } else {
        text_add(out, "null");
    }
}

void json_bool(text *out, const char *name, bool truth) {
    json_name(out, name);
    text_add(out, "%s", truth ? "true" : "false");
}

void json_print(text *line) {
    printf("%s}\n", line->chars);
    free(line->chars);
    *line = (text){0};
}
