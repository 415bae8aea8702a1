/* The message for a key that no mount has. An archive's sketches rule out nearly all of its keys
 * unread, and the likeliest places are searched first. Searches also draw on a credit of
 * time: the first misses get a suggestion, and a flood of them costs a constant amount each. */
#include "files/file_stack.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* In seconds of searching. */
#define CREDIT_MAX 0.5
#define CREDIT_PER_SECOND 0.1
/* How many keys of archives one pass may read. Past the first number, a key that is only as near as
 * the best is passed over. */
#define HURRIED_FROM 2500
#define ARCHIVED_KEYS_MAX 10000
/* On a disk the first pass takes a quick look along the way to the key, and the last a long one
 * everywhere. Entering a folder counts as so many names. */
static const size_t disk_names_max[SUGGESTION_EDITS_MAX] = {5000, 0, 150000};
#define FOLDER_COST 50

#define MOUNTS_NAMED_MAX 8

/* The later, the likelier. */
typedef enum likeness {
    LIKE_NOTHING,
    LIKE_NAME,     /* the same name in another folder */
    LIKE_STEM,     /* another extension */
    LIKE_SPELLING, /* a few letters away */
    LIKE_WRAPPED,  /* the same path inside a folder */
    LIKE_INSIDE,   /* a file inside it, for it is a folder */
} likeness;

typedef struct key_search {
    folded_key wrong;
    size_t archived_keys, disk_names; /* read in this pass */
    size_t reach;                     /* how many edits away this pass looks */
    sketch_filter filter;
    const file_mount *current;
    suggestion spelling;
    likeness best_likeness;
    const file_mount *best_mount;
    clean_key best;
    folded_key best_folded;
} key_search;

static size_t stem_length(const char *key) {
    const char *dot = strrchr(htch__key_base_name(key), '.');
    return dot != NULL ? (size_t)(dot - key) : strlen(key);
}

static likeness likeness_of(key_search *search, const char *candidate, path_kind kind) {
    const char *wrong = search->wrong.text;
    const size_t wrong_length = search->wrong.length;
    const size_t length = strlen(candidate);
    if (length > wrong_length && candidate[wrong_length] == '/' &&
        memcmp(candidate, wrong, wrong_length) == 0) {
        return LIKE_INSIDE;
    }
    if (kind != PATH_FILE) {
        return LIKE_NOTHING;
    }
    if (length > wrong_length && candidate[length - wrong_length - 1] == '/' &&
        strcmp(candidate + length - wrong_length, wrong) == 0) {
        return LIKE_WRAPPED;
    }
    if (search->best_likeness <= LIKE_SPELLING) {
        htch__suggest_consider(&search->spelling, candidate);
        if (search->spelling.best == candidate) {
            return LIKE_SPELLING;
        }
    }
    const size_t stem = stem_length(wrong);
    if (strncmp(candidate, wrong, stem) == 0 && candidate[stem] == '.') {
        return LIKE_STEM;
    }
    const bool has_name = strcmp(htch__key_base_name(candidate), htch__key_base_name(wrong)) == 0;
    return has_name ? LIKE_NAME : LIKE_NOTHING;
}

/* Ties are broken by the keys, so that the order of a walk does not show in the message. */
static bool beats_best(const key_search *search, likeness found, const char *candidate) {
    if (found != search->best_likeness || found == LIKE_NOTHING) {
        return found > search->best_likeness;
    }
    const size_t length = strlen(candidate);
    if (found == LIKE_SPELLING || length < search->best_folded.length) {
        return true;
    }
    return length == search->best_folded.length && strcmp(candidate, search->best_folded.text) < 0;
}

static void narrow_filter(key_search *search) {
    const bool is_hurried = search->archived_keys > HURRIED_FROM;
    const size_t distance = search->spelling.distance;
    size_t edits = search->reach;
    if (search->best_likeness == LIKE_SPELLING) {
        edits = htch__min_size(edits, is_hurried && distance > 0 ? distance - 1 : distance);
    }
    search->filter.edits = search->best_likeness <= LIKE_SPELLING ? (uint32_t)edits : 0;
    search->filter.wants_inside = search->reach == 1 && !is_hurried;
    search->filter.wants_stem =
        search->reach == 1 && (!is_hurried || search->best_likeness == LIKE_NOTHING);
}

static walk_step consider(const walked_path *found, void *user) {
    key_search *search = user;
    const bool is_on_disk = found->real_path != NULL;
    size_t *count = is_on_disk ? &search->disk_names : &search->archived_keys;
    if (*count >= (is_on_disk ? disk_names_max[search->reach - 1] : ARCHIVED_KEYS_MAX) ||
        search->best_likeness == LIKE_INSIDE) {
        return WALK_STOP;
    }
    const likeness like = likeness_of(search, found->folded, found->kind);
    if (beats_best(search, like, found->folded)) {
        search->best_likeness = like;
        search->best_mount = search->current;
        search->best.length = strlen(found->path);
        search->best_folded.length = strlen(found->folded);
        memcpy(search->best.text, found->path, search->best.length + 1);
        memcpy(search->best_folded.text, found->folded, search->best_folded.length + 1);
        search->spelling.best = like >= LIKE_SPELLING ? search->best_folded.text : NULL;
    }
    narrow_filter(search);
    if (found->kind == PATH_FOLDER && search->reach < SUGGESTION_EDITS_MAX &&
        strncmp(found->folded, search->wrong.text, strlen(found->folded)) != 0) {
        return WALK_PAST;
    }
    *count += found->kind == PATH_FOLDER && is_on_disk ? FOLDER_COST : 1;
    return WALK_ON;
}

static bool is_settled(const key_search *search) {
    return search->best_likeness == LIKE_SPELLING ? search->spelling.distance <= search->reach
                                                  : search->best_likeness > LIKE_SPELLING;
}

static void search_within_credit(file_system *files, key_search *search) {
    const double now = (double)uv_hrtime() * 1e-9;
    const double earned = (now - files->search_time) * CREDIT_PER_SECOND;
    files->search_credit = fmin(files->search_credit + earned, CREDIT_MAX);
    files->search_time = now;
    if (files->search_credit <= 0) {
        return;
    }
    const volume_walk walk = {consider, search, &search->filter,
                              htch__sketch_of(search->wrong.text, search->wrong.length)};
    do {
        search->reach++;
        search->archived_keys = 0;
        search->disk_names = 0;
        narrow_filter(search);
        (void)htch__files_walk(files, &walk, &search->current);
    } while (search->reach < SUGGESTION_EDITS_MAX && !is_settled(search));
    files->search_credit -= (double)uv_hrtime() * 1e-9 - now;
}

/* Returns a mount whose names may be garbled, or NULL. */
static const file_mount *name_mounts(const file_system *files) {
    htch__error_set(htch__list_is_empty(&files->mounts)
                        ? "not found: nothing is mounted (see htch_mount)"
                        : "not found in ");
    const file_mount *garbled = NULL;
    size_t count = 0;
    for (const file_mount *mount = NULL; (mount = htch__next_mount(files, mount)) != NULL;) {
        const bool is_repeat =
            count < MOUNTS_NAMED_MAX && htch__mount_named(files, mount->name) != mount;
        if (!is_repeat && count++ < MOUNTS_NAMED_MAX) {
            htch__error_append("%s\"%s\"", count > 1 ? ", " : "", mount->name);
        }
        garbled = garbled == NULL && mount->volume->doubt != NAME_UTF8 ? mount : garbled;
    }
    if (count > MOUNTS_NAMED_MAX) {
        htch__error_append(" and %zu more", count - MOUNTS_NAMED_MAX);
    }
    return garbled;
}

static void explain_wrapper(const key_search *search) {
    const file_mount *mount = search->best_mount;
    if (mount == NULL || mount->at.length > 0) {
        return;
    }
    /* The wrapper is what is left of the best key without as many names as the wrong one has. */
    size_t length = search->best.length;
    for (const char *rest = search->wrong.text; rest != NULL; rest = strchr(rest + 1, '/')) {
        do {
            length--;
        } while (search->best.text[length] != '/');
    }
    htch__error_append(" If that folder only wraps the files, mount \"%s\" with root \"%s%.*s\"%s",
                       mount->name, mount->root.text, (int)length, search->best.text,
                       mount->volume->is_folder ? "" : ", or zip the folder's contents instead");
}

static bool is_ascii(const char *text) {
    while (*text != '\0' && (uint8_t)*text < 0x80) {
        text++;
    }
    return *text == '\0';
}

void htch__files_explain_missing(file_system *files, const char *key) {
    key_search search = {.best_likeness = LIKE_NOTHING};
    htch__path_fold(key, strlen(key), &search.wrong);
    search.spelling.wrong = search.wrong.text;
    uv_mutex_lock(&files->lock);
    search_within_credit(files, &search);
    const file_mount *garbled = name_mounts(files);
    if (search.best_likeness == LIKE_INSIDE) {
        htch__error_set("it is a folder, not a file: the pattern \"%s/**\" lists what it holds",
                        key);
    } else if (search.best_likeness != LIKE_NOTHING) {
        htch__suggest_append(&(suggestion){.best = search.best.text});
    }
    if (search.best_likeness == LIKE_WRAPPED) {
        explain_wrapper(&search);
    } else if (htch__key_fragment(search.best.text) != NULL) {
        htch__error_append(" That file cannot be loaded until it is renamed: its \"#\" selects "
                           "from a sprite sheet");
    } else if (garbled != NULL && !is_ascii(key) && search.best_likeness != LIKE_INSIDE) {
        htch__error_append(" (in \"%s\", " OLD_NAMES_ADVICE ")", garbled->name);
    }
    uv_mutex_unlock(&files->lock);
}
