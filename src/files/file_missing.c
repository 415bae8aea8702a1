/* The message for a key that no mount has. Finding the nearest key means looking at them all, on
 * the owner thread, so searches draw on a credit: the first misses get a suggestion, and a flood of
 * them costs a constant amount each. */
#include "files/file_stack.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "base/suggest.h"

/* In keys compared. */
#define CREDIT_MAX 2000000.0
#define CREDIT_PER_SECOND 500000.0
#define ONE_SEARCH_MAX 150000.0
#define FOLDER_COST 50.0

#define MOUNTS_NAMED_MAX 8
#define LENGTH_DIFFERENCE_MAX 3

/* The later, the likelier. */
typedef enum likeness {
    LIKE_NOTHING,
    LIKE_NAME,     /* the same name in another folder */
    LIKE_STEM,     /* another extension */
    LIKE_SPELLING, /* a few letters away */
    LIKE_WRAPPED,  /* the same path inside a folder */
} likeness;

typedef struct key_search {
    folded_key wrong;
    double cost, cost_max;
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

static likeness likeness_of(key_search *search, const char *candidate) {
    const char *wrong = search->wrong.text;
    const size_t wrong_length = search->wrong.length;
    const size_t length = strlen(candidate);
    if (length > wrong_length && candidate[length - wrong_length - 1] == '/' &&
        strcmp(candidate + length - wrong_length, wrong) == 0) {
        return LIKE_WRAPPED;
    }
    if (search->best_likeness <= LIKE_SPELLING && length <= wrong_length + LENGTH_DIFFERENCE_MAX &&
        wrong_length <= length + LENGTH_DIFFERENCE_MAX) {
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

static walk_step consider(const walked_path *found, void *user) {
    key_search *search = user;
    if (search->cost >= search->cost_max) {
        return WALK_STOP;
    }
    search->cost += found->kind == PATH_FOLDER ? FOLDER_COST : 1;
    const likeness like =
        found->kind == PATH_FILE ? likeness_of(search, found->folded) : LIKE_NOTHING;
    if (beats_best(search, like, found->folded)) {
        search->best_likeness = like;
        search->best_mount = search->current;
        search->best.length = strlen(found->path);
        search->best_folded.length = strlen(found->folded);
        memcpy(search->best.text, found->path, search->best.length + 1);
        memcpy(search->best_folded.text, found->folded, search->best_folded.length + 1);
        search->spelling.best = like >= LIKE_SPELLING ? search->best_folded.text : NULL;
    }
    return WALK_ON;
}

static void search_within_credit(file_system *files, key_search *search) {
    const double now = (double)uv_hrtime() * 1e-9;
    const double earned = (now - files->search_time) * CREDIT_PER_SECOND;
    files->search_credit = fmin(files->search_credit + earned, CREDIT_MAX);
    files->search_time = now;
    /* Half a search could suggest a key that is not the nearest. */
    if (files->search_credit >= ONE_SEARCH_MAX) {
        search->cost_max = ONE_SEARCH_MAX;
        (void)htch__files_walk(files, consider, search, &search->current);
        files->search_credit -= search->cost;
    }
}

static void name_mounts(const file_system *files) {
    if (files->mount_count == 0) {
        htch__error_set("not found: nothing is mounted (see htch_mount)");
        return;
    }
    htch__error_set("not found in ");
    for (size_t i = 0; i < files->mount_count; i++) {
        if (i == MOUNTS_NAMED_MAX) {
            htch__error_append(" and %zu more", files->mount_count - i);
            break;
        }
        const file_mount *mount = &files->mounts[files->mount_count - 1 - i];
        htch__error_append("%s\"%s\"", i > 0 ? ", " : "", mount->volume->name);
    }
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
                       mount->volume->name, mount->root.text, (int)length, search->best.text,
                       mount->volume->is_folder ? "" : ", or zip the folder's contents instead");
}

void htch__files_explain_missing(file_system *files, const char *key) {
    key_search search = {.best_likeness = LIKE_NOTHING};
    htch__path_fold(key, strlen(key), &search.wrong);
    search.spelling.wrong = search.wrong.text;
    search_within_credit(files, &search);
    name_mounts(files);
    if (search.best_likeness != LIKE_NOTHING) {
        htch__suggest_append(&(suggestion){.best = search.best.text});
    }
    if (search.best_likeness == LIKE_WRAPPED) {
        explain_wrapper(&search);
    }
}
