/* A JSON document as a tree in an arena. It never changes once built, so threads can share it, and
 * every value knows where it was written, also after documents are merged. */
#ifndef HTCH_CODEC_VALUE_H
#define HTCH_CODEC_VALUE_H

#include <hatchery/base.h>

typedef enum value_kind {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
    VALUE_REFERENCE, /* only in a prefab: a string that started with "@" */
} value_kind;

/* Both count from 1, and the column counts characters of the user's own text. */
typedef struct text_place {
    uint32_t line, column;
} text_place;

typedef struct value_number {
    double real; /* the nearest double */
    /* Exact, when `is_integer`: a whole number such as 3, 3.0 or 3e2 that fits in 64 bits. */
    uint64_t magnitude;
    bool is_integer, is_negative;
} value_number;

typedef struct value_string {
    const char *text; /* UTF-8, followed by a NUL */
    size_t length;    /* more than strlen if the text holds \u0000 */
} value_string;

typedef struct value_list {
    const struct value *items; /* in the order written */
    size_t count;
} value_list;

typedef struct value_reference {
    const char *key; /* resolved: from the root, without the "@" */
    uint32_t index;  /* among the merged prefab's links, or else its dependencies */
    bool is_link;
} value_reference;

typedef struct value {
    value_kind kind;
    const char *name; /* of an object's member; else NULL */
    const char *file; /* the key of the file that holds it */
    text_place place, name_place;
    union {
        bool boolean;
        value_number number;
        value_string string;
        value_list list; /* of an array or an object */
        value_reference reference;
    };
} value;

static inline const char *htch__value_file(const value *item) {
    return item->file;
}

static inline text_place htch__value_place(const value *item) {
    return item->place;
}

static inline text_place htch__value_name_place(const value *member) {
    return member->name_place;
}

static inline bool htch__number_is_integer(value_number number) {
    return number.is_integer;
}

/* The first member called `name`. NULL if there is none, or `object` is NULL or no object. The
 * search is linear: it is for the few names that a format fixes. */
const value *htch__value_member(const value *object, const char *name);

/* For messages: "null", "a boolean", "a number", "a string", "an array" and so on. */
const char *htch__value_kind_name(value_kind kind);

/* Puts "file:line:column: " in front of the last error, or "file: " if the place is zero. */
void htch__error_prepend_place(const char *file, text_place place);

#endif
