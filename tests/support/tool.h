/* Runs the command-line tool as a user would, in the scratch folder. */
#ifndef HTCH_SUPPORT_TOOL_H
#define HTCH_SUPPORT_TOOL_H

#include <jansson.h>
#include <uv.h>

#include "support/check_main.h"
#include "support/scratch.h"

/* It is good until the next run. */
typedef struct tool_result {
    int status;
    char *out, *err;
    size_t peak_bytes; /* resident */
} tool_result;

typedef struct tool_setting {
    const char *program;  /* another one, found on the PATH */
    const char *out_path; /* where stdout goes; `out` is then empty */
    const char *err_path;
    size_t largest_file; /* a write past this size fails, as on a full disk */
} tool_setting;

/* A program that runs beside the test. The paths are of what it has written so far. */
typedef struct tool_process {
    uv_pid_t id;
    const char *out_path, *err_path;
} tool_process;

tool_process start_with(tool_setting setting, const char *const *arguments);
/* Waits for it to end. */
const tool_result *finish_process(tool_process process);

const tool_result *run_with(tool_setting setting, const char *const *arguments);
#define RUN_WITH(setting, ...) run_with((setting), (const char *const[]){__VA_ARGS__, NULL})
#define RUN_TOOL(...) RUN_WITH((tool_setting){0}, __VA_ARGS__)

/* Runs the tool, checks its exit status and returns the result. */
#define EXPECT_EXIT(status, ...) check_exit(RUN_TOOL(__VA_ARGS__), (status), __FILE__, __LINE__)
const tool_result *check_exit(const tool_result *result, int status, const char *file, int line);

/* Has another reader test a zip. */
void assert_unzip_accepts(const char *path);

/* Each line of stdout, which must be a JSON object, in an array that is good until the next run. */
const json_t *output_lines(const tool_result *result);
/* One member of each line, joined by spaces; "-" where it is absent. Good until the next call. */
const char *output_column(const tool_result *result, const char *name);

/* Writes a scratch file, where single quotes stand for double ones. `format` is printf's. */
void write_json(const char *name, const char *format, ...);
/* Copies one of the sample textures to a scratch file. It is 16 by 16. */
void write_texture(const char *name);

#endif
