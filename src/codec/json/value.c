#include "codec/json/value.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define PREFETCH_AHEAD 4
#define PREFETCH_BYTES_MAX 1024
#define CACHE_LINE 64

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

static uintptr_t end_of_items(const value *list) {
    return (uintptr_t)(list->list.items + list->list.count);
}

/* The parser puts all that a short list holds just before its items, so an item's tree lies between
 * the end of its neighbour's and its own. */
void htch__values_prefetch(value_list list, size_t index) {
    if (index + PREFETCH_AHEAD >= list.count) {
        return;
    }
    const value *item = &list.items[index + PREFETCH_AHEAD];
    if (!htch__value_is_list(item) || !htch__value_is_list(item - 1)) {
        return;
    }
    const uintptr_t end = end_of_items(item);
    const size_t size = htch__min_size(end - end_of_items(item - 1), PREFETCH_BYTES_MAX);
    for (size_t back = 1; back < size; back += CACHE_LINE) {
        PREFETCH((const void *)(end - back)); /* NOLINT(performance-no-int-to-ptr) */
    }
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
