#include "prefab/error_location.h"

#include "base/suggest.h"

static bool starts_after(const value *item, const value *other) {
    return item->line != other->line ? item->line > other->line : item->column > other->column;
}

/* The only item that can hold `culprit`, if the list comes whole from one file. An array does. */
static size_t item_around(value_list array, const value *culprit) {
    size_t first = 0;
    for (size_t end = array.count; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        if (starts_after(&array.items[middle], culprit)) {
            end = middle;
        } else {
            first = middle;
        }
    }
    return first;
}

/* If `culprit` is below `parent`, prepends the steps that lead to it, last step first. With
 * `is_quick`, objects too are taken to come from one file, which may miss it. */
static bool prepend_path(const value *parent, const value *culprit, const char *dot,
                         bool is_quick) {
    if (!htch__value_is_list(parent)) {
        return false;
    }
    const bool is_array = parent->kind == VALUE_ARRAY;
    const bool tries_one = (is_array || is_quick) && parent->list.count > 0;
    const size_t first = tries_one ? item_around(parent->list, culprit) : 0;
    for (size_t i = first; i < (tries_one ? first + 1 : parent->list.count); i++) {
        const value *item = &parent->list.items[i];
        if (item == culprit) {
            htch__error_prepend(": ");
        } else if (!prepend_path(item, culprit, ".", is_quick)) {
            continue;
        }
        if (is_array) {
            htch__error_prepend("[%zu]", i);
        } else {
            htch__error_prepend("%s%.*s", dot, htch__quotable_length(item->name), item->name);
        }
        return true;
    }
    return false;
}

static void prepend_whole_path(const value *root, const value *culprit) {
    if (!prepend_path(root, culprit, "", true)) {
        (void)prepend_path(root, culprit, "", false);
    }
}

void htch__locate_value(const value *root, const value *culprit) {
    prepend_whole_path(root, culprit);
    htch__error_prepend_place(htch__value_file(culprit), htch__value_place(culprit));
}

void htch__locate_name(const value *root, const value *member) {
    prepend_whole_path(root, member);
    htch__error_prepend_place(htch__value_file(member), htch__value_name_place(member));
}

htch_status htch__wrong_type(const value *root, const value *culprit, const char *expected) {
    return BAD_VALUE(root, culprit, "expected %s, found %s", expected,
                     htch__value_kind_name(culprit->kind));
}

htch_status htch__unknown_key(const value *root, const value *member, const char *const *known) {
    suggestion search = {.wrong = member->name};
    for (size_t i = 0; known[i] != NULL; i++) {
        htch__suggest_consider(&search, known[i]);
    }
    htch__error_set("unknown key \"%.*s\"", htch__quotable_length(member->name), member->name);
    htch__suggest_append(&search);
    for (size_t i = 0; search.best == NULL && known[i] != NULL; i++) {
        htch__error_append("%s\"%s\"", i == 0 ? "; the keys here are " : ", ", known[i]);
    }
    htch__locate_name(root, member);
    return HTCH_BAD_DATA;
}
