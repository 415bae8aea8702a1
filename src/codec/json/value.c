#include "codec/json/value.h"

#include <string.h>

#include "base/error.h"

const value *htch__value_member(const value *object, const char *name) {
    if (object == NULL || object->kind != VALUE_OBJECT) {
        return NULL;
    }
    for (size_t i = 0; i < object->list.count; i++) {
        if (strcmp(object->list.items[i].name, name) == 0) {
            return &object->list.items[i];
        }
    }
    return NULL;
}

const char *htch__value_kind_name(value_kind kind) {
    static const char *const names[] = {
        [VALUE_NULL] = "null",
        [VALUE_BOOL] = "a boolean",
        [VALUE_NUMBER] = "a number",
        [VALUE_STRING] = "a string",
        [VALUE_ARRAY] = "an array",
        [VALUE_OBJECT] = "an object",
        [VALUE_REFERENCE] = "a reference",
    };
    return names[kind];
}

void htch__error_prepend_place(const char *file, text_place place) {
    htch__error_locate(file, place.line, place.column);
}
