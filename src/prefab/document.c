#include "prefab/document.h"

#include <string.h>

#include "codec/json/json.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"

typedef htch_status member_check(const value *root, const value *member);

static const char *const node_keys[] = {
    "base", "pool", "transform", "components", "children", NULL,
};

htch_status htch__document_resolve(const prefab_document *document, struct file_system *files,
                                   const value *reference, file_reference *out) {
    const htch_status status = htch__reference_read(files, reference, out);
    if (status != HTCH_OK) {
        htch__locate_value(document->root, reference);
    }
    return status;
}

static htch_status check_base(const value *root, const value *base) {
    if (base == NULL || htch__is_reference(base)) {
        return HTCH_OK;
    }
    if (base->kind != VALUE_STRING) {
        return htch__wrong_type(root, base, "a reference such as \"@./other.prefab\"");
    }
    const char *key = base->string.text + strspn(base->string.text, "@");
    return BAD_VALUE(root, base, "a base is a reference, which starts with one @: write \"@%.*s\"",
                     htch__quotable_length(key), key);
}

/* Checks each member of the object called `name`, if `node` has one. A null only removes. */
static htch_status check_members(const value *root, const value *node, const char *name,
                                 member_check *check) {
    const value *object = htch__given_member(node, name);
    if (object == NULL) {
        return HTCH_OK;
    }
    if (object->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, object, "an object, with a name for each entry");
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < object->list.count; i++) {
        const value *member = &object->list.items[i];
        status = member->kind != VALUE_NULL ? check(root, member) : HTCH_OK;
    }
    return status;
}

static htch_status check_component(const value *root, const value *component) {
    if (component->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, component, "an object of fields ({} for the defaults)");
    }
    return HTCH_OK;
}

/* The name becomes part of a key: "ship.prefab#trail". */
static htch_status check_child_name(const value *root, const value *child) {
    const char *name = child->name;
    if (*name == '\0') {
        return BAD_NAME(root, child, "a child's name cannot be empty");
    }
    if (strpbrk(name, "/\\#") != NULL || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        return BAD_NAME(root, child,
                        "a child's name is part of its pool's key, so it cannot hold "
                        "'/', '\\' or '#', or be \".\" or \"..\"");
    }
    if (strlen(name) > KEY_MAX) {
        htch__error_set("a child's name is longer than the limit of %d bytes", KEY_MAX);
        htch__locate_name(root, child);
        return HTCH_TOO_LARGE;
    }
    return HTCH_OK;
}

static htch_status check_node(const value *root, const value *node);

static htch_status check_child(const value *root, const value *child) {
    const htch_status status = check_child_name(root, child);
    if (status != HTCH_OK) {
        return status;
    }
    if (child->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, child, "an object such as {\"base\": \"@./child.prefab\"}");
    }
    return check_node(root, child);
}

static htch_status check_node(const value *root, const value *node) {
    prefab_node settings;
    htch_status status = htch__check_keys(root, node, node_keys);
    if (status == HTCH_OK) {
        status = check_base(root, htch__given_member(node, "base"));
    }
    if (status == HTCH_OK) {
        status = htch__settings_read(root, node, &settings);
    }
    if (status == HTCH_OK) {
        status = check_members(root, node, "components", check_component);
    }
    if (status == HTCH_OK) {
        status = check_members(root, node, "children", check_child);
    }
    return status;
}

htch_status htch__document_read(const htch_allocator *allocator, const char *key, const void *bytes,
                                size_t size, size_t max_size, prefab_document **out) {
    memory_arena arena = {.allocator = allocator};
    prefab_document *document = htch__arena_alloc(&arena, sizeof *document);
    if (document == NULL) {
        return HTCH_NO_MEMORY;
    }
    const json_options options = {.file = key, .max_size = max_size};
    htch_status status = htch__json_parse(&arena, bytes, size, &options, &document->root);
    if (status == HTCH_OK) {
        status = check_node(document->root, document->root);
    }
    if (status != HTCH_OK) {
        htch__arena_free(&arena);
        return status;
    }
    document->arena = arena;
    document->size = size + size / 2; /* UTF-16 can grow by half */
    *out = document;
    return HTCH_OK;
}

void htch__document_free(prefab_document *document) {
    if (document != NULL) {
        memory_arena arena = document->arena;
        htch__arena_free(&arena);
    }
}
