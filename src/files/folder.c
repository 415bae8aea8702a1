/* Keys ignore case and the disk may not, so a search goes down one name at a time, through a
 * remembered listing of each folder. A listing only proposes names: whatever is returned has just
 * been seen on the disk, and a name is missing only if a current listing says so. */
#include "files/folder.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "files/archiver.h"
#include "files/folder_listing.h"

/* A folder that has changed is read again, to notice new twins, if look-ups have paid for its
 * names. A large folder that keeps changing thus costs a constant amount for each hit. */
#define NAMES_PER_LOOK_UP 32
#define NAMES_SAVED_MAX 16384

typedef struct folder_volume {
    file_volume volume;
    string_table listings; /* by path inside the volume */
    memory_arena arena;    /* holds those paths, and the listings themselves */
    size_t credit;         /* names that have been paid for */
    /* The owner thread's scratch space: where on the disk a search or a walk now is. */
    char *place;
    size_t place_capacity, top_length;
} folder_volume;

typedef struct folder_search {
    folder_volume *folder;
    found_file *out;
    size_t matches;
    folded_key name; /* scratch */
} folder_search;

typedef struct folder_walk {
    folder_volume *folder;
    walk_visitor visit;
    void *user;
    size_t entries;
    bool has_stopped, is_out_of_memory;
    clean_key path; /* scratch */
    folded_key folded;
} folder_walk;

static const char *inner_path(const folder_volume *folder) {
    const char *rest = folder->place + folder->top_length;
    return *rest == '/' ? rest + 1 : rest;
}

/* Moves the place to `name` in the folder whose path is `length` long. False if no key is as long.
 */
static bool go_to(folder_volume *folder, size_t length, const char *name, size_t name_length) {
    if (length - folder->top_length + name_length > KEY_MAX) {
        return false;
    }
    folder->place[length] = '/';
    memcpy(folder->place + length + 1, name, name_length);
    folder->place[length + 1 + name_length] = '\0';
    return true;
}

/* The listing of the present place, which may be empty or old. NULL when out of memory. */
static folder_listing *listing_here(folder_volume *folder) {
    const char *path = inner_path(folder);
    folder_listing *listing = htch__table_get(&folder->listings, path);
    if (listing != NULL) {
        return listing;
    }
    listing = htch__arena_alloc(&folder->arena, sizeof *listing);
    const char *key = htch__arena_copy(&folder->arena, path);
    if (listing == NULL || key == NULL || !htch__table_set(&folder->listings, key, listing)) {
        return NULL;
    }
    htch__listing_init(listing, folder->volume.allocator);
    return listing;
}

/* False if the mounted folder has gone. */
static bool go_to_top(folder_volume *folder, file_facts *facts) {
    folder->place[folder->top_length] = '\0';
    const int error = htch__file_examine(folder->place, facts);
    return error == 0 ? facts->kind == PATH_FOLDER : !htch__file_is_missing(error);
}

/* Records the present place as the result. A second result makes twins of the two. */
static htch_status add_match(folder_search *search, const file_facts *facts, htch_status flaw) {
    found_file *out = search->out;
    const char *path = inner_path(search->folder);
    if (search->matches++ > 0) {
        out->flaw = htch__twin_flaw(out->handle.text, path);
        out->version ^= facts->stamp;
        return HTCH_OK;
    }
    out->handle.length = strlen(path);
    memcpy(out->handle.text, path, out->handle.length + 1);
    out->size = facts->size;
    out->version = facts->stamp;
    out->flaw = flaw;
    const htch_status status =
        htch__spell_disk_path(search->folder->volume.allocator, path, &out->path);
    search->matches = status == HTCH_OK;
    return status;
}

static htch_status not_a_file(void) {
    return FAILURE(HTCH_UNSUPPORTED, "it is not a regular file, but a pipe, a device or a folder");
}

static htch_status search_folder(folder_search *search, const file_facts *facts, const char *path);

/* Looks at the present place, with `rest` of the path still to go. HTCH_NOT_FOUND if it has gone.
 */
static htch_status search_place(folder_search *search, const char *rest) {
    file_facts facts;
    const int error = htch__link_examine(search->folder->place, &facts);
    if (error != 0) {
        return htch__file_is_missing(error) ? HTCH_NOT_FOUND
                                            : htch__file_failure(error, "look at the file");
    }
    if (facts.kind == PATH_LINK) {
        return add_match(search, &facts, htch__link_flaw(inner_path(search->folder)));
    }
    if (facts.kind == PATH_FOLDER) {
        return *rest != '\0' ? search_folder(search, &facts, rest + 1) : HTCH_OK;
    }
    if (*rest != '\0') {
        return HTCH_OK;
    }
    return add_match(search, &facts, facts.kind == PATH_FILE ? HTCH_OK : not_a_file());
}

/* Tries each listed spelling of the start of `path`. HTCH_NOT_FOUND if none is on the disk. */
static htch_status search_listed(folder_search *search, const folder_listing *listing,
                                 size_t length, const char *path, size_t name_length) {
    htch__path_fold(path, name_length, &search->name);
    htch_status result = HTCH_NOT_FOUND;
    for (const folder_entry *entry = htch__table_get(&listing->entries, search->name.text);
         entry != NULL; entry = entry->twin) {
        if (!go_to(search->folder, length, entry->name, strlen(entry->name))) {
            continue;
        }
        const htch_status status = search_place(search, path + name_length);
        if (status == HTCH_OK) {
            result = HTCH_OK;
        } else if (status != HTCH_NOT_FOUND) {
            return status;
        }
    }
    return result;
}

static htch_status search_listing(folder_search *search, const folder_listing *listing,
                                  size_t length, const char *path) {
    size_t name_length = strcspn(path, "/");
    htch_status result = search_listed(search, listing, length, path, name_length);
    /* Some tools unpack a zip from Windows into files with names such as `gfx\ship.png`. */
    while (listing->has_backslash && path[name_length] != '\0' &&
           (result == HTCH_OK || result == HTCH_NOT_FOUND)) {
        name_length += 1 + strcspn(path + name_length + 1, "/");
        const htch_status status = search_listed(search, listing, length, path, name_length);
        result = status == HTCH_NOT_FOUND ? result : status;
    }
    return result;
}

/* Brings a listing that lacks the first name of `path` up to date, as cheaply as it can.
 * HTCH_NOT_FOUND if there was nothing to learn. */
static htch_status learn_name(folder_volume *folder, folder_listing *listing, size_t length,
                              const char *path, const file_facts *outdated) {
    file_facts facts;
    if (go_to(folder, length, path, strcspn(path, "/")) &&
        htch__link_examine(folder->place, &facts) == 0) {
        const bool is_added = htch__listing_add(listing, folder->place + length + 1, facts.kind);
        return is_added ? HTCH_OK : HTCH_NO_MEMORY;
    }
    folder->place[length] = '\0';
    return outdated != NULL ? htch__listing_read(listing, folder->place, outdated) : HTCH_NOT_FOUND;
}

/* Searches the folder at the present place for `path`. Finding nothing is HTCH_OK. */
static htch_status search_folder(folder_search *search, const file_facts *facts, const char *path) {
    folder_volume *folder = search->folder;
    const size_t length = strlen(folder->place);
    folder_listing *listing = listing_here(folder);
    if (listing == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = HTCH_OK;
    bool is_outdated = !htch__listing_is_current(listing, facts);
    folder->credit = htch__min_size(folder->credit + NAMES_PER_LOOK_UP, NAMES_SAVED_MAX);
    if (is_outdated && folder->credit >= listing->entries.count) {
        folder->credit -= listing->entries.count;
        status = htch__listing_read(listing, folder->place, facts);
        is_outdated = false;
    }
    if (status == HTCH_OK) {
        status = search_listing(search, listing, length, path);
    }
    if (status == HTCH_NOT_FOUND) {
        status = learn_name(folder, listing, length, path, is_outdated ? facts : NULL);
        if (status == HTCH_OK) {
            status = search_listing(search, listing, length, path);
        }
    }
    return status == HTCH_NOT_FOUND ? HTCH_OK : status;
}

static htch_status find_file(file_volume *volume, const char *path, const folded_key *folded,
                             found_file *out) {
    (void)folded;
    folder_search search;
    search.folder = CONTAINER_OF(volume, folder_volume, volume);
    search.out = out;
    search.matches = 0;
    file_facts facts;
    if (!go_to_top(search.folder, &facts)) {
        return HTCH_NOT_FOUND;
    }
    const htch_status status = search_folder(&search, &facts, path);
    if (status == HTCH_IO_ERROR) {
        /* The file may well be here, so an earlier mount must not answer in its place. */
        *out = (found_file){.flaw = status};
        return htch__path_clean(path, strlen(path), &out->path);
    }
    return status == HTCH_OK && search.matches == 0 ? HTCH_NOT_FOUND : status;
}

static walk_step visit_place(folder_walk *walk, path_kind kind) {
    const htch_status status = htch__spell_disk_path(walk->folder->volume.allocator,
                                                     inner_path(walk->folder), &walk->path);
    if (status != HTCH_OK) {
        walk->is_out_of_memory = status == HTCH_NO_MEMORY;
        return WALK_PAST;
    }
    folded_key *folded = &walk->folded;
    htch__path_fold(walk->path.text, walk->path.length, folded);
    const bool has_no_room = walk->path.length == KEY_MAX && kind == PATH_FOLDER;
    if (has_no_room || htch__path_is_litter(walk->path.text)) {
        return WALK_PAST;
    }
    if (kind == PATH_FOLDER && folded->length > 0) {
        memcpy(folded->text + folded->length, "/", 2);
    }
    const walked_path found = {.kind = kind,
                               .path = walk->path.text,
                               .folded = folded->text,
                               .real_path = walk->folder->place};
    const walk_step step = walk->visit(&found, walk->user);
    walk->has_stopped = step == WALK_STOP;
    return step;
}

static htch_status walk_folder(folder_walk *walk, const file_facts *facts);

static htch_status walk_entry(folder_walk *walk, size_t length, const folder_entry *entry) {
    folder_volume *folder = walk->folder;
    if (++walk->entries > folder->volume.limits->archive_entries) {
        return htch__too_many_entries(folder->volume.limits);
    }
    file_facts facts = {.kind = entry->kind};
    if (!go_to(folder, length, entry->name, strlen(entry->name)) ||
        (entry->kind != PATH_FILE && htch__link_examine(folder->place, &facts) != 0)) {
        return HTCH_OK;
    }
    const bool enters = visit_place(walk, facts.kind) == WALK_ON && facts.kind == PATH_FOLDER;
    if (walk->is_out_of_memory) {
        return HTCH_NO_MEMORY;
    }
    return enters ? walk_folder(walk, &facts) : HTCH_OK;
}

/* The recursion is as deep as a key can be long. */
static htch_status walk_folder(folder_walk *walk, const file_facts *facts) {
    folder_volume *folder = walk->folder;
    const size_t length = strlen(folder->place);
    folder_listing *listing = listing_here(folder);
    if (listing == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch_status status = HTCH_OK;
    if (!htch__listing_is_current(listing, facts)) {
        status = htch__listing_read(listing, folder->place, facts);
    }
    if (status == HTCH_IO_ERROR) {
        htch__error_prepend("%s/: ", inner_path(folder));
    }
    size_t cursor = 0;
    const table_entry *slot = NULL;
    while (status == HTCH_OK && !walk->has_stopped &&
           (slot = htch__table_next(&listing->entries, &cursor)) != NULL) {
        for (const folder_entry *entry = slot->value;
             entry != NULL && status == HTCH_OK && !walk->has_stopped; entry = entry->twin) {
            status = walk_entry(walk, length, entry);
        }
    }
    return status;
}

static htch_status walk_files(file_volume *volume, walk_visitor visit, void *user) {
    folder_walk walk = {
        .folder = CONTAINER_OF(volume, folder_volume, volume), .visit = visit, .user = user};
    file_facts facts;
    if (!go_to_top(walk.folder, &facts) || visit_place(&walk, PATH_FOLDER) != WALK_ON) {
        return HTCH_OK;
    }
    return walk_folder(&walk, &facts);
}

static htch_status measure_file(served_file *file) {
    const file_volume *volume = file->volume;
    byte_buffer path = {.allocator = volume->allocator};
    htch__buffer_format(&path, "%s/%s", (const char *)volume->real_path.bytes, file->handle);
    file_facts facts = {0};
    const int error =
        path.failed ? UV_ENOMEM
                    : htch__file_open((const char *)path.bytes, false, &file->descriptor, &facts);
    htch__buffer_free(&path);
    if (error != 0) {
        return error == UV_ELOOP ? htch__link_flaw(file->handle)
                                 : htch__file_failure(error, "open the file");
    }
    file->size = facts.size;
    return facts.kind == PATH_FILE ? HTCH_OK : not_a_file();
}

static htch_status fill_file(served_file *file, void *bytes) {
    const int error = htch__file_read(file->descriptor, 0, bytes, (size_t)file->size);
    if (error == UV_EOF) {
        return FAILURE(HTCH_IO_ERROR, "the file was cut short while it was being read");
    }
    return error == 0 ? HTCH_OK : htch__file_failure(error, "read the file");
}

static void destroy_folder(file_volume *volume) {
    folder_volume *folder = CONTAINER_OF(volume, folder_volume, volume);
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&folder->listings, &cursor)) != NULL;) {
        htch__listing_free(slot->value);
    }
    htch__table_free(&folder->listings);
    htch__arena_free(&folder->arena);
    htch__free(volume->allocator, folder->place, folder->place_capacity);
    htch__free(volume->allocator, folder, sizeof *folder);
}

static htch_status make_place(folder_volume *folder) {
    const byte_buffer *top = &folder->volume.real_path;
    folder->top_length = top->size;
    folder->place_capacity = top->size + KEY_MAX + 2;
    folder->place = htch__alloc(folder->volume.allocator, folder->place_capacity);
    if (folder->place == NULL) {
        return HTCH_NO_MEMORY;
    }
    memcpy(folder->place, top->bytes, top->size + 1);
    return HTCH_OK;
}

htch_status htch__folder_open(volume_context context, const char *path, file_volume **out) {
    static const volume_methods methods = {
        .find = find_file,
        .walk = walk_files,
        .measure = measure_file,
        .fill = fill_file,
        .destroy = destroy_folder,
    };
    folder_volume *folder = htch__calloc(context.allocator, 1, sizeof *folder);
    if (folder == NULL) {
        return HTCH_NO_MEMORY;
    }
    folder->listings.allocator = context.allocator;
    folder->arena.allocator = context.allocator;
    folder->credit = NAMES_SAVED_MAX;
    folder->volume.is_folder = true;
    htch_status status = htch__volume_init(&folder->volume, &methods, context, path, path);
    if (status == HTCH_OK) {
        status = make_place(folder);
    }
    if (status == HTCH_OK) {
        status = htch__archiver_mount(&folder->volume);
    }
    if (status != HTCH_OK) {
        htch__volume_release(&folder->volume);
        return status;
    }
    *out = &folder->volume;
    return HTCH_OK;
}
