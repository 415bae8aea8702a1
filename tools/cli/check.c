#include "findings.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

static void print_summary(const session *tool, size_t checked, finding_counts found) {
    if (!tool->json) {
        htch__print_line("%zu key%s checked: %zu error%s, %zu warning%s", checked,
                         htch__plural(checked), found.errors, htch__plural(found.errors),
                         found.warnings, htch__plural(found.warnings));
        return;
    }
    byte_buffer line = new_text();
    htch__json_integer(&line, "checked", checked);
    htch__json_integer(&line, "errors", found.errors);
    htch__json_integer(&line, "warnings", found.warnings);
    htch__json_print(&line);
}

static void run_check(session *tool) {
    string_set keys = {0};
    htch__select_keys(tool, &keys);
    const size_t unmatched = tool->failures;
    graph all = {.tool = tool};
    htch__graph_want_all(&all, &keys);
    htch__graph_load(&all);
    finding_counts found = htch__report_findings(&all);
    found.errors += unmatched;
    print_summary(tool, keys.count, found);
    htch__graph_free(&all);
    htch__string_set_free(&keys);
}

const command htch__check_command = {
    .name = "check",
    .operands = "[KEY|PATTERN]...",
    .summary = "find every broken reference, bad value and bad file",
    .details = "Loads the keys (default: everything) and follows their links. Reports each broken\n"
               "reference, cycle, bad value and bad file as file:line:column: message, and warns\n"
               "of a reference whose letter case differs from its file, an EXIF orientation, and\n"
               "an image that does not suit its sprite sheet.",
    .example = "check -m game.zip -m mod.zip",
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_IGNORE_UNKNOWN),
    .run = run_check,
};
