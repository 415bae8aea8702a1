/* The part of support/tool.h that differs between systems. */
#ifndef HTCH_SUPPORT_PROCESS_H
#define HTCH_SUPPORT_PROCESS_H

#include "support/tool.h"

/* Both of the setting's paths are given. */
uv_pid_t process_start(tool_setting setting, const char *folder, char **argv);
/* Gives the status and the peak of memory. */
tool_result process_wait(uv_pid_t id);

#endif
