#include "os/watch_roots.h"

#include <uv.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "os/file.h"

#define POLLED_AT_ONCE 1024
/* Links that fan out can give a few folders any number of names. */
#define LINKS_MAX 100000

struct watched_tree {
    list_node link;
    list_node roots;
    string_table links; /* its roots, by `key` */
    void *owner;
    bool follows_links, was_refused;
};

typedef struct watch_root {
    list_node tree_link, all_link, due_link;
    watched_tree *tree;
    const char *path;  /* which may hold links */
    const char *inner; /* its place in the tree */
    const char *key;   /* both of those */
    /* The real folder that is watched, or NULL. A file is watched through the folder that holds it,
     * because a file's own watch dies when an editor saves by rename. */
    const char *folder;
    const char *file; /* the real path, if it leads to a file */
    struct watch_root *next_of_folder;
    uint64_t state; /* of what the path led to when it was attached */
    bool is_refused;
    memory_arena texts, real_texts;
} watch_root;

/* Goes through the roots whose folder is, or holds, a real path. */
typedef struct root_search {
    const char *path;
    byte_buffer above; /* the next folder to try */
    watch_root *root;
    const char *rest;  /* of the path, under the root's folder */
    byte_buffer inner; /* the path's place in the root's tree */
} root_search;

static const char *text_of(const byte_buffer *buffer) {
    return buffer->bytes != NULL && !buffer->failed ? (const char *)buffer->bytes : "";
}

static void join(byte_buffer *out, const char *folder, const char *name) {
    out->size = 0;
    htch__buffer_format(out, "%s%s%s", folder, *folder != '\0' && *name != '\0' ? "/" : "", name);
}

static root_search start_search(const watch_roots *roots, const char *path) {
    const byte_buffer empty = {.allocator = roots->desc.allocator};
    root_search search = {.path = path, .above = empty, .inner = empty};
    htch__buffer_text(&search.above, path);
    return search;
}

static void end_search(root_search *search) {
    htch__buffer_free(&search->above);
    htch__buffer_free(&search->inner);
}

static bool next_by_folder(const watch_roots *roots, root_search *search) {
    search->root = search->root != NULL ? search->root->next_of_folder : NULL;
    byte_buffer *above = &search->above;
    while (search->root == NULL && above->size > 0) {
        char *folder = (char *)above->bytes;
        search->root = htch__table_get(&roots->by_folder, folder);
        search->rest = search->path + above->size + (search->path[above->size] == '/');
        const char *slash = strrchr(folder, '/');
        above->size = slash != NULL ? (size_t)(slash - folder) : 0;
        folder[above->size] = '\0';
    }
    return search->root != NULL;
}

/* Moves on to the next root that wants the path. */
static bool next_root(const watch_roots *roots, root_search *search) {
    while (next_by_folder(roots, search)) {
        const watch_root *root = search->root;
        if (root->file == NULL || *search->rest == '\0' || strcmp(root->file, search->path) == 0) {
            join(&search->inner, root->inner, root->file == NULL ? search->rest : "");
            if (roots->desc.wants(root->tree->owner, text_of(&search->inner))) {
                return true;
            }
        }
    }
    return false;
}

bool htch__roots_want(watch_roots *roots, const char *path) {
    root_search search = start_search(roots, path);
    const bool is_wanted = next_root(roots, &search) || search.above.failed;
    end_search(&search);
    return is_wanted;
}

static bool keeps_folder(const char *path, void *roots) {
    return htch__roots_want(roots, path);
}

static void make_due(watch_roots *roots, watch_root *root) {
    if (!htch__list_is_linked(&root->due_link)) {
        htch__list_push(&roots->due, &root->due_link);
    }
}

static void refuse(watch_roots *roots, watch_root *root, const char *path, int error) {
    if (error == 0 || htch__file_is_missing(error)) {
        return;
    }
    root->is_refused = true;
    if (!root->tree->was_refused) {
        root->tree->was_refused = true;
        char cause[128];
        htch__error_set("%s cannot be watched: %s", path,
                        uv_strerror_r(error, cause, sizeof cause));
        roots->desc.on_refusal(roots->desc.context);
    }
}

static void leave_folder(watch_roots *roots, watch_root *root) {
    watch_root *first = htch__table_get(&roots->by_folder, root->folder);
    watch_root **place = &first;
    while (*place != root) {
        place = &(*place)->next_of_folder;
    }
    *place = root->next_of_folder;
    if (first != NULL) {
        (void)htch__table_set(&roots->by_folder, first->folder, first);
    } else {
        htch__table_remove(&roots->by_folder, root->folder);
    }
}

static void detach(watch_roots *roots, watch_root *root) {
    if (root->folder != NULL) {
        leave_folder(roots, root);
        if (roots->events != NULL) {
            htch__events_prune(roots->events, root->folder, keeps_folder, roots);
        }
    }
    root->folder = NULL;
    root->file = NULL;
    htch__arena_free(&root->real_texts);
}

static void free_root(watch_roots *roots, watch_root *root) {
    detach(roots, root);
    htch__table_remove(&root->tree->links, root->key);
    htch__list_remove(&root->tree_link);
    htch__list_remove(&root->all_link);
    htch__list_remove(&root->due_link);
    roots->count--;
    htch__arena_free(&root->texts);
    htch__free(roots->desc.allocator, root, sizeof *root);
}

static watch_root *create_root(watch_roots *roots, watched_tree *tree, const char *key,
                               const char *path, const char *inner) {
    const memory_arena empty = {.allocator = roots->desc.allocator};
    watch_root *root = htch__alloc(empty.allocator, sizeof *root);
    if (root == NULL) {
        return NULL;
    }
    *root = (watch_root){.tree = tree, .texts = empty, .real_texts = empty};
    root->key = htch__arena_copy(&root->texts, key);
    root->path = htch__arena_copy(&root->texts, path);
    root->inner = htch__arena_copy(&root->texts, inner);
    if (root->key == NULL || root->path == NULL || root->inner == NULL ||
        !htch__table_set(&tree->links, root->key, root)) {
        htch__arena_free(&root->texts);
        htch__free(empty.allocator, root, sizeof *root);
        return NULL;
    }
    htch__list_push(&tree->roots, &root->tree_link);
    htch__list_push(&roots->all, &root->all_link);
    roots->count++;
    return root;
}

/* Finds or makes the root of a link, to be attached when the present search has ended. */
static void follow_link(watch_roots *roots, watch_root *holder, const char *path,
                        const char *inner) {
    watched_tree *tree = holder->tree;
    byte_buffer key = {.allocator = roots->desc.allocator};
    htch__buffer_format(&key, "%s//%s", path, inner);
    watch_root *root = key.failed ? NULL : htch__table_get(&tree->links, text_of(&key));
    if (root == NULL && !key.failed && tree->links.count < LINKS_MAX) {
        root = create_root(roots, tree, text_of(&key), path, inner);
    }
    htch__buffer_free(&key);
    if (root != NULL) {
        make_due(roots, root);
    } else {
        refuse(roots, holder, path, UV_ENOMEM);
    }
}

typedef struct folder_visit {
    watch_roots *roots;
    watch_root *root;
    const char *path, *inner;
    bool is_new; /* so its files may be half written */
} folder_visit;

static void watch_folder(const folder_visit *folder);

static path_kind kind_at(const char *path) {
    file_facts facts;
    (void)htch__link_examine(path, &facts);
    return facts.kind;
}

static bool visit_name(const char *name, path_kind kind, void *user) {
    const folder_visit *folder = user;
    if (kind == PATH_FILE && !folder->is_new) {
        return true;
    }
    watch_roots *roots = folder->roots;
    const watched_tree *tree = folder->root->tree;
    byte_buffer path = {.allocator = roots->desc.allocator};
    byte_buffer inner = path;
    join(&path, folder->path, name);
    join(&inner, folder->inner, name);
    const bool has_memory = !path.failed && !inner.failed;
    if (has_memory && roots->desc.wants(tree->owner, text_of(&inner))) {
        kind = kind == PATH_UNKNOWN ? kind_at(text_of(&path)) : kind;
        if (kind == PATH_FOLDER) {
            watch_folder(&(folder_visit){roots, folder->root, text_of(&path), text_of(&inner),
                                         folder->is_new});
        } else if (kind == PATH_FILE && folder->is_new) {
            htch__events_find_writer(roots->events, text_of(&path));
        } else if (kind == PATH_LINK && tree->follows_links) {
            follow_link(roots, folder->root, text_of(&path), text_of(&inner));
        }
    }
    htch__buffer_free(&path);
    htch__buffer_free(&inner);
    return has_memory;
}

/* A folder is watched before it is listed, so that none can appear in it unseen. */
static void watch_folder(const folder_visit *folder) {
    watch_root *root = folder->root;
    const bool is_by_tree = htch__events_cover_trees();
    int error = 0;
    if (!is_by_tree || strcmp(folder->path, root->folder) == 0) {
        error = htch__events_watch(folder->roots->events, folder->path, true);
    }
    if (error == 0 && (!is_by_tree || root->tree->follows_links)) {
        folder_visit visit = *folder;
        error = htch__folder_read(folder->path, visit_name, &visit);
    }
    refuse(folder->roots, root, folder->path, error == UV_ECANCELED ? UV_ENOMEM : error);
}

/* Whether a link leads to a folder that its own place in the tree lies inside. */
static bool closes_a_loop(const watch_roots *roots, const watch_root *link, const char *target) {
    root_search search = start_search(roots, target);
    bool is_loop = false;
    while (!is_loop && next_root(roots, &search)) {
        const char *inner = text_of(&search.inner);
        is_loop = search.root->tree == link->tree && search.root != link &&
                  (*inner == '\0' || htch__path_is_within(link->inner, inner));
    }
    end_search(&search);
    return is_loop;
}

static bool move_to(watch_roots *roots, watch_root *root, const char *target, bool is_file) {
    const char *present = root->file != NULL ? root->file : root->folder;
    if (present != NULL && strcmp(present, target) == 0 && is_file == (root->file != NULL)) {
        return true;
    }
    detach(roots, root);
    /* A file's folder loses its last slash, unless that is all there is. */
    const size_t length =
        is_file ? htch__max_size(htch__folder_length(target), 2) - 1 : strlen(target);
    const char *folder = htch__arena_string(&root->real_texts, target, length);
    const char *copy = htch__arena_copy(&root->real_texts, target);
    if (folder == NULL || copy == NULL) {
        return false;
    }
    root->next_of_folder = htch__table_get(&roots->by_folder, folder);
    if (!htch__table_set(&roots->by_folder, folder, root)) {
        return false;
    }
    root->folder = folder;
    root->file = is_file ? copy : NULL;
    return true;
}

static uint64_t state_of(const file_facts *facts) {
    return facts->kind == PATH_FOLDER ? facts->id : facts->stamp;
}

/* Watches what the root's path now leads to. While that is nothing, the old watch stays, so that
 * the writer of a file that comes back is seen. */
static void attach(watch_roots *roots, watch_root *root, bool is_new) {
    file_facts facts;
    const bool exists = htch__file_examine(root->path, &facts) == 0;
    root->state = state_of(&facts);
    root->is_refused = false;
    byte_buffer target = {.allocator = roots->desc.allocator};
    htch__real_path_append(&target, root->path);
    if (target.failed) {
        refuse(roots, root, root->path, UV_ENOMEM);
    } else if (exists) {
        const bool is_file = facts.kind != PATH_FOLDER;
        htch__use_slashes((char *)target.bytes);
        if (!is_file && closes_a_loop(roots, root, text_of(&target))) {
            detach(roots, root);
        } else if (!move_to(roots, root, text_of(&target), is_file)) {
            refuse(roots, root, root->path, UV_ENOMEM);
        } else if (is_file) {
            refuse(roots, root, root->path, htch__events_watch(roots->events, root->folder, false));
        } else {
            watch_folder(&(folder_visit){roots, root, root->folder, root->inner, is_new});
        }
    }
    htch__buffer_free(&target);
}

/* Each is reported only after it is watched, so that no change can fall between the two. */
static void attach_due(watch_roots *roots, bool reports) {
    for (list_node *node; (node = htch__list_pop(&roots->due)) != NULL;) {
        watch_root *root = CONTAINER_OF(node, watch_root, due_link);
        const bool was_file = root->file != NULL;
        const bool is_lost_link = *root->inner != '\0' && kind_at(root->path) != PATH_LINK;
        if (!is_lost_link) {
            attach(roots, root, reports && !root->is_refused);
        }
        if (reports) {
            const bool is_folder = !was_file || root->file == NULL;
            roots->desc.on_change(root->tree->owner, root->inner, is_folder, roots->desc.context);
        }
        if (is_lost_link) {
            free_root(roots, root);
        }
    }
}

void htch__roots_take_in(watch_roots *roots, const char *path) {
    root_search search = start_search(roots, path);
    while (next_root(roots, &search)) {
        if (search.root->file == NULL) {
            watch_folder(&(folder_visit){roots, search.root, path, text_of(&search.inner), true});
        }
    }
    end_search(&search);
}

void htch__roots_report(watch_roots *roots, const char *path, bool is_folder) {
    root_search search = start_search(roots, path);
    while (next_root(roots, &search)) {
        watch_root *root = search.root;
        const char *inner = text_of(&search.inner);
        if (root->file != NULL || *search.rest == '\0') {
            make_due(roots, root);
        } else if (root->tree->follows_links && kind_at(path) == PATH_LINK) {
            follow_link(roots, root, path, inner);
        } else {
            roots->desc.on_change(root->tree->owner, inner, is_folder, roots->desc.context);
        }
    }
    const bool has_failed = search.above.failed;
    end_search(&search);
    if (has_failed) {
        htch__roots_report_all(roots, false);
    }
    attach_due(roots, true);
}

void htch__roots_poll(watch_roots *roots, bool (*is_busy)(const char *path, void *user),
                      void *user) {
    for (size_t i = htch__min_size(roots->count, POLLED_AT_ONCE); i > 0; i--) {
        watch_root *root = CONTAINER_OF(htch__list_pop(&roots->all), watch_root, all_link);
        htch__list_push(&roots->all, &root->all_link);
        file_facts facts;
        (void)htch__file_examine(root->path, &facts);
        if (state_of(&facts) != root->state && (root->file == NULL || !is_busy(root->file, user))) {
            make_due(roots, root);
        }
    }
    attach_due(roots, true);
}

void htch__roots_report_all(watch_roots *roots, bool only_refused) {
    for (list_node *node = roots->all.next; node != &roots->all; node = node->next) {
        watch_root *root = CONTAINER_OF(node, watch_root, all_link);
        if (root->is_refused || !only_refused) {
            make_due(roots, root);
        }
    }
    attach_due(roots, true);
}

watched_tree *htch__roots_add(watch_roots *roots, const char *path, bool follows_links,
                              void *owner) {
    watched_tree *tree = htch__alloc(roots->desc.allocator, sizeof *tree);
    if (tree == NULL) {
        return NULL;
    }
    *tree = (watched_tree){.links = {.allocator = roots->desc.allocator},
                           .owner = owner,
                           .follows_links = follows_links};
    htch__list_init(&tree->roots);
    htch__list_push(&roots->trees, &tree->link);
    watch_root *root = create_root(roots, tree, path, path, "");
    if (root == NULL) {
        htch__roots_remove(roots, tree);
        return NULL;
    }
    attach_due(roots, true); /* those of other trees, which must not go unreported */
    make_due(roots, root);
    attach_due(roots, false);
    return tree;
}

void htch__roots_remove(watch_roots *roots, watched_tree *tree) {
    while (!htch__list_is_empty(&tree->roots)) {
        free_root(roots, CONTAINER_OF(htch__list_pop(&tree->roots), watch_root, tree_link));
    }
    htch__list_remove(&tree->link);
    htch__table_free(&tree->links);
    htch__free(roots->desc.allocator, tree, sizeof *tree);
}

void htch__roots_init(watch_roots *roots, const watcher_desc *desc) {
    *roots = (watch_roots){.desc = *desc, .by_folder = {.allocator = desc->allocator}};
    htch__list_init(&roots->trees);
    htch__list_init(&roots->all);
    htch__list_init(&roots->due);
}

void htch__roots_free(watch_roots *roots) {
    roots->events = NULL;
    for (list_node *node; (node = htch__list_pop(&roots->trees)) != NULL;) {
        htch__roots_remove(roots, CONTAINER_OF(node, watched_tree, link));
    }
    htch__table_free(&roots->by_folder);
}
