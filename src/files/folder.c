/* Keys ignore case and the disk may not, so a search goes down one name at a time, through a
 * remembered listing of each folder. A listing only proposes names: whatever is returned has just
 * been seen on the disk, and a name is missing only if a current listing says so. */
#include "files/folder.h"

#include <string.h>
#include <uv.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/table.h"
#include "files/archiver.h"

/* A folder that has changed is read again, to notice new twins, if look-ups have paid for its
 * names. A large folder that keeps changing thus costs a constant amount for each hit. */
#define NAMES_PER_LOOK_UP 32
#define NAMES_SAVED_MAX 16384

typedef struct folder_entry {
    const char *name;              /* as on the disk */
    struct folder_entry *twin;     /* the next whose name folds alike */
    struct folder_listing *inside; /* once it has been entered */
    path_kind kind;                /* when it was listed, if that is known */
    /* A file's whole path is sketched when a second search reads it, so that the first, which also
     * has to list every folder, takes no longer for it. Until then the sketch is zero. */
    bool was_searched;
    path_sketch sketch;
} folder_entry;

/* Listings form a tree, so that of a folder which has gone ends with its name. */
typedef struct folder_listing {
    file_volume *volume;
    const struct folder_listing *above;
    string_table entries; /* by folded name */
    memory_arena arena;
    uint64_t folder_id, stamp;
    uint64_t look;      /* during which it was last known to be current */
    bool is_trusted;    /* it was read after the folder had settled at that stamp */
    bool has_backslash; /* in some name, which therefore folds to several */
} folder_listing;

typedef struct folder_volume {
    file_volume volume;
    folder_listing top;
    size_t credit; /* names that have been paid for */
    /* Where on the disk the search or the walk now is. */
    size_t top_length;
    byte_buffer place;
} folder_volume;

typedef struct folder_search {
    folder_volume *folder;
    uint64_t look;
    found_file *out;
    size_t matches;
    folded_key name; /* scratch */
} folder_search;

typedef struct folder_walk {
    folder_volume *folder;
    const volume_walk *request;
    size_t entries;
    bool has_stopped;
    clean_key path; /* scratch */
    folded_key folded;
} folder_walk;

/* --- Listings --- */

static void init_listing(folder_listing *listing, file_volume *volume,
                         const folder_listing *above) {
    const htch_allocator *allocator = volume->context->allocator;
    *listing = (folder_listing){.volume = volume,
                                .above = above,
                                .entries = {.allocator = allocator},
                                .arena = {.allocator = allocator}};
}

static folder_entry *entry_named(folder_entry *first, const char *name) {
    while (first != NULL && strcmp(first->name, name) != 0) {
        first = first->twin;
    }
    return first;
}

/* Frees a listing, but first gives `heir` the listings inside those names that it has too. */
static void free_listing(folder_listing *listing, const folder_listing *heir) {
    size_t cursor = 0;
    for (const table_entry *slot; (slot = htch__table_next(&listing->entries, &cursor)) != NULL;) {
        for (const folder_entry *old = slot->value; old != NULL; old = old->twin) {
            folder_entry *kept =
                heir != NULL && old->inside != NULL
                    ? entry_named(htch__table_get(&heir->entries, slot->key), old->name)
                    : NULL;
            if (kept != NULL && kept->kind != PATH_FILE) {
                kept->inside = old->inside;
            } else if (old->inside != NULL) {
                free_listing(old->inside, NULL);
                htch__free(listing->arena.allocator, old->inside, sizeof *old->inside);
            }
        }
    }
    htch__table_free(&listing->entries);
    htch__arena_free(&listing->arena);
}

/* The listing inside an entry, which may be empty or old. NULL when out of memory. */
static folder_listing *enter_listing(const folder_listing *listing, folder_entry *entry) {
    if (entry->inside == NULL) {
        entry->inside = htch__alloc(listing->arena.allocator, sizeof *entry->inside);
        if (entry->inside != NULL) {
            init_listing(entry->inside, listing->volume, listing);
        }
    }
    return entry->inside;
}

static bool is_current(const folder_listing *listing, const file_facts *folder) {
    return listing->is_trusted && listing->stamp == folder->stamp;
}

/* Ignores a name that no key can spell. False when out of memory. */
static bool add_name(const char *name, path_kind kind, void *user) {
    folder_listing *listing = user;
    const size_t length = strlen(name);
    clean_key clean;
    const htch_status status = htch__spell_path(listing->arena.allocator, name, length, true,
                                                &clean, &listing->volume->doubt);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND;
    }
    folded_key folded;
    htch__path_fold(clean.text, clean.length, &folded);
    folder_entry *first = htch__table_get(&listing->entries, folded.text);
    if (entry_named(first, name) != NULL) {
        return true;
    }
    folder_entry *entry = htch__arena_alloc(&listing->arena, sizeof *entry);
    const char *own_name = htch__arena_string(&listing->arena, name, length);
    if (entry == NULL || own_name == NULL) {
        return false;
    }
    *entry = (folder_entry){.name = own_name, .twin = first, .kind = kind};
    listing->has_backslash = listing->has_backslash || strchr(name, '\\') != NULL;
    const char *key = strcmp(name, folded.text) == 0
                          ? own_name
                          : htch__arena_string(&listing->arena, folded.text, folded.length);
    return key != NULL && htch__table_set(&listing->entries, key, entry);
}

/* Reads the folder at `path` afresh. One that has gone is empty. */
static htch_status read_listing(folder_listing *listing, const char *path,
                                const file_facts *folder) {
    folder_listing old = *listing;
    init_listing(listing, old.volume, old.above);
    listing->folder_id = folder->id;
    listing->stamp = folder->stamp;
    /* Asked first: a change during the reading must not be able to keep the stamp. */
    listing->is_trusted = htch__file_has_settled(folder);
    const int error = htch__folder_read(path, add_name, listing);
    free_listing(&old, listing);
    if (error == 0) {
        return HTCH_OK;
    }
    free_listing(listing, NULL);
    init_listing(listing, old.volume, old.above);
    if (error == UV_ECANCELED) {
        return HTCH_NO_MEMORY;
    }
    return htch__file_is_missing(error) ? HTCH_OK : htch__file_failure(error, "list its folder");
}

/* --- Finding a file --- */

static folder_volume *folder_of(const file_volume *volume) {
    return CONTAINER_OF(volume, folder_volume, volume);
}

static char *place_of(const folder_volume *folder) {
    return (char *)folder->place.bytes;
}

static const char *inner_path(const folder_volume *folder) {
    const char *rest = place_of(folder) + folder->top_length;
    return *rest == '/' ? rest + 1 : rest;
}

static bool follows_links(const file_volume *volume) {
    return atomic_load(&volume->context->follows_links);
}

/* Moves the place to `name` in the folder whose path has that length. False if no key is so long.
 */
static bool go_to(folder_volume *folder, size_t length, const char *name, size_t name_length) {
    if (length - folder->top_length + name_length > KEY_MAX) {
        return false;
    }
    char *end = place_of(folder) + length;
    *end = '/';
    memcpy(end + 1, name, name_length);
    end[1 + name_length] = '\0';
    return true;
}

/* False if the mounted folder has gone. */
static bool go_to_top(folder_volume *folder, file_facts *facts) {
    place_of(folder)[folder->top_length] = '\0';
    const int error = htch__file_examine(place_of(folder), facts);
    return error == 0 ? facts->kind == PATH_FOLDER : !htch__file_is_missing(error);
}

/* Follows a link if links are followed, unless it leads nowhere. A link that leads to itself, or to
 * the folder of `holder` or one above it, gives UV_ELOOP. */
static int examine_at(const file_volume *volume, const char *path, const folder_listing *holder,
                      file_facts *out) {
    int error = htch__link_examine(path, out);
    if (error != 0 || !follows_links(volume)) {
        return error;
    }
    if (out->kind == PATH_LINK) {
        file_facts target;
        error = htch__file_examine(path, &target);
        *out = error == 0 ? target : *out;
    }
    for (; error == 0 && holder != NULL; holder = holder->above) {
        error = holder->folder_id == out->id ? UV_ELOOP : 0;
    }
    return htch__file_is_missing(error) ? 0 : error;
}

static htch_status link_flaw(const file_volume *volume, const char *link) {
    if (follows_links(volume)) {
        return FAILURE(HTCH_IO_ERROR, "the symbolic link \"%s\" leads to nothing", link);
    }
    return htch__link_flaw(link, "put the real file there, mount the folder that holds it, or call "
                                 "htch_assets_set_follow_links");
}

static htch_status loop_flaw(const folder_volume *folder) {
    return FAILURE(HTCH_BAD_DATA, "symbolic links form a loop at \"%s\"", inner_path(folder));
}

static htch_status not_a_file(void) {
    return FAILURE(HTCH_UNSUPPORTED, "it is not a regular file, but a pipe, a device or a folder");
}

static htch_status spell_place(const folder_volume *folder, clean_key *out, name_doubt *doubt) {
    const char *path = inner_path(folder);
    return htch__spell_path(folder->place.allocator, path, strlen(path), true, out, doubt);
}

/* Records the present place as the result. A second result makes twins of the two. */
static htch_status add_match(folder_search *search, const file_facts *facts, htch_status flaw) {
    found_file *out = search->out;
    const char *path = inner_path(search->folder);
    name_doubt doubt = NAME_UTF8;
    const htch_status status = spell_place(search->folder, &out->path, &doubt);
    if (status != HTCH_OK) {
        return status;
    }
    if (search->matches++ > 0) {
        out->flaw = htch__twin_flaw(out->handle.text, path, doubt);
        out->version ^= facts->stamp;
        return HTCH_OK;
    }
    out->handle.length = strlen(path);
    memcpy(out->handle.text, path, out->handle.length + 1);
    out->size = facts->size;
    out->version = facts->stamp;
    out->flaw = flaw;
    return HTCH_OK;
}

static htch_status search_folder(folder_search *search, folder_listing *listing,
                                 const file_facts *facts, const char *path);

/* Looks at the present place, which is `entry` of `holder`, with `rest` of the path still to go.
 * HTCH_NOT_FOUND if it has gone. */
static htch_status search_place(folder_search *search, const folder_listing *holder,
                                folder_entry *entry, const char *rest) {
    folder_volume *folder = search->folder;
    if (*rest != '\0' && entry->inside != NULL && entry->inside->look == search->look) {
        return search_folder(search, entry->inside, NULL, rest + 1);
    }
    file_facts facts;
    const int error = examine_at(&folder->volume, place_of(folder), holder, &facts);
    if (error == UV_ELOOP) {
        return add_match(search, &facts, loop_flaw(folder));
    }
    if (error != 0) {
        return htch__file_is_missing(error) ? HTCH_NOT_FOUND
                                            : htch__file_failure(error, "look at the file");
    }
    if (facts.kind == PATH_LINK) {
        return add_match(search, &facts, link_flaw(&folder->volume, inner_path(folder)));
    }
    if ((facts.kind == PATH_FOLDER) == (*rest == '\0')) {
        return HTCH_OK; /* a folder where a file is wanted, or the other way round */
    }
    if (facts.kind == PATH_FOLDER) {
        folder_listing *inside = enter_listing(holder, entry);
        return inside != NULL ? search_folder(search, inside, &facts, rest + 1) : HTCH_NO_MEMORY;
    }
    return add_match(search, &facts, facts.kind == PATH_FILE ? HTCH_OK : not_a_file());
}

/* Tries each listed spelling of the start of `path`. HTCH_NOT_FOUND if none is on the disk. */
static htch_status search_listing(folder_search *search, const folder_listing *listing,
                                  size_t length, const char *path) {
    htch_status result = HTCH_NOT_FOUND;
    size_t name_length = 0;
    /* Some tools unpack a zip from Windows into files with names such as `gfx\ship.png`. */
    do {
        name_length += 1 + strcspn(path + name_length + 1, "/");
        htch__path_fold(path, name_length, &search->name);
        for (folder_entry *entry = htch__table_get(&listing->entries, search->name.text);
             entry != NULL; entry = entry->twin) {
            const htch_status status =
                go_to(search->folder, length, entry->name, strlen(entry->name))
                    ? search_place(search, listing, entry, path + name_length)
                    : HTCH_NOT_FOUND;
            if (status != HTCH_OK && status != HTCH_NOT_FOUND) {
                return status;
            }
            result = status == HTCH_OK ? status : result;
        }
    } while (listing->has_backslash && path[name_length] != '\0');
    return result;
}

/* Brings a listing that lacks the first name of `path` up to date, as cheaply as it can.
 * HTCH_NOT_FOUND if there was nothing to learn. */
static htch_status learn_name(folder_volume *folder, folder_listing *listing, size_t length,
                              const char *path, const file_facts *outdated) {
    char *place = place_of(folder);
    file_facts facts;
    if (go_to(folder, length, path, strcspn(path, "/")) && htch__link_examine(place, &facts) == 0 &&
        htch__name_is_exact(place)) {
        return add_name(place + length + 1, facts.kind, listing) ? HTCH_OK : HTCH_NO_MEMORY;
    }
    place[length] = '\0';
    return outdated != NULL ? read_listing(listing, place, outdated) : HTCH_NOT_FOUND;
}

/* Searches the folder at the present place for `path`. Finding nothing is HTCH_OK. `facts` is NULL
 * if the listing has been checked during this look. */
static htch_status search_folder(folder_search *search, folder_listing *listing,
                                 const file_facts *facts, const char *path) {
    folder_volume *folder = search->folder;
    const size_t length = strlen(place_of(folder));
    htch_status status = HTCH_OK;
    bool is_outdated = facts != NULL && !is_current(listing, facts);
    folder->credit = htch__min_size(folder->credit + NAMES_PER_LOOK_UP, NAMES_SAVED_MAX);
    if (is_outdated && folder->credit >= listing->entries.count) {
        folder->credit -= listing->entries.count;
        status = read_listing(listing, place_of(folder), facts);
        is_outdated = false;
    }
    if (status == HTCH_OK) {
        listing->look = is_outdated ? 0 : search->look;
        listing->folder_id = facts != NULL ? facts->id : listing->folder_id;
        status = search_listing(search, listing, length, path);
    }
    if (status == HTCH_NOT_FOUND && facts != NULL) {
        status = learn_name(folder, listing, length, path, is_outdated ? facts : NULL);
        if (status == HTCH_OK) {
            status = search_listing(search, listing, length, path);
        }
    }
    return status == HTCH_NOT_FOUND ? HTCH_OK : status;
}

static htch_status find_file(file_volume *volume, const file_query *query, found_file *out) {
    folder_volume *folder = folder_of(volume);
    folder_search search;
    search.folder = folder;
    search.look = query->look;
    search.out = out;
    search.matches = 0;
    file_facts facts;
    const bool is_checked = folder->top.look == query->look;
    place_of(folder)[folder->top_length] = '\0';
    if (!is_checked && !go_to_top(folder, &facts)) {
        return HTCH_NOT_FOUND;
    }
    const htch_status status =
        search_folder(&search, &folder->top, is_checked ? NULL : &facts, query->path);
    if (status == HTCH_IO_ERROR) {
        /* The file may well be here, so an earlier mount must not answer in its place. */
        *out = (found_file){.flaw = status};
        return htch__path_clean(query->path, strlen(query->path), &out->path);
    }
    return status == HTCH_OK && search.matches == 0 ? HTCH_NOT_FOUND : status;
}

/* --- Walking --- */

/* HTCH_NOT_FOUND if the walk is not to enter the place. `entry` is NULL at the top. */
static htch_status visit_place(folder_walk *walk, folder_entry *entry, path_kind kind,
                               bool is_loop) {
    const htch_status status = spell_place(walk->folder, &walk->path, &walk->folder->volume.doubt);
    if (status != HTCH_OK) {
        return status;
    }
    folded_key *folded = &walk->folded;
    htch__path_fold(walk->path.text, walk->path.length, folded);
    const bool has_no_room = walk->path.length == KEY_MAX && kind == PATH_FOLDER;
    if (has_no_room || htch__path_is_litter(walk->path.text)) {
        return HTCH_NOT_FOUND;
    }
    if (kind == PATH_FOLDER && folded->length > 0) {
        memcpy(folded->text + folded->length, "/", 2);
    } else if (kind == PATH_FILE && entry->kind == PATH_FILE && walk->request->filter != NULL) {
        if (entry->was_searched) {
            entry->sketch = htch__sketch_of(folded->text, folded->length);
        }
        entry->was_searched = true;
    }
    const walked_path found = {.kind = kind,
                               .path = walk->path.text,
                               .folded = folded->text,
                               .real_path = place_of(walk->folder)};
    const walk_step step = walk->request->visit(&found, walk->request->user);
    walk->has_stopped = step == WALK_STOP;
    if (step != WALK_ON || kind != PATH_FOLDER) {
        return HTCH_NOT_FOUND;
    }
    return is_loop ? loop_flaw(walk->folder) : HTCH_OK;
}

static htch_status walk_folder(folder_walk *walk, folder_listing *listing, const file_facts *facts);

/* A search goes far on a disk only once, so that pass must look for every kind of likeness. */
static bool is_ruled_out(const volume_walk *request, const folder_entry *entry) {
    static const sketch_filter widest = {SUGGESTION_EDITS_MAX, true, true};
    return request->filter != NULL && entry->sketch.length > 0 &&
           !htch__sketch_passes(&widest, request->wrong, entry->sketch);
}

static htch_status walk_entry(folder_walk *walk, const folder_listing *holder, size_t length,
                              folder_entry *entry) {
    folder_volume *folder = walk->folder;
    const htch_limits *limits = &folder->volume.context->limits;
    if (++walk->entries > limits->archive_entries) {
        return htch__too_many_entries(limits);
    }
    if (is_ruled_out(walk->request, entry) ||
        !go_to(folder, length, entry->name, strlen(entry->name))) {
        return HTCH_OK;
    }
    file_facts facts = {.kind = entry->kind};
    const int error = entry->kind != PATH_FILE
                          ? examine_at(&folder->volume, place_of(folder), holder, &facts)
                          : 0;
    /* A loop counts as a folder, so that it fails only the walks that would enter it. */
    const bool is_loop = error == UV_ELOOP;
    const htch_status status =
        error == 0 || is_loop
            ? visit_place(walk, entry, is_loop ? PATH_FOLDER : facts.kind, is_loop)
            : HTCH_NOT_FOUND;
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND ? HTCH_OK : status;
    }
    folder_listing *inside = enter_listing(holder, entry);
    return inside != NULL ? walk_folder(walk, inside, &facts) : HTCH_NO_MEMORY;
}

/* The recursion is as deep as a key can be long. */
static htch_status walk_folder(folder_walk *walk, folder_listing *listing,
                               const file_facts *facts) {
    const size_t length = strlen(place_of(walk->folder));
    htch_status status = HTCH_OK;
    if (!is_current(listing, facts)) {
        status = read_listing(listing, place_of(walk->folder), facts);
    }
    if (status == HTCH_IO_ERROR) {
        htch__error_prepend("%s/: ", inner_path(walk->folder));
    }
    size_t cursor = 0;
    const table_entry *slot = NULL;
    while (status == HTCH_OK && !walk->has_stopped &&
           (slot = htch__table_next(&listing->entries, &cursor)) != NULL) {
        for (folder_entry *entry = slot->value;
             entry != NULL && status == HTCH_OK && !walk->has_stopped; entry = entry->twin) {
            status = walk_entry(walk, listing, length, entry);
        }
    }
    return status;
}

static htch_status walk_files(file_volume *volume, const volume_walk *request) {
    folder_walk walk = {.folder = folder_of(volume), .request = request};
    file_facts facts;
    if (!go_to_top(walk.folder, &facts) ||
        visit_place(&walk, NULL, PATH_FOLDER, false) != HTCH_OK) {
        return HTCH_OK;
    }
    return walk_folder(&walk, &walk.folder->top, &facts);
}

/* --- Reading --- */

/* What follows is for any thread, so it uses neither the place nor the listings. */
static byte_buffer disk_path(const file_volume *volume, const char *inner) {
    byte_buffer path = {.allocator = volume->context->allocator};
    htch__buffer_format(&path, "%s/%s", (const char *)volume->real_path.bytes, inner);
    return path;
}

static int examine_file(file_volume *volume, const char *inner, file_facts *out) {
    byte_buffer path = disk_path(volume, inner);
    const int error = path.failed ? UV_ENOMEM : examine_at(volume, (char *)path.bytes, NULL, out);
    htch__buffer_free(&path);
    return error;
}

static int list_files(file_volume *volume, const char *inner, name_visitor *visit, void *user) {
    byte_buffer path = disk_path(volume, inner);
    const int error = path.failed ? UV_ENOMEM : htch__folder_read((char *)path.bytes, visit, user);
    htch__buffer_free(&path);
    return error;
}

static htch_status open_file(served_file *file) {
    byte_buffer path = disk_path(file->volume, file->handle);
    file_facts facts = {0};
    const int error = path.failed ? UV_ENOMEM
                                  : htch__file_open((char *)path.bytes, follows_links(file->volume),
                                                    &file->descriptor, &facts);
    htch__buffer_free(&path);
    if (error != 0) {
        return error == UV_ELOOP ? link_flaw(file->volume, file->handle)
                                 : htch__file_failure(error, "open the file");
    }
    file->size = facts.size;
    file->content_stamp = facts.content_stamp;
    return facts.kind == PATH_FILE ? HTCH_OK : not_a_file();
}

/* Parts that were read before and after a write would not belong together. */
static htch_status check_unwritten(const served_file *file) {
    file_facts now;
    if (htch__descriptor_examine(file->descriptor, &now) != 0 ||
        now.content_stamp == file->content_stamp) {
        return HTCH_OK;
    }
    return FAILURE(HTCH_IO_ERROR, "the file was %s while it was being read: open it again",
                   now.size < file->size ? "cut short" : "overwritten");
}

static htch_status read_file(served_file *file, void *bytes, size_t size) {
    const int error = htch__file_read(file->descriptor, file->position, bytes, size);
    if (error == UV_EOF) {
        return FAILURE(HTCH_IO_ERROR, "the file was cut short while it was being read");
    }
    if (error != 0) {
        return htch__file_failure(error, "read the file");
    }
    return size < file->size ? check_unwritten(file) : HTCH_OK;
}

static void destroy_folder(file_volume *volume) {
    folder_volume *folder = folder_of(volume);
    free_listing(&folder->top, NULL);
    htch__buffer_free(&folder->place);
    htch__free(volume->context->allocator, folder, sizeof *folder);
}

htch_status htch__folder_open(const volume_context *context, const char *name, const char *path,
                              file_volume **out) {
    static const volume_methods methods = {
        .find = find_file,
        .walk = walk_files,
        .examine = examine_file,
        .list = list_files,
        .open = open_file,
        .read = read_file,
        .destroy = destroy_folder,
    };
    folder_volume *folder = htch__calloc(context->allocator, 1, sizeof *folder);
    if (folder == NULL) {
        return HTCH_NO_MEMORY;
    }
    *out = &folder->volume;
    folder->credit = NAMES_SAVED_MAX;
    folder->volume.is_folder = true;
    const htch_status status = htch__volume_init(*out, &methods, context, name, path);
    init_listing(&folder->top, *out, NULL);
    if (status != HTCH_OK) {
        return status;
    }
    folder->place = disk_path(*out, "");
    folder->top_length = folder->volume.real_path.size;
    return htch__buffer_extend(&folder->place, KEY_MAX) != NULL ? htch__archiver_mount(*out)
                                                                : htch__no_memory();
}
