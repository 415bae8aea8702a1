/* Matching keeps the set of places in the key that the pattern so far can reach, and moves that set
 * along for each part of the pattern. Nothing is ever tried twice. */
#include "files/pattern.h"

#include <string.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/text/unicode.h"

typedef struct match_state {
    const char *key;
    size_t length;
    bool reached[FOLDED_KEY_MAX + 1];
} match_state;

/* A letter is what a reader takes for one: Unicode's grapheme cluster. Folding splits a letter such
 * as é, 한 or آ into parts, and some scripts write a vowel as a mark on a consonant. */
static size_t after_letter(const match_state *state, size_t place) {
    uint32_t last = 0;
    uint32_t next = 0;
    utf8proc_int32_t context = 0;
    size_t size = htch__utf8_decode(state->key + place, state->length - place, &next);
    do {
        last = next;
        place += htch__max_size(size, 1);
        size = htch__utf8_decode(state->key + place, state->length - place, &next);
    } while (size > 1 && !utf8proc_grapheme_break_stateful((utf8proc_int32_t)last,
                                                           (utf8proc_int32_t)next, &context));
    return place;
}

/* Takes one byte that equals `wanted`, or for `?` one letter. */
static void take_one(match_state *state, char wanted) {
    state->reached[state->length] = false;
    for (size_t i = state->length; i-- > 0;) {
        if (!state->reached[i]) {
            continue;
        }
        state->reached[i] = false;
        const char byte = state->key[i];
        if (wanted != '?') {
            state->reached[i + 1] = byte == wanted;
        } else if (byte != '/' && !htch__is_continuation_byte(byte)) {
            state->reached[after_letter(state, i)] = true;
        }
    }
}

static void take_any(match_state *state, bool crosses_folders) {
    for (size_t i = 0; i < state->length; i++) {
        if (state->reached[i] && (crosses_folders || state->key[i] != '/')) {
            state->reached[i + 1] = true;
        }
    }
}

static void take_folders(match_state *state) {
    bool has_started = false;
    for (size_t i = 0; i < state->length; i++) {
        has_started = has_started || state->reached[i];
        if (has_started && state->key[i] == '/') {
            state->reached[i + 1] = true;
        }
    }
}

/* Takes the part of the pattern that starts at `part`, and returns its length. */
static size_t take_part(match_state *state, const char *part, bool starts_a_name) {
    const size_t stars = strspn(part, "*");
    if (stars == 0) {
        take_one(state, *part);
        return 1;
    }
    if (stars > 1 && starts_a_name && part[stars] == '/') {
        take_folders(state);
        return stars + 1;
    }
    take_any(state, stars > 1);
    return stars;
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

bool htch__pattern_matches(const key_pattern *pattern, const char *folded) {
    const char *text = pattern->folded.text;
    if (strncmp(text, folded, pattern->literal_length) != 0) {
        return false;
    }
    match_state state;
    state.key = folded + pattern->literal_length;
    state.length = strlen(state.key);
    memset(state.reached, 0, (state.length + 1) * sizeof state.reached[0]);
    state.reached[0] = true;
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
