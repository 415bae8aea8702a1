#include <stdio.h>
#include <string.h>

#include "command.h"
#include "keys.h"

/* A string holds no raw line end, so each one and the indentation after it is only layout. */
static void print_on_one_line(const char *json) {
    while (*json != '\0') {
        const size_t length = strcspn(json, "\n");
        (void)fwrite(json, 1, length, stdout);
        json += length;
        json += strspn(json, "\n\t ");
    }
}

/* The library has escaped all that a terminal would obey. */
static void print_document(const char *json, size_t size, void *user) {
    const session *tool = user;
    if (tool->json) {
        print_on_one_line(json);
    } else {
        (void)fwrite(json, 1, size > 0 && json[size - 1] == '\n' ? size - 1 : size, stdout);
    }
    putchar('\n');
}

static void run_show(session *tool) {
    const char *key = tool->request->operands[0];
    htch_asset prefab;
    if (htch__key_may_be_scene(tool, key)) {
        htch__session_check(tool, key, htch_scene_json(tool->assets, key, print_document, tool));
    } else if (htch__session_check(tool, key, htch_load(tool->assets, key, &prefab))) {
        htch__session_check(tool, key,
                            htch_prefab_json(tool->assets, prefab, print_document, tool));
        htch_asset_release(tool->assets, prefab);
    }
}

const command htch__show_command = {
    .name = "show",
    .operands = "KEY",
    .summary = "print a scene, or a prefab after merging it with its bases",
    .details = "Prints a scene, or a prefab merged with its bases, as JSON with sorted keys.",
    .example = "show -m game.zip effects/fireball.prefab",
    .fewest_operands = 1,
    .most_operands = 1,
    .configure = htch__skip_pixels,
    .run = run_show,
};
