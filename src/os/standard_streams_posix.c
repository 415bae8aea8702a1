#include "os/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include <uv.h>

#include "base/error.h"

htch_status htch__reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) != -1) {
            continue;
        }
        /* It is opened the wrong way round, so that using the stream still fails as it did. */
        const int opened = open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY));
        if (opened < 0) {
            return FAILURE(HTCH_IO_ERROR,
                           "a standard stream is closed, and /dev/null cannot take its place: %s",
                           uv_strerror(uv_translate_sys_error(errno)));
        }
        if (opened > STDERR_FILENO) {
            /* Another thread has filled the place meanwhile. */
            (void)close(opened);
        }
    }
    return HTCH_OK;
}
