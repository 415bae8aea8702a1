/* Runs the dungeon's tool in the scratch folder. */
#ifndef HTCH_GAME_TOOL_RUN_H
#define HTCH_GAME_TOOL_RUN_H

#include "support/tool.h"

/* The first argument is the kind of setup, as in main.c: "whole" is the plain one. */
#define RUN_DUNGEON(...) RUN_WITH((tool_setting){.program = DUNGEON_TOOL}, __VA_ARGS__)
#define DUNGEON_EXIT(status, ...) check_exit(RUN_DUNGEON(__VA_ARGS__), (status), __FILE__, __LINE__)

#endif
