#include <hatchery/pack.h>

#include "findings.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

/* Adds the file behind `key` in its own spelling, so that each is counted once. */
static void add_file(session *tool, const char *key, string_set *files) {
    htch_file_info file;
    if (session_check(tool, key, htch_file_get_info(tool->assets, key, &file))) {
        string_set_add(files, file.key, NULL);
    }
}

static void add_reached_files(session *tool, const string_set *keys, string_set *files) {
    graph all = {.tool = tool, .skips_leaves = true};
    graph_want_all(&all, keys);
    graph_load(&all);
    if (report_findings(&all).errors > 0) {
        print_error("nothing was packed: mend these, or leave references out with --no-follow");
    } else {
        for (size_t i = all.root_count; i < all.keys.count; i++) {
            add_file(tool, all.nodes[i].key, files);
        }
    }
    graph_free(&all);
}

static void print_summary(session *tool, const char *path) {
    uv_fs_t stat;
    const uint64_t size = uv_fs_stat(NULL, &stat, path, NULL) == 0 ? stat.statbuf.st_size : 0;
    uv_fs_req_cleanup(&stat);
    if (!tool->json) {
        print_line("wrote %s (%s)", path, format_size(size).chars);
        return;
    }
    byte_buffer line = new_text();
    json_string(&line, "output", path);
    json_string(&line, "status", htch_status_name(HTCH_OK));
    json_integer(&line, "bytes", size);
    json_print(&line);
}

static void write_archive(session *tool, const string_set *files) {
    const request *asked = tool->request;
    const htch_pack_desc desc = {
        .keys = (const char *const *)files->items,
        .key_count = files->count,
        .cook = asked->has[OPTION_COOK],
    };
    const htch_status status = htch_pack(tool->assets, asked->output, &desc);
    if (status == HTCH_OK) {
        print_summary(tool, asked->output);
    } else {
        session_fail(tool, "output", asked->output, status, htch_last_error());
    }
}

static void run_pack(session *tool) {
    string_set keys = {0};
    string_set files = {0};
    select_keys(tool, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        add_file(tool, keys.items[i], &files);
    }
    if (tool->failures == 0 && files.count == 0) {
        session_fail(tool, "output", tool->request->output, HTCH_NOT_FOUND,
                     "the mounts hold no file to pack");
    }
    if (tool->failures == 0 && !tool->request->has[OPTION_NO_FOLLOW]) {
        add_reached_files(tool, &keys, &files);
    }
    if (tool->failures == 0) {
        write_archive(tool, &files);
    }
    string_set_free(&files);
    string_set_free(&keys);
}

const command pack_command = {
    .name = "pack",
    .operands = "[KEY|PATTERN]... -o FILE",
    .summary = "write keys and all that they reach into a zip",
    .details = "Writes the keys (default: everything) and all that they reach into a standard\n"
               "zip, the same bytes on every run. A failure leaves the old file whole.",
    .example = "hatchery pack -m assets 'levels/*.prefab' --cook -o game.zip",
    .most_operands = SIZE_MAX,
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_COOK) | OPTION_BIT(OPTION_NO_FOLLOW),
    .configure = skip_pixels,
    .run = run_pack,
};
