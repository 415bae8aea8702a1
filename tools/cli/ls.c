#include <inttypes.h>

#include "json.h"
#include "keys.h"
#include "terminal.h"

#define WIDEST_COLUMN 60

/* In characters, once it is escaped. */
static size_t shown_length(const char *key) {
    byte_buffer shown = new_text();
    htch__text_add_escaped(&shown, key);
    size_t length = 0;
    for (size_t i = 0; i < shown.size; i++) {
        length += (shown.bytes[i] & 0xC0) != 0x80;
    }
    htch__buffer_free(&shown);
    return length;
}

static int column_width(const string_set *keys) {
    size_t width = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const size_t length = shown_length(keys->items[i]);
        width = length > width && length <= WIDEST_COLUMN ? length : width;
    }
    return (int)width;
}

static void print_file(const session *tool, const htch_file_info *file, int width) {
    if (!tool->json) {
        const int padding = width - (int)shown_length(file->key);
        htch__print_line("%s%*s  %10" PRIu64 "  %s", file->key, padding > 0 ? padding : 0, "",
                         file->size, file->mount != NULL ? file->mount : "(put)");
        return;
    }
    byte_buffer line = new_text();
    htch__json_string(&line, "key", file->key);
    htch__json_integer(&line, "size", file->size);
    htch__json_string(&line, "mount", file->mount);
    htch__json_print(&line);
}

static void run_ls(session *tool) {
    string_set keys = {0};
    htch__select_keys(tool, &keys);
    const int width = column_width(&keys);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        htch_file_info file;
        if (htch__session_check(tool, key, htch_file_get_info(tool->assets, key, &file))) {
            print_file(tool, &file, width);
        }
    }
    htch__string_set_free(&keys);
}

const command htch__ls_command = {
    .name = "ls",
    .operands = "[PATTERN]",
    .summary = "list keys, with their sizes and the mount that wins",
    .details = "Lists each key, its size in bytes and the mount that wins. In a pattern ? is one\n"
               "character, * stays inside one folder and ** crosses them.",
    .example = "ls -m game.zip -m mod.zip 'textures/**'",
    .most_operands = 1,
    .run = run_ls,
};
