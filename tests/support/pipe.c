#include "support/pipe.h"

#include <stdio.h>
#include <string.h>

#include "os/allocator.h"

static bool send_down_pipe(void *peer, const void *bytes, size_t size, void *user) {
    (void)user;
    net_pipe *pipe = peer;
    must(size > 0 && size <= HTCH_SEND_MAX);
    if (pipe->on_send != NULL) {
        pipe->on_send(pipe, bytes, size);
    }
    if (!pipe->is_stalled) {
        pipe->stream.allocator = htch__default_allocator();
        htch__buffer_append(&pipe->stream, bytes, size);
    }
    return !pipe->is_stalled;
}

static void note_drop(void *peer, const char *why, void *user) {
    (void)user;
    net_pipe *pipe = peer;
    pipe->drops++;
    (void)snprintf(pipe->why, sizeof pipe->why, "%s", why);
    if (pipe->on_drop != NULL) {
        pipe->on_drop(pipe);
    }
}

htch_server_desc pipe_server_desc(size_t max_backlog) {
    return (htch_server_desc){
        .send = send_down_pipe, .on_drop = note_drop, .max_backlog = max_backlog};
}

void pipe_free(net_pipe *pipe) {
    htch__buffer_free(&pipe->stream);
    *pipe = (net_pipe){0};
}

htch_status pipe_deliver(net_pipe *pipe, htch_client *client) {
    htch_status status = htch_client_receive(client, NULL, 0);
    while (status == HTCH_OK && pipe->delivered < pipe->stream.size) {
        status = htch_client_receive(client, &pipe->stream.bytes[pipe->delivered++], 1);
    }
    return status;
}

size_t pipe_count(const net_pipe *pipe, const char *text) {
    const size_t length = strlen(text);
    size_t count = 0;
    for (size_t i = 0; i + length <= pipe->stream.size; i++) {
        count += memcmp(pipe->stream.bytes + i, text, length) == 0;
    }
    return count;
}
