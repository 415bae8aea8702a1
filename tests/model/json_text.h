/* The text of a prefab or a scene, while it is being written. */
#ifndef HTCH_MODEL_JSON_TEXT_H
#define HTCH_MODEL_JSON_TEXT_H

#include <stddef.h>

#include "base/compiler.h"

typedef struct text {
    char letters[8192];
    size_t size;
} text;

void append(text *json, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends a member and its comma, or nothing if `time` is 0. */
void append_time(text *json, const char *name, double time);

#endif
