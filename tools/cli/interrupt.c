/* The write blocks the main thread, and a signal handler may not read a folder. So a thread of its
 * own waits for the signals, on a loop. */
#include "interrupt.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "os/file.h"
#include "os/new_file.h"
#include "text.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct interrupt_guard {
    byte_buffer folder; /* with its last separator */
    uv_loop_t loop;
    uv_thread_t thread;
    uv_async_t end;
    uv_signal_t signals[COUNT_OF(stop_signals)];
};

/* Where the output is a link, the temporary file lies beside the file behind it. */
static byte_buffer folder_of(const char *output) {
    byte_buffer folder = new_text();
    byte_buffer real = new_text();
    htch__real_path_append(&real, output);
    const size_t length = htch__folder_length(chars_of(&real));
    htch__buffer_append(&folder, length > 0 ? chars_of(&real) : "./", length > 0 ? length : 2);
    htch__buffer_free(&real);
    return folder;
}

static bool remove_if_temporary(const char *name, path_kind kind, void *folder) {
    (void)kind;
    byte_buffer text = new_text();
    htch__buffer_format(&text, TEMPORARY_FILE_PREFIX, (int)uv_os_getpid());
    if (strncmp(name, chars_of(&text), text.size) == 0) {
        text.size = 0;
        htch__buffer_format(&text, "%s%s", chars_of(folder), name);
        (void)htch__file_delete(chars_of(&text));
    }
    htch__buffer_free(&text);
    return true;
}

/* Dying of the signal, and not by an exit, tells a shell to stop its script too. */
static void on_signal(uv_signal_t *watcher, int number) {
    interrupt_guard *guard = watcher->loop->data;
    (void)htch__folder_read(chars_of(&guard->folder), remove_if_temporary, &guard->folder);
    (void)uv_signal_stop(watcher);
    (void)raise(number);
    _Exit(EXIT_FAILURE);
}

static void close_handle(uv_handle_t *handle, void *user) {
    (void)user;
    uv_close(handle, NULL);
}

static void on_end(uv_async_t *end) {
    uv_walk(end->loop, close_handle, NULL);
}

static void run_loop(void *loop) {
    (void)uv_run(loop, UV_RUN_DEFAULT);
}

/* A signal that the tool was started to ignore, as under nohup, stays ignored. */
static void watch_signal(uv_loop_t *loop, uv_signal_t *watcher, int number) {
    if (signal(number, SIG_IGN) == SIG_IGN) {
        return;
    }
    /* On Windows the C library would otherwise swallow Ctrl+C before libuv saw it. */
    (void)signal(number, SIG_DFL);
    if (uv_signal_init(loop, watcher) == 0) {
        (void)uv_signal_start(watcher, on_signal, number);
    }
}

static void free_guard(interrupt_guard *guard) {
    (void)uv_loop_close(&guard->loop);
    htch__buffer_free(&guard->folder);
    free(guard);
}

interrupt_guard *htch__interrupt_guard_begin(const char *output) {
    interrupt_guard *guard = htch__array_new(1, sizeof *guard);
    if (uv_loop_init(&guard->loop) != 0) {
        free(guard);
        return NULL;
    }
    guard->loop.data = guard;
    guard->folder = folder_of(output);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        watch_signal(&guard->loop, &guard->signals[i], stop_signals[i]);
    }
    if (uv_async_init(&guard->loop, &guard->end, on_end) != 0 ||
        uv_thread_create(&guard->thread, run_loop, &guard->loop) != 0) {
        uv_walk(&guard->loop, close_handle, NULL);
        run_loop(&guard->loop);
        free_guard(guard);
        return NULL;
    }
    return guard;
}

void htch__interrupt_guard_end(interrupt_guard *guard) {
    if (guard != NULL) {
        (void)uv_async_send(&guard->end);
        (void)uv_thread_join(&guard->thread);
        free_guard(guard);
    }
}
