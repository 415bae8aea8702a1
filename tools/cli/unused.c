#include <string.h>

#include "findings.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

/* Returns false if a fault may have hidden a reference. */
static bool find_reached_files(session *tool, string_set *files) {
    string_set roots = {0};
    htch__select_keys(tool, &roots);
    for (size_t i = 0; i < roots.count; i++) {
        htch_file_info file;
        htch__session_check(tool, roots.items[i],
                            htch_file_get_info(tool->assets, roots.items[i], &file));
    }
    graph all = {.tool = tool, .skips_leaves = true};
    if (tool->failures == 0) {
        htch__graph_want_all(&all, &roots);
        htch__graph_load(&all);
        (void)htch__report_findings(&all);
    }
    for (size_t i = 0; i < all.keys.count; i++) {
        const char *file = htch__file_of(tool, all.nodes[i].key);
        if (file != NULL) {
            htch__string_set_add(files, file, NULL);
        }
    }
    htch__graph_free(&all);
    htch__string_set_free(&roots);
    return tool->failures == 0;
}

static void print_file(const session *tool, const char *key) {
    htch_file_info file;
    /* A name such as "sheet.json#old" leads to another file, or to none. */
    const bool is_known =
        htch_file_get_info(tool->assets, key, &file) == HTCH_OK && strcmp(file.key, key) == 0;
    if (is_known && file.mount == NULL) {
        return; /* The setup has put it, so there is nothing to delete. */
    }
    if (!tool->json) {
        htch__print_line("%s", key);
        return;
    }
    byte_buffer line = new_text();
    htch__json_string(&line, "key", key);
    if (is_known) {
        htch__json_integer(&line, "size", file.size);
        htch__json_string(&line, "mount", file.mount);
    }
    htch__json_print(&line);
}

static void run_unused(session *tool) {
    string_set reached = {0};
    string_set files = {0};
    if (find_reached_files(tool, &reached)) {
        (void)htch__select_matches(tool, "**", &files);
    } else {
        /* People delete what is listed, and a misspelt reference would list the file that it means.
         */
        htch__print_error("nothing was listed, since a file in use might seem unused: mend these");
    }
    for (size_t i = 0; i < files.count; i++) {
        if (!htch__string_set_has(&reached, files.items[i])) {
            print_file(tool, files.items[i]);
        }
    }
    htch__string_set_free(&files);
    htch__string_set_free(&reached);
}

const command htch__unused_command = {
    .name = "unused",
    .operands = "KEY|PATTERN...",
    .summary = "list the files that the keys do not reach",
    .details =
        "Lists the files that a pack of these keys would leave out. Name all that the game's\n"
        "code asks for. After a fault, which may hide a reference, it lists nothing.",
    .example = "unused -m assets 'levels/*.scene' 'ui/**'",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_IGNORE_UNKNOWN),
    .configure = htch__skip_pixels,
    .run = run_unused,
};
