#include "prefab/document.h"

#include <string.h>

#include "codec/json/json.h"
#include "prefab/error_location.h"
#include "prefab/settings.h"

typedef htch_status member_check(const value *root, const value *member, fault_handler *faults);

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
                                 member_check *check, fault_handler *faults) {
    const value *object = htch__given_member(node, name);
    if (object == NULL) {
        return HTCH_OK;
    }
    if (object->kind != VALUE_OBJECT) {
        return htch__excuse_member(
            faults, object,
            htch__wrong_type(root, object, "an object, with a name for each entry"));
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < object->list.count; i++) {
        const value *member = &object->list.items[i];
        status = member->kind != VALUE_NULL ? check(root, member, faults) : HTCH_OK;
        status = htch__excuse_member(faults, member, status);
    }
    return status;
}

static htch_status check_component(const value *root, const value *component,
                                   fault_handler *faults) {
    (void)faults;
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

static htch_status check_node(const value *root, const value *node, fault_handler *faults);

static htch_status check_child(const value *root, const value *child, fault_handler *faults) {
    htch_status status = check_child_name(root, child);
    /* A merge can go on with an odd name, but not with one that is too long. */
    status = strlen(child->name) <= KEY_MAX ? htch__excuse(faults, status) : status;
    if (status != HTCH_OK) {
        return status;
    }
    if (child->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, child, "an object such as {\"base\": \"@./child.prefab\"}");
    }
    return check_node(root, child, faults);
}

static htch_status check_node(const value *root, const value *node, fault_handler *faults) {
    prefab_node settings;
    htch_status status = htch__check_keys(root, node, node_keys, faults);
    if (status == HTCH_OK) {
        status = htch__excuse(faults, check_base(root, htch__given_member(node, "base")));
    }
    if (status == HTCH_OK) {
        status = htch__settings_read(root, node, faults, &settings);
    }
    if (status == HTCH_OK) {
        status = check_members(root, node, "components", check_component, faults);
    }
    if (status == HTCH_OK) {
        status = check_members(root, node, "children", check_child, faults);
    }
    return status;
}

htch_status htch__document_read(const document_file *file, prefab_document **out) {
    memory_arena arena = {.allocator = file->allocator};
    prefab_document *document = htch__arena_alloc(&arena, sizeof *document);
    if (document == NULL) {
        return HTCH_NO_MEMORY;
    }
    const json_options options = {.file = file->key, .max_size = file->max_size};
    htch_status status =
        htch__json_parse(&arena, file->bytes, file->size, &options, &document->root);
    if (status == HTCH_OK) {
        status = check_node(document->root, document->root, file->faults);
    }
    if (status != HTCH_OK) {
        htch__arena_free(&arena);
        return status;
    }
    document->arena = arena;
    document->size = file->size + file->size / 2; /* UTF-16 can grow by half */
    *out = document;
    return HTCH_OK;
}

void htch__document_free(prefab_document *document) {
    if (document != NULL) {
        memory_arena arena = document->arena;
        htch__arena_free(&arena);
    }
}
