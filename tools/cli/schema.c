#include "command.h"
#include "json.h"
#include "terminal.h"

static void print_schema(const char *json, size_t size, void *user) {
    const session *tool = user;
    htch__json_print_document(json, size, tool->json);
}

static void run_schema(session *tool) {
    if (htch_world_schema(tool->world, print_schema, tool) != HTCH_OK) {
        htch__print_error("%s", htch_last_error());
        tool->failures++;
    }
}

const command htch__schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "print the JSON Schema of prefabs and scenes, for an editor",
    .details = "Prints a JSON Schema, draft 7, with which an editor completes and checks prefabs\n"
               "and scenes. A game's own tool adds its components and their fields.",
    .example = "schema > game.schema.json",
    .needs_no_mount = true,
    .options = OPTION_BIT(OPTION_IGNORE_UNKNOWN),
    .run = run_schema,
};
