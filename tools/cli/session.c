#include <string.h>

#include "command.h"
#include "json.h"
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
    (void)user;
    if (level != HTCH_LOG_INFO && !is_about_own_budget(message)) {
        htch__print_diagnostic("hatchery", level == HTCH_LOG_ERROR ? LEVEL_ERROR : LEVEL_WARNING,
                               message);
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

bool htch__session_run(const request *asked) {
    session tool = {.request = asked, .json = asked->has[OPTION_JSON], .workers = core_count()};
    const int loop_error = uv_loop_init(&tool.loop);
    if (loop_error != 0) {
        htch__print_error("cannot start an event loop: %s", uv_strerror(loop_error));
        return false;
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
    if (htch_assets_create(&desc, &tool.assets) == HTCH_OK) {
        if (mount_all(&tool)) {
            asked->command->run(&tool);
        }
        htch_assets_destroy(tool.assets);
    } else {
        htch__print_error("%s", htch_last_error());
        tool.failures++;
    }
    uv_run(&tool.loop, UV_RUN_DEFAULT);
    uv_loop_close(&tool.loop);
    return tool.failures == 0;
}
