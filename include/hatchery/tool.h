/** @file
 * The command-line tool as a library, so that a game can have one that knows its components and
 * asset types. Link `hatchery::tool` (pkg-config: `hatchery-tool`). The game itself needs neither
 * this header nor that library.
 */
#ifndef HATCHERY_TOOL_H
#define HATCHERY_TOOL_H

#include <hatchery/hatchery.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(HTCH_BUILDING_SHARED_TOOL)
#define HTCH_TOOL_API __declspec(dllexport)
#else
#define HTCH_TOOL_API HTCH_API
#endif

/** Runs the `hatchery` tool and returns its exit status: 0, 1 for a failure, or 2 for wrong usage.
 * `argv` is that of main(), on Windows too; an argument that the program made itself is UTF-8.
 *
 * `setup` may be NULL. It runs once before the command, at top level, and may do what a game does
 * at its start: register, describe, mount and put. The mounts of the command line are there
 * already, and override those that it makes. Return htch_fail() to end the tool with that reason.
 * The tool owns `assets` and `world`.
 *
 * `decode` and `free_data` run, but no hook does, so the tool needs no window or device.
 * Until it returns, the locale's LC_NUMERIC is "C". Call from: one thread at a time. */
HTCH_TOOL_API int htch_tool_main(int argc, char **argv,
                                 bool (*setup)(htch_assets *assets, htch_world *world, void *user),
                                 void *user);

#ifdef __cplusplus
}
#endif

#endif
