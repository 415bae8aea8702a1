#include "command.h"
#include "json.h"
#include "keys.h"

static void print_document(const char *json, size_t size, void *user) {
    const session *tool = user;
    htch__json_print_document(json, size, tool->json);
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
