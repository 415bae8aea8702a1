#include <hatchery/pack.h>
#include <string.h>

#include "codec/json/json.h"
#include "interrupt.h"
#include "json.h"
#include "keys.h"
#include "os/file.h"
#include "pack_plan.h"
#include "terminal.h"

/* --- The output must not take the place of anything that the pack still needs --- */

static bool is_at(const file_facts *file, const char *path) {
    file_facts found;
    return htch__file_examine(path, &found) == 0 && found.id == file->id;
}

static bool is_loose_file_of(const session *tool, const file_facts *output, const char *key) {
    htch_file_info file;
    if (htch_file_get_info(tool->assets, key, &file) != HTCH_OK || file.mount == NULL ||
        file.size != output->size) {
        return false;
    }
    byte_buffer path = new_text();
    htch__buffer_format(&path, "%s/%s", file.mount, file.key);
    const bool is_same = is_at(output, chars_of(&path));
    htch__buffer_free(&path);
    return is_same;
}

static void refuse_output(session *tool, const char *why, const char *key) {
    byte_buffer error = new_text();
    htch__buffer_format(&error, "%s: the output %s \"%s\"; choose another with -o",
                        tool->request->output, why, key);
    htch__session_fail(tool, "output", tool->request->output, HTCH_INVALID, chars_of(&error));
    htch__buffer_free(&error);
}

/* htch_pack refuses other inputs itself, but it takes any "*.zip" for an earlier pack. */
static void check_needed_files(session *tool, const pack_plan *plan, const file_facts *output) {
    for (size_t i = 0; i < plan->needed.count && tool->failures == 0; i++) {
        if (is_loose_file_of(tool, output, plan->needed.items[i])) {
            refuse_output(tool, "would destroy the input", plan->needed.items[i]);
        }
    }
}

/* A mounted archive may be packed onto itself, as long as no file of it is lost unasked. The setup
 * may have mounted it, so each file is asked for its mount. */
static void check_mounted_archive(session *tool, const pack_plan *plan, const file_facts *output) {
    string_set keys = {0};
    string_set mounts_seen = {0};
    htch__select_all_keys(tool, &keys);
    for (size_t i = 0; i < keys.count && tool->failures == 0; i++) {
        const char *key = keys.items[i];
        const bool is_accounted_for = htch__string_set_has(&plan->files, key) ||
                                      htch__string_set_has(&plan->excluded, key) ||
                                      htch__string_set_has(&plan->leftovers, key);
        htch_file_info file;
        if (!is_accounted_for && htch_file_get_info(tool->assets, key, &file) == HTCH_OK &&
            file.mount != NULL && htch__string_set_add(&mounts_seen, file.mount, NULL) &&
            is_at(output, file.mount)) {
            refuse_output(tool, "is also an input, and would lose its", key);
        }
    }
    htch__string_set_free(&mounts_seen);
    htch__string_set_free(&keys);
}

static bool may_be_mounted(const request *asked, const file_facts *output) {
    bool may_be = asked->setup.run != NULL;
    for (size_t i = 0; i < asked->mount_count; i++) {
        may_be = may_be || is_at(output, asked->mounts[i]);
    }
    return may_be;
}

static void check_output(session *tool, const pack_plan *plan) {
    file_facts output;
    if (htch__file_examine(tool->request->output, &output) == 0) {
        check_needed_files(tool, plan, &output);
        if (may_be_mounted(tool->request, &output)) {
            check_mounted_archive(tool, plan, &output);
        }
    }
}

/* --- Writing --- */

static bool is_dropped_leftover(const pack_plan *plan, const char *file) {
    return !htch__string_set_has(&plan->files, file) &&
           !htch__string_set_has(&plan->excluded, file);
}

static void warn_of_leftovers(const pack_plan *plan) {
    for (size_t i = 0; i < plan->leftovers.count; i++) {
        if (is_dropped_leftover(plan, plan->leftovers.items[i])) {
            htch__print_warning("%s is left out, as an editor's leftover or a file of secrets",
                                plan->leftovers.items[i]);
        }
    }
}

static void add_leftovers(byte_buffer *line, const pack_plan *plan) {
    htch__json_name(line, "leftovers");
    htch__buffer_text(line, "[");
    const char *separator = "";
    for (size_t i = 0; i < plan->leftovers.count; i++) {
        const char *file = plan->leftovers.items[i];
        if (is_dropped_leftover(plan, file)) {
            htch__buffer_text(line, separator);
            htch__json_write_string(line, file, strlen(file));
            separator = ",";
        }
    }
    htch__buffer_text(line, "]");
}

static void print_summary(const session *tool, const pack_plan *plan) {
    const char *path = tool->request->output;
    file_facts output;
    const uint64_t size = htch__file_examine(path, &output) == 0 ? output.size : 0;
    if (!tool->json) {
        htch__print_line("wrote %s (%s)", path, htch__format_size(size).chars);
        return;
    }
    byte_buffer line = new_text();
    htch__json_string(&line, "output", path);
    htch__json_string(&line, "status", htch_status_name(HTCH_OK));
    htch__json_integer(&line, "bytes", size);
    add_leftovers(&line, plan);
    htch__json_print(&line);
}

static void write_archive(session *tool, const pack_plan *plan) {
    const request *asked = tool->request;
    const htch_pack_desc desc = {
        .keys = (const char *const *)plan->files.items,
        .key_count = plan->files.count,
        .cook = asked->has[OPTION_COOK],
    };
    interrupt_guard *guard = htch__interrupt_guard_begin(asked->output);
    const htch_status status = htch_pack(tool->assets, asked->output, &desc);
    htch__interrupt_guard_end(guard);
    if (status == HTCH_OK) {
        print_summary(tool, plan);
    } else {
        htch__session_fail(tool, "output", asked->output, status, htch_last_error());
    }
}

static void run_pack(session *tool) {
    pack_plan plan;
    htch__plan_pack(tool, &plan);
    if (tool->failures == 0) {
        warn_of_leftovers(&plan);
        check_output(tool, &plan);
    }
    if (tool->failures == 0 && plan.files.count == 0) {
        htch__session_fail(tool, "output", tool->request->output, HTCH_NOT_FOUND,
                           "the mounts hold no file to pack, apart from any that are left out");
    }
    if (tool->failures == 0) {
        write_archive(tool, &plan);
    }
    htch__pack_plan_free(&plan);
}

const command htch__pack_command = {
    .name = "pack",
    .operands = "[KEY|PATTERN]... -o FILE",
    .summary = "write keys and all that they reach into a zip",
    .details = "Writes the keys (default: everything) and all that they reach into a standard\n"
               "zip, the same bytes on every run. A failure leaves the old file whole. A pack of\n"
               "everything leaves out editors' leftovers and .env, and says which.",
    .example = "pack -m assets 'levels/*.prefab' --cook -o game.zip",
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_IGNORE_UNKNOWN) | OPTION_BIT(OPTION_OUTPUT) |
               OPTION_BIT(OPTION_COOK) | OPTION_BIT(OPTION_NO_FOLLOW) | OPTION_BIT(OPTION_EXCLUDE),
    .configure = htch__skip_pixels,
    .run = run_pack,
};
