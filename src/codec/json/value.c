#include "codec/json/value.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

_Static_assert(sizeof(value) <= 32, "a tree must stay within 20 times the size of its file");

const value *htch__value_member(const value *object, const char *name) {
    if (object == NULL || object->kind != VALUE_OBJECT) {
        return NULL;
    }
    for (size_t i = 0; i < object->list.count; i++) {
        const value *member = &object->list.items[i];
        if (member->name[0] == name[0] && strcmp(member->name, name) == 0) {
            return member;
        }
    }
    return NULL;
}

static int compare_members(const void *left, const void *right) {
    const value *a = *(const value *const *)left;
    const value *b = *(const value *const *)right;
    const int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a > b) - (a < b);
}

const value **htch__sort_members(const htch_allocator *allocator, value_list members) {
    const value **sorted = htch__calloc(allocator, members.count, sizeof(const value *));
    if (sorted == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < members.count; i++) {
        sorted[i] = &members.items[i];
    }
    qsort(sorted, members.count, sizeof(const value *), compare_members);
    return sorted;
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
