/* A JSON document as a tree in an arena. It never changes once built, so threads can share it, and
 * every value knows where it was written, also after documents are merged.
 *
 * A value can be written in two bytes, as in "0,0,0". It takes 32, which is what keeps a tree
 * within 20 times the size of its file. */
#ifndef HTCH_CODEC_VALUE_H
#define HTCH_CODEC_VALUE_H

#include <math.h>

#include "codec/text/text.h"

typedef enum value_kind {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
    VALUE_REFERENCE, /* in a prefab or a scene: a string that started with "@" */
} value_kind;

typedef struct value_number {
    double real;        /* the nearest double */
    uint64_t magnitude; /* exact, if htch__number_is_integer; otherwise it differs from `real` */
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
    uint32_t index;  /* among the scene's references, or the prefab's links or dependencies */
    bool is_link, is_deferred;
} value_reference;

/* This stands just before a value's name. The unnamed values of a file share one. */
typedef struct value_label {
    const char *file;
    text_place name_place;
    char name[];
} value_label;

#define VALUE_LINE_MAX 0x3FFFFFFU

typedef struct value {
    const char *name; /* of an object's member; else "" */
    value_kind kind : 4;
    /* Whether it is, or holds at any depth, a null or a string that starts with "@". A merge has
     * nothing to change in a value with neither. */
    unsigned has_null : 1, has_at_sign : 1;
    unsigned line : 26;
    uint32_t column;
    union {
        bool boolean;
        value_number number;
        value_string string;
        value_list list; /* of an array or an object */
        value_reference reference;
    };
} value;

static inline const value_label *htch__value_label(const value *item) {
    return (const void *)(item->name - offsetof(value_label, name));
}

/* The key of the file that holds it. */
static inline const char *htch__value_file(const value *item) {
    return htch__value_label(item)->file;
}

static inline text_place htch__value_place(const value *item) {
    return (text_place){item->line, item->column};
}

static inline text_place htch__value_name_place(const value *member) {
    return htch__value_label(member)->name_place;
}

static inline bool htch__value_is_list(const value *item) {
    return item->kind == VALUE_ARRAY || item->kind == VALUE_OBJECT;
}

/* True for a whole number, such as 3, 3.0 or 3e2, that fits in 64 bits. */
static inline bool htch__number_is_integer(value_number number) {
    return (double)number.magnitude == fabs(number.real);
}

/* The first member called `name`. NULL if there is none, or `object` is NULL or no object. The
 * search is linear: it is for the few names that a format fixes. */
const value *htch__value_member(const value *object, const char *name);

/* A long list's tree has left the processor's cache by the time that it is read. A loop over its
 * items calls this in each turn, to fetch one that is a little further on. */
void htch__values_prefetch(value_list list, size_t index);

/* The items in order of name, and otherwise as written: `count` pointers, for the caller to free.
 * NULL when out of memory. */
const value **htch__sort_members(const htch_allocator *allocator, value_list members);

/* For messages: "null", "a boolean", "a number", "a string", "an array" and so on. */
const char *htch__value_kind_name(value_kind kind);

#endif
