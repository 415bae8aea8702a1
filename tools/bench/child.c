#include "child.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "race.h"

#if defined(__APPLE__)
#define PEAK_UNIT 1.0
#else
#define PEAK_UNIT 1024.0
#endif

child child_start(const char *const *arguments) {
    int ends[2];
    require(pipe(ends) == 0, "making a pipe");
    /* After posix_spawn, Linux would give the child this process's highest peak ever. */
    const pid_t id = fork();
    require(id >= 0, "fork");
    if (id == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(ends[1]);
    const child running = {arguments[0], id, fdopen(ends[0], "rb")};
    require(running.output != NULL, "fdopen");
    return running;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

child_usage child_finish(child running) {
    while (fgetc(running.output) != EOF) {
    }
    (void)fclose(running.output);
    int status = 0;
    struct rusage usage = {0};
    require(wait4(running.id, &status, 0, &usage) == running.id && status == 0, running.program);
    return (child_usage){
        .processor_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
        .peak_bytes = (double)usage.ru_maxrss * PEAK_UNIT,
    };
}
