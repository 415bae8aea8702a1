/* What a command is, and what it is given. Each has a file of its own. */
#ifndef HTCH_CLI_COMMAND_H
#define HTCH_CLI_COMMAND_H

#include <hatchery/hatchery.h>
#include <hatchery/inspect.h>
#include <uv.h>

typedef enum option {
    OPTION_MOUNT,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_CHECKSUM,
    OPTION_COUNT,
    OPTION_TTL,
    OPTION_AUTO_DESPAWN,
    OPTION_REVERSE,
    OPTION_DOT,
    OPTION_OUTPUT,
    OPTION_COOK,
    OPTION_NO_FOLLOW,
    OPTION_EXCLUDE,
    OPTION_TRACE,
    OPTION_IGNORE_UNKNOWN,
    OPTION_END,
} option;

#define OPTION_BIT(option) (1U << (option))

#define EXIT_USAGE 2

/* What a game gave to htch_tool_main. */
typedef struct game_setup {
    bool (*run)(htch_assets *assets, htch_world *world, void *user); /* NULL in the stock tool */
    void *user;
} game_setup;

/* The command line. */
typedef struct request {
    game_setup setup;
    const struct command *command;
    const char **mounts, **operands, **excludes;
    size_t mount_count, operand_count, exclude_count;
    bool has[OPTION_END];
    uint32_t count;
    double ttl, auto_despawn; /* as in htch_spawn_desc */
    const char *output, *trace;
} request;

/* An asset manager with the request's mounts, and a world, both as the game has set them up. */
typedef struct session {
    const request *request;
    bool json;
    bool is_log_muted;
    size_t failures; /* any make the exit status 1 */
    htch_assets *assets;
    htch_world *world;
    uv_loop_t loop;
    int workers;
    double simulated_time;
} session;

typedef struct command {
    const char *name, *operands, *summary, *details;
    const char *example; /* without the program's name */
    size_t fewest_operands, most_operands;
    unsigned options;    /* OPTION_BITs, beside those that every command takes */
    bool uses_no_assets; /* It takes no mounts, and gets no manager or world. */
    bool needs_no_mount; /* It takes them all the same, for a setup that reads files. */
    /* Optional. `desc->user` is the session. */
    void (*configure)(htch_assets_desc *desc);
    void (*run)(session *tool);
} command;

extern const command htch__ls_command, htch__load_command, htch__show_command, htch__spawn_command,
    htch__check_command, htch__deps_command, htch__pack_command, htch__unused_command,
    htch__schema_command, htch__report_command;

/* A `configure` for commands that look at no texture. */
void htch__skip_pixels(htch_assets_desc *desc);

/* Runs the request's command and returns the exit status. */
int htch__session_run(const request *asked);

/* Reports that the "key", "mount", "output", "trace" or "setup" called `name` failed: on stderr,
 * and as JSON. */
void htch__session_fail(session *tool, const char *what, const char *name, htch_status status,
                        const char *error);
/* The same for a call about `key`, if it failed. Returns whether it succeeded. */
bool htch__session_check(session *tool, const char *key, htch_status status);

#endif
