#include "support/tool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "os/allocator.h"
#include "support/process.h"
#include "support/text.h"

#define MOST_ARGUMENTS 32

static tool_result latest;
static json_t *latest_lines;

static const char *new_output_file(void) {
    static unsigned count;
    char name[32];
    (void)snprintf(name, sizeof name, "output-%u", count++);
    return scratch_write_text(name, "");
}

tool_process start_with(tool_setting setting, const char *const *arguments) {
    char *argv[MOST_ARGUMENTS + 2] = {setting.program != NULL ? (char *)setting.program
                                                              : HATCHERY_TOOL};
    for (size_t i = 0; arguments[i] != NULL; i++) {
        ck_assert_uint_lt(i, MOST_ARGUMENTS);
        argv[i + 1] = (char *)arguments[i];
    }
    const char *out_path = new_output_file();
    const char *err_path = new_output_file();
    setting.out_path = setting.out_path != NULL ? setting.out_path : out_path;
    setting.err_path = setting.err_path != NULL ? setting.err_path : err_path;
    return (tool_process){process_start(setting, scratch_path(""), argv), out_path, err_path};
}

const tool_result *finish_process(tool_process process) {
    free(latest.out);
    free(latest.err);
    json_decref(latest_lines);
    latest_lines = NULL;
    latest = process_wait(process.id);
    latest.out = read_whole_file(process.out_path, NULL);
    latest.err = read_whole_file(process.err_path, NULL);
    return &latest;
}

void assert_unzip_accepts(const char *path) {
#if defined(_WIN32)
    (void)path;
    skip_for_lack_of("unzip");
#else
    /* In the C locale it escapes a name in only one of its two headers, and then compares them. */
    const tool_setting env = {.program = "env"};
    ck_assert_int_eq(RUN_WITH(env, "LC_ALL=C.UTF-8", "unzip", "-tq", path)->status, 0);
#endif
}

const tool_result *run_with(tool_setting setting, const char *const *arguments) {
    return finish_process(start_with(setting, arguments));
}

const tool_result *check_exit(const tool_result *result, int status, const char *file, int line) {
    ck_assert_msg(result->status == status, "%s:%d: exit %d, not %d\n%.1000s\n%.2000s", file, line,
                  result->status, status, result->out, result->err);
    return result;
}

const json_t *output_lines(const tool_result *result) {
    if (latest_lines != NULL) {
        return latest_lines;
    }
    latest_lines = json_array();
    for (const char *line = result->out; *line != '\0';) {
        const size_t length = strcspn(line, "\n");
        json_t *object = json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL);
        ck_assert_msg(json_is_object(object) && line[length] == '\n', "not JSON: %.1000s", line);
        json_array_append_new(latest_lines, object);
        line += length + 1;
    }
    return latest_lines;
}

const char *output_column(const tool_result *result, const char *name) {
    static byte_buffer column;
    column.allocator = htch__default_allocator();
    column.size = 0;
    htch__buffer_format(&column, "%s", "");
    const json_t *lines = output_lines(result);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *member = json_object_get(json_array_get(lines, i), name);
        htch__buffer_text(&column, i > 0 ? " " : "");
        if (member == NULL || json_is_string(member)) {
            htch__buffer_text(&column, member != NULL ? json_string_value(member) : "-");
        } else if (json_is_number(member)) {
            htch__buffer_format(&column, "%.12g", json_number_value(member));
        } else {
            char *json = json_dumps(member, JSON_ENCODE_ANY | JSON_COMPACT);
            htch__buffer_text(&column, json);
            free(json);
        }
    }
    ck_assert(!column.failed);
    return (const char *)column.bytes;
}

void write_json(const char *name, const char *format, ...) {
    char json[4096];
    va_list arguments;
    va_start(arguments, format);
    ck_assert_int_lt(vsnprintf(json, sizeof json, format, arguments), sizeof json);
    va_end(arguments);
    make_quotes_double(json);
    scratch_write_text(name, json);
}

void write_texture(const char *name) {
    size_t size = 0;
    void *bytes = read_whole_file(HATCHERY_SOURCE_DIR "/assets/game/textures/smoke.png", &size);
    scratch_write(name, bytes, size);
    free(bytes);
}
