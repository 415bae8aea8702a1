#include "support/tool.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/text.h"

#define MOST_ARGUMENTS 32
#define EXIT_NOT_STARTED 127

static tool_result latest;
static json_t *latest_lines;

static bool redirect(int descriptor, const char *path) {
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY, 0666);
    return file >= 0 && dup2(file, descriptor) >= 0 && close(file) == 0;
}

/* A sanitizer's own status is 1, which would pass for a failed asset. */
static bool set_sanitizer_status(const char *variable) {
    const char *options = getenv(variable);
    char longer[4096];
    (void)snprintf(longer, sizeof longer, "%s:exitcode=99", options != NULL ? options : "");
    return setenv(variable, longer, 1) == 0;
}

static void become_program(tool_setting setting, const char *folder, char *const *argv) {
    const struct rlimit limit = {setting.largest_file, setting.largest_file};
    if (chdir(folder) == 0 && redirect(STDOUT_FILENO, setting.out_path) &&
        redirect(STDERR_FILENO, setting.err_path) && set_sanitizer_status("ASAN_OPTIONS") &&
        set_sanitizer_status("LSAN_OPTIONS") && set_sanitizer_status("UBSAN_OPTIONS") &&
        (setting.largest_file == 0 || setrlimit(RLIMIT_FSIZE, &limit) == 0)) {
        execvp(argv[0], argv);
    }
    _exit(EXIT_NOT_STARTED);
}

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
    const char *folder = scratch_path("");

    const pid_t child = fork();
    if (child == 0) {
        become_program(setting, folder, argv);
    }
    ck_assert_int_gt(child, 0);
    return (tool_process){child, out_path, err_path};
}

const tool_result *finish_process(tool_process process) {
    int status = 0;
    struct rusage usage;
    ck_assert(wait4(process.id, &status, 0, &usage) == process.id);

    free(latest.out);
    free(latest.err);
    json_decref(latest_lines);
    latest_lines = NULL;
    latest = (tool_result){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
        .out = read_whole_file(process.out_path, NULL),
        .err = read_whole_file(process.err_path, NULL),
        .peak_bytes = (size_t)usage.ru_maxrss * 1024,
    };
    return &latest;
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
    static char *column;
    size_t size = 0;
    free(column);
    FILE *stream = open_memstream(&column, &size);
    ck_assert_ptr_nonnull(stream);
    const json_t *lines = output_lines(result);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *member = json_object_get(json_array_get(lines, i), name);
        (void)fputs(i > 0 ? " " : "", stream);
        if (member == NULL || json_is_string(member)) {
            (void)fputs(member != NULL ? json_string_value(member) : "-", stream);
        } else if (json_is_number(member)) {
            (void)fprintf(stream, "%.12g", json_number_value(member));
        } else {
            json_dumpf(member, stream, JSON_ENCODE_ANY | JSON_COMPACT);
        }
    }
    ck_assert_int_eq(fclose(stream), 0);
    return column;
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
