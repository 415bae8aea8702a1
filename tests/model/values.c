/* Sets and gets values as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

static uint32_t parts_if_live(const life *subject) {
    return subject && life_is_live(subject) ? life_parts(subject) : 0;
}

/* [V5] check_marks() sees that the labels last for the life, and that a failure wrote none. */
void call_set_json(void) {
    const target chosen = any_target();
    const uint32_t label = 1 + below(1000);
    const bool is_bad = one_in(6);
    char json[512] = "{\"components\": {";
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        if (parts_if_live(chosen.life) & BIT(kind)) {
            (void)snprintf(json + strlen(json), sizeof json - strlen(json),
                           "\"%s\": {\"label\": \"%u\"},", part_name(kind), label);
        }
    }
    (void)snprintf(json + strlen(json), sizeof json - strlen(json), "}, %s}",
                   is_bad ? "\"children\": {\"nobody\": {}}" : "");
    CALL("set_json %" PRIx64 " %s", chosen.handle.id, json);
    const uint32_t of_use = status_of_use(chosen.life);
    const htch_status status = htch_set_json(model.world, chosen.handle, json);
    EXPECT_STATUS(status,
                  or_shut_down(is_bad && of_use == BIT(HTCH_OK) ? BIT(HTCH_BAD_DATA) : of_use));
    if (status == HTCH_OK) {
        chosen.life->label = label;
    }
    if (parts_if_live(chosen.life)) {
        check_marks(chosen.life);
    }
}

static void keep_text(const char *text, size_t size, void *user) {
    EXPECT(size < 4096, "[V6] the JSON has %zu bytes", size);
    memcpy(user, text, size + 1);
}

/* [V6] */
void call_get_json(void) {
    const target chosen = any_target();
    CALL("get_json %" PRIx64, chosen.handle.id);
    char json[4096] = "";
    const htch_status status = htch_get_json(model.world, chosen.handle, keep_text, json);
    const bool is_readable = htch_get_transform(model.world, chosen.handle) != NULL;
    EXPECT_STATUS(status, is_readable ? BIT(HTCH_OK) : status_of_use(chosen.life));
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        if (parts_if_live(chosen.life) & BIT(kind)) {
            char label[16] = "null";
            if (chosen.life->label != 0) {
                (void)snprintf(label, sizeof label, "\"%u\"", chosen.life->label);
            }
            char expected[96];
            (void)snprintf(expected, sizeof expected, "\"%s\": {\"value\": %d, \"label\": %s}",
                           part_name(kind), -chosen.life->mark, label);
            EXPECT(strstr(json, expected), "[V6] %s lacks %s", json, expected);
        }
    }
    if (parts_if_live(chosen.life)) {
        EXPECT_STATUS(htch_set_json(model.world, chosen.handle, json), or_shut_down(BIT(HTCH_OK)));
        check_marks(chosen.life);
    }
}
