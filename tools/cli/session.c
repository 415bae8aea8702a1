#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "command.h"
#include "json.h"
#include "os/file.h"
#include "terminal.h"

/* Up to this much that nobody holds stays cached, so that a shared texture is decoded once. */
#define CACHE_BYTES ((size_t)128 << 20)

void htch__session_fail(session *tool, const char *what, const char *name, htch_status status,
                        const char *error) {
    tool->failures++;
    htch__print_error("%s", error);
    if (tool->json) {
        byte_buffer line = new_text();
        htch__json_string(&line, what, name);
        htch__json_string(&line, "status", htch_status_name(status));
        htch__json_string(&line, "error", error);
        htch__json_print(&line);
    }
}

bool htch__session_check(session *tool, const char *key, htch_status status) {
    if (status != HTCH_OK) {
        htch__session_fail(tool, "key", key, status, htch_last_error());
    }
    return status == HTCH_OK;
}

void htch__skip_pixels(htch_assets_desc *desc) {
    desc->pixels = HTCH_PIXELS_SKIP;
}

static int core_count(void) {
#if UV_VERSION_HEX >= 0x012C00
    return (int)uv_available_parallelism();
#else
    return 0; /* the library's default */
#endif
}

/* The budget only bounds the tool's cache, so a file that passes it is no news to the user. */
static bool is_about_own_budget(const char *message) {
    static const char start[] = "what is in use passes the memory_budget";
    return strncmp(message, start, sizeof start - 1) == 0;
}

static void log_message(htch_log_level level, const char *message, void *user) {
    const session *tool = user;
    if (level != HTCH_LOG_INFO && !tool->is_log_muted && !is_about_own_budget(message)) {
        htch__print_diagnostic(htch__program_name(),
                               level == HTCH_LOG_ERROR ? LEVEL_ERROR : LEVEL_WARNING, message);
    }
}

static bool mount_all(session *tool) {
    for (size_t i = 0; i < tool->request->mount_count; i++) {
        const char *path = tool->request->mounts[i];
        const htch_status status = htch_mount(tool->assets, path, NULL);
        if (status != HTCH_OK) {
            htch__session_fail(tool, "mount", path, status, htch_last_error());
        }
    }
    return tool->failures == 0;
}

/* A setup may read files, so it runs with the command line's mounts in place. Those are mounted
 * again afterwards, to override its own, and only then are faults reported: an archive may need
 * an archiver that the setup registers. The first ones stay, since an unmount would remove the
 * setup's mount of the same path instead. */
static bool run_setup(session *tool) {
    const request *asked = tool->request;
    tool->is_log_muted = true;
    for (size_t i = 0; i < asked->mount_count; i++) {
        (void)htch_mount(tool->assets, asked->mounts[i], NULL);
    }
    tool->is_log_muted = false;
    (void)htch_fail("");
    if (!asked->setup.run(tool->assets, tool->world, asked->setup.user)) {
        const char *why = htch_last_error();
        byte_buffer error = new_text();
        htch__buffer_format(&error, "setup failed: %s",
                            why[0] != '\0' ? why : "it returned false (htch_fail gives a reason)");
        htch__session_fail(tool, "setup", htch__program_name(), HTCH_HOOK_FAILED, chars_of(&error));
        htch__buffer_free(&error);
    }
    /* These are hooks too, and the tool is the one that keeps the time. */
    (void)htch_assets_on_read(tool->assets, NULL, NULL);
    (void)htch_assets_set_wake(tool->assets, NULL, NULL);
    (void)htch_world_on_updated(tool->world, NULL, NULL);
    (void)htch_world_set_time_scale(tool->world, 1);
    return tool->failures == 0;
}

static bool note_file(const char *key, void *has_files) {
    (void)key;
    *(bool *)has_files = true;
    return false;
}

/* With no -m, the files are those that the setup has mounted or put. */
static bool has_something_to_read(const session *tool) {
    bool has_files = tool->request->mount_count > 0 || tool->request->command->needs_no_mount;
    if (!has_files) {
        (void)htch_list(tool->assets, NULL, note_file, &has_files);
    }
    return has_files;
}

static htch_status start_trace(const session *tool) {
    const request *asked = tool->request;
    for (size_t i = 0; i < asked->mount_count; i++) {
        if (htch__is_same_file(asked->trace, asked->mounts[i])) {
            return FAILURE(HTCH_INVALID, "%s: the trace would destroy a mount", asked->trace);
        }
    }
    return htch_trace_start(tool->assets, asked->trace);
}

static void run_traced(session *tool) {
    htch_status status = start_trace(tool);
    if (status == HTCH_OK) {
        tool->request->command->run(tool);
        status = htch_trace_stop(tool->assets);
    }
    if (status != HTCH_OK) {
        htch__session_fail(tool, "trace", tool->request->trace, status, htch_last_error());
    }
}

static int exit_status(const session *tool) {
    return tool->failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_command(session *tool) {
    const request *asked = tool->request;
    const bool is_set_up = asked->setup.run == NULL || run_setup(tool);
    if (!mount_all(tool) || !is_set_up) {
        return EXIT_FAILURE;
    }
    if (!has_something_to_read(tool)) {
        htch__print_error("%s needs a folder or an archive to read: -m MOUNT",
                          asked->command->name);
        return EXIT_USAGE;
    }
    if (asked->trace != NULL) {
        run_traced(tool);
    } else {
        asked->command->run(tool);
    }
    return exit_status(tool);
}

int htch__session_run(const request *asked) {
    session tool = {.request = asked, .json = asked->has[OPTION_JSON], .workers = core_count()};
    if (asked->command->uses_no_assets) {
        asked->command->run(&tool);
        return exit_status(&tool);
    }
    const int loop_error = uv_loop_init(&tool.loop);
    if (loop_error != 0) {
        htch__print_error("cannot start an event loop: %s", uv_strerror(loop_error));
        return EXIT_FAILURE;
    }
    htch_assets_desc desc = {
        .loop = &tool.loop,
        .workers = tool.workers,
        .update_budget = HTCH_FOREVER,
        .memory_budget = CACHE_BYTES,
        .log = log_message,
        .user = &tool,
    };
    if (asked->command->configure != NULL) {
        asked->command->configure(&desc);
    }
    const htch_world_desc world_desc = {.ignore_unknown_components =
                                            asked->has[OPTION_IGNORE_UNKNOWN]};
    int status = EXIT_FAILURE;
    if (htch_assets_create(&desc, &tool.assets) == HTCH_OK &&
        htch_world_create(tool.assets, &world_desc, &tool.world) == HTCH_OK &&
        htch_world_enter_tool_mode(tool.world) == HTCH_OK) {
        status = run_command(&tool);
    } else {
        htch__print_error("%s", htch_last_error());
    }
    htch_world_destroy(tool.world);
    htch_assets_destroy(tool.assets);
    uv_run(&tool.loop, UV_RUN_DEFAULT);
    uv_loop_close(&tool.loop);
    return status;
}
