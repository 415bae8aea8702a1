/* A server and its clients in one process. A pipe is a peer that keeps all that it is sent. */
#ifndef HTCH_SUPPORT_PIPE_H
#define HTCH_SUPPORT_PIPE_H

#include "base/buffer.h"
#include "support/net_node.h"

typedef struct net_pipe {
    byte_buffer stream;
    size_t delivered;
    bool is_stalled; /* `send` says "not now" */
    size_t drops;
    char why[256];
    void (*on_send)(struct net_pipe *pipe, const void *bytes, size_t size); /* before it copies */
    void (*on_drop)(struct net_pipe *pipe);
} net_pipe;

/* For a server whose peers are pipes. */
htch_server_desc pipe_server_desc(size_t max_backlog);
void pipe_free(net_pipe *pipe);

/* Gives the client what it has not had, one byte at a time. Returns the last status. */
htch_status pipe_deliver(net_pipe *pipe, htch_client *client);
/* How often the text is in the stream. */
size_t pipe_count(const net_pipe *pipe, const char *text);

#endif
