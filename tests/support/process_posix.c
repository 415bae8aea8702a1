#include "support/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127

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

uv_pid_t process_start(tool_setting setting, const char *folder, char **argv) {
    const pid_t child = fork();
    if (child == 0) {
        become_program(setting, folder, argv);
    }
    ck_assert_int_gt(child, 0);
    return child;
}

tool_result process_wait(uv_pid_t id) {
    int status = 0;
    struct rusage usage;
    ck_assert(wait4(id, &status, 0, &usage) == id);
    return (tool_result){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
        .peak_bytes = (size_t)usage.ru_maxrss * 1024,
    };
}
