/* [C5] A save has one entry for each live instance that is not in its place as a prefab's child. It
 * can be made from any callback, and changes nothing, which the next comparison would show. */
#include <string.h>

#include "calls.h"
#include "dice.h"

typedef struct save_counts {
    uint32_t entries, nodes, parents;
} save_counts;

static uint32_t occurrences(const char *text, const char *word) {
    uint32_t count = 0;
    for (const char *at = text; (at = strstr(at, word)) != NULL; at++) {
        count++;
    }
    return count;
}

static void count_save(const char *text, size_t size, void *user) {
    EXPECT(strlen(text) == size, "[C5] a save's size is not that of its text");
    *(save_counts *)user =
        (save_counts){occurrences(text, "\"prefab\":"), occurrences(text, "\"node\":"),
                      occurrences(text, "\"parent\":")};
}

static bool is_saved(const life *subject, uint32_t group) {
    return subject && life_is_live(subject) && (group == 0 || subject->group == group);
}

static save_counts expected_counts(uint32_t group) {
    save_counts counts = {0};
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *subject = model.lives[i];
        const bool is_in_place =
            subject->node != 0 && subject->in_tree && is_saved(subject->parent, 0);
        if (is_saved(subject, group) && !is_in_place) {
            counts.entries++;
            counts.nodes += subject->node != 0;
            counts.parents += is_saved(subject->parent, group);
        }
    }
    return counts;
}

void call_save(void) {
    const htch_save_desc desc = {.group = one_in(2) ? 0 : below(4)};
    CALL("save group %u", desc.group);
    observe();
    save_counts saved = {0};
    EXPECT_STATUS(htch_scene_save(model.world, &desc, count_save, &saved), BIT(HTCH_OK));
    const save_counts expected = expected_counts(desc.group);
    EXPECT(memcmp(&saved, &expected, sizeof saved) == 0,
           "[C5] a save has %u entries, %u nodes and %u parents, not %u, %u and %u", saved.entries,
           saved.nodes, saved.parents, expected.entries, expected.nodes, expected.parents);
}
