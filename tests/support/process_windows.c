#include "support/process.h"

#include <psapi.h>
#include <stdlib.h>

#include "os/file.h"

#define POLL_MILLISECONDS 5

typedef struct child_process {
    uv_process_t handle; /* Its `data` points at `has_exited`. */
    bool has_exited;
} child_process;

static uv_loop_t *loop_of_children(void) {
    static uv_loop_t loop;
    static bool is_ready;
    ck_assert(is_ready || uv_loop_init(&loop) == 0);
    is_ready = true;
    return &loop;
}

static uv_stdio_container_t stream_to(const char *path) {
    uv_fs_t request;
    const int file = uv_fs_open(NULL, &request, path, UV_FS_O_WRONLY | UV_FS_O_CREAT, 0666, NULL);
    uv_fs_req_cleanup(&request);
    ck_assert_msg(file >= 0, "cannot write %s", path);
    return (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = file};
}

static void note_exit(uv_process_t *child, int64_t status, int signal) {
    (void)status;
    (void)signal;
    *(bool *)child->data = true;
}

uv_pid_t process_start(tool_setting setting, const char *folder, char **argv) {
    ck_assert_msg(setting.largest_file == 0, "Windows has no limit on the size of files");
    uv_stdio_container_t streams[] = {
        {.flags = UV_IGNORE}, stream_to(setting.out_path), stream_to(setting.err_path)};
    /* libuv would look for a path with no drive on the drive of `folder`. */
    system_path program = htch__system_path(argv[0]);
    const uv_process_options_t options = {.exit_cb = note_exit,
                                          .file = program.text,
                                          .args = argv,
                                          .cwd = folder,
                                          .stdio = streams,
                                          .stdio_count = 3};
    child_process *child = calloc(1, sizeof *child);
    ck_assert_ptr_nonnull(child);
    child->handle.data = &child->has_exited;
    const int error = uv_spawn(loop_of_children(), &child->handle, &options);
    htch__system_path_free(&program);
    ck_assert_msg(error == 0, "cannot start %s: %s", argv[0], uv_strerror(error));
    (void)htch__file_close(&streams[1].data.fd);
    (void)htch__file_close(&streams[2].data.fd);
    return child->handle.pid;
}

static void free_child(uv_handle_t *child) {
    free(child);
}

typedef struct child_search {
    uv_pid_t id;
    child_process *found;
} child_search;

static void find_child(uv_handle_t *handle, void *user) {
    child_search *search = user;
    child_process *child = (child_process *)handle;
    if (child->handle.pid == search->id && !uv_is_closing(handle)) {
        search->found = child;
    }
}

/* Wine's thread pool can crash if the handle is closed just as it learns of the exit. */
static void close_after_exit(uv_pid_t id) {
    child_search search = {.id = id};
    uv_walk(loop_of_children(), find_child, &search);
    ck_assert_ptr_nonnull(search.found);
    while (!search.found->has_exited) {
        (void)uv_run(loop_of_children(), UV_RUN_ONCE);
    }
    uv_close((uv_handle_t *)&search.found->handle, free_child);
    (void)uv_run(loop_of_children(), UV_RUN_NOWAIT);
}

/* libuv's handle keeps the id from being used again. Wine tells a peak only while there is a
 * process, so it is asked all along. */
tool_result process_wait(uv_pid_t id) {
    HANDLE child = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION, FALSE, (DWORD)id);
    ck_assert_ptr_nonnull(child);
    tool_result result = {0};
    do {
        PROCESS_MEMORY_COUNTERS memory = {0};
        (void)GetProcessMemoryInfo(child, &memory, sizeof memory);
        if (memory.PeakWorkingSetSize > result.peak_bytes) {
            result.peak_bytes = memory.PeakWorkingSetSize;
        }
    } while (WaitForSingleObject(child, POLL_MILLISECONDS) == WAIT_TIMEOUT);
    DWORD status = 0;
    ck_assert(GetExitCodeProcess(child, &status) && CloseHandle(child));
    result.status = (int)status;
    close_after_exit(id);
    return result;
}
