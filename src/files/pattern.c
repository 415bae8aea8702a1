/* Matching keeps the set of places in the key that the pattern so far can reach, and moves that set
 * along for each part of the pattern. Nothing is ever tried twice. */
#include "files/pattern.h"

#include <string.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/text/unicode.h"

typedef struct match_state {
    const char *path;     /* as it is spelt, which tells where each letter ends */
    const char *key;      /* folded */
    size_t start, length; /* what lies before `start` has matched already */
    bool reached[FOLDED_KEY_MAX + 1];
} match_state;

/* A letter is what a reader takes for one: Unicode's grapheme cluster. Some scripts write a vowel
 * as a mark on a consonant. */
static size_t letter_size(const char *text, size_t length) {
    uint32_t last = 0;
    uint32_t next = 0;
    utf8proc_int32_t context = 0;
    size_t place = 0;
    size_t size = htch__utf8_decode(text, length, &next);
    do {
        last = next;
        place += htch__max_size(size, 1);
        size = htch__utf8_decode(text + place, length - place, &next);
    } while (size > 1 && last != '/' &&
             !utf8proc_grapheme_break_stateful((utf8proc_int32_t)last, (utf8proc_int32_t)next,
                                               &context));
    return place;
}

/* Folding makes "ss" of ß, so the letters are those of the path, each as long as it folds to. */
static void take_letter(match_state *state) {
    bool has_taken = false;
    bool *reached = state->reached;
    for (const char *letter = state->path; *letter != '\0';) {
        const bool takes = *reached && *letter != '/';
        *reached = has_taken;
        has_taken = takes;
        if (((uint8_t)letter[0] | (uint8_t)letter[1]) < 0x80) {
            letter++;
            reached++;
            continue;
        }
        folded_key folded;
        const size_t size = letter_size(letter, strlen(letter));
        htch__path_fold(letter, size, &folded);
        memset(reached + 1, 0, (folded.length - 1) * sizeof *reached);
        letter += size;
        reached += folded.length;
    }
    *reached = has_taken;
}

static void take_byte(match_state *state, char wanted) {
    for (size_t i = state->length; i > state->start; i--) {
        state->reached[i] = state->reached[i - 1] && state->key[i - 1] == wanted;
    }
    state->reached[state->start] = false;
}

static void take_any(match_state *state, bool crosses_folders) {
    for (size_t i = state->start; i < state->length; i++) {
        if (state->reached[i] && (crosses_folders || state->key[i] != '/')) {
            state->reached[i + 1] = true;
        }
    }
}

static void take_folders(match_state *state) {
    bool has_started = false;
    for (size_t i = state->start; i < state->length; i++) {
        has_started = has_started || state->reached[i];
        if (has_started && state->key[i] == '/') {
            state->reached[i + 1] = true;
        }
    }
}

/* Takes the part of the pattern that starts at `part`, and returns its length. */
static size_t take_part(match_state *state, const char *part, bool starts_a_name) {
    const size_t stars = strspn(part, "*");
    if (*part == '?') {
        take_letter(state);
    } else if (stars == 0) {
        take_byte(state, *part);
    } else if (stars > 1 && starts_a_name && part[stars] == '/') {
        take_folders(state);
        return stars + 1;
    } else {
        take_any(state, stars > 1);
    }
    return htch__max_size(stars, 1);
}

htch_status htch__pattern_compile(const char *text, key_pattern *out) {
    const char *given = text != NULL ? text : "**";
    clean_key clean;
    const htch_status status = htch__path_clean(given, strlen(given), &clean);
    if (status != HTCH_OK) {
        htch__error_prepend("bad pattern: ");
        return status;
    }
    htch__path_fold(clean.text, clean.length, &out->folded);
    out->literal_length = strcspn(out->folded.text, "*?");
    return HTCH_OK;
}

bool htch__pattern_matches(const key_pattern *pattern, const char *path, const char *folded) {
    const char *text = pattern->folded.text;
    if (strncmp(text, folded, pattern->literal_length) != 0) {
        return false;
    }
    match_state state;
    state.path = path;
    state.key = folded;
    state.start = pattern->literal_length;
    state.length = strlen(state.key);
    memset(state.reached, 0, (state.length + 1) * sizeof state.reached[0]);
    state.reached[state.start] = true;
    for (size_t i = pattern->literal_length; text[i] != '\0';) {
        i += take_part(&state, text + i, i == 0 || text[i - 1] == '/');
    }
    return state.reached[state.length];
}

static size_t count_slashes(const char *text) {
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += *text == '/';
    }
    return count;
}

bool htch__pattern_may_enter(const key_pattern *pattern, const char *folder) {
    const char *text = pattern->folded.text;
    if (strncmp(text, folder, htch__min_size(pattern->literal_length, strlen(folder))) != 0) {
        return false;
    }
    return strstr(text, "**") != NULL || count_slashes(folder) <= count_slashes(text);
}
