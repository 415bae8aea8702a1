#include "net/outbox.h"

#include <stdio.h>
#include <string.h>

#include "assets/subscriber.h"
#include "base/memory.h"

static size_t find(const server_outbox *outbox, const void *peer) {
    size_t index = 0;
    while (index < outbox->count &&
           (outbox->peers[index].peer != peer || outbox->peers[index].state == PEER_REMOVED)) {
        index++;
    }
    return index;
}

bool htch__outbox_has_peer(const server_outbox *outbox, const void *peer) {
    return find(outbox, peer) < outbox->count;
}

bool htch__outbox_add(server_outbox *outbox, void *peer, byte_buffer *greeting) {
    peer_record *peers = htch__grow(outbox->shared.buffer.allocator, outbox->peers,
                                    &outbox->capacity, outbox->count + 1, sizeof *peers);
    if (peers == NULL) {
        htch__buffer_free(greeting);
        return false;
    }
    outbox->peers = peers;
    peers[outbox->count++] = (peer_record){
        .peer = peer, .greeting = *greeting, .position = htch__window_end(&outbox->shared)};
    return true;
}

/* Forgets removed peers, and the bytes that all the others have had. */
static void tidy(server_outbox *outbox) {
    uint64_t slowest = htch__window_end(&outbox->shared);
    size_t count = 0;
    for (size_t i = 0; i < outbox->count; i++) {
        peer_record *record = &outbox->peers[i];
        if (record->state == PEER_FOLLOWING && record->position < slowest) {
            slowest = record->position;
        }
        if (record->state == PEER_REMOVED) {
            htch__buffer_free(&record->greeting);
        } else {
            outbox->peers[count++] = *record;
        }
    }
    outbox->count = count;
    htch__window_forget(&outbox->shared, slowest);
}

bool htch__outbox_remove(server_outbox *outbox, const void *peer) {
    const size_t index = find(outbox, peer);
    if (index == outbox->count) {
        return false;
    }
    outbox->peers[index].state = PEER_REMOVED;
    if (!outbox->is_flushing) {
        tidy(outbox);
    }
    return true;
}

void htch__outbox_lose_all(server_outbox *outbox) {
    for (size_t i = 0; i < outbox->count; i++) {
        if (outbox->peers[i].state == PEER_FOLLOWING) {
            outbox->peers[i].state = PEER_LOST;
        }
    }
}

void htch__outbox_share(server_outbox *outbox, const byte_buffer *messages) {
    if (outbox->count > 0 &&
        (messages->failed ||
         !htch__window_push(&outbox->shared, messages->bytes, messages->size))) {
        htch__outbox_lose_all(outbox);
    }
}

/* --- The flush. Callbacks can move the array of peers, so these go by index --- */

static uint64_t backlog_of(const peer_record *record, uint64_t end) {
    return record->greeting.size - record->greeted + (end - record->position);
}

/* False once the peer has had everything, or takes no more. */
static bool offer(server_outbox *outbox, size_t index, uint64_t end) {
    peer_record *record = &outbox->peers[index];
    if (record->state != PEER_FOLLOWING || backlog_of(record, end) == 0) {
        return false;
    }
    const size_t own = htch__min_size(record->greeting.size - record->greeted, HTCH_SEND_MAX);
    const size_t shared = htch__min_size((size_t)(end - record->position), HTCH_SEND_MAX - own);
    if (own > 0) {
        memcpy(outbox->outgoing, record->greeting.bytes + record->greeted, own);
    }
    if (shared > 0) {
        memcpy(outbox->outgoing + own, htch__window_at(&outbox->shared, record->position), shared);
    }
    if (!outbox->desc.send(record->peer, outbox->outgoing, own + shared, outbox->desc.user)) {
        return false;
    }
    record = &outbox->peers[index];
    record->greeted += own;
    record->position += shared;
    if (record->greeted == record->greeting.size) {
        htch__buffer_free(&record->greeting);
        record->greeted = 0;
    }
    return true;
}

static void drop(server_outbox *outbox, peer_record *record, const char *why, htch_assets *log) {
    record->state = PEER_REMOVED;
    if (outbox->desc.on_drop != NULL) {
        outbox->desc.on_drop(record->peer, why, outbox->desc.user);
    } else {
        htch__assets_log(log, HTCH_LOG_WARNING, "a peer was dropped: %s", why);
    }
}

static void flush_peer(server_outbox *outbox, size_t index, uint64_t end, htch_assets *log) {
    while (offer(outbox, index, end)) {
    }
    peer_record *record = &outbox->peers[index];
    if (record->state == PEER_LOST) {
        drop(outbox, record, "the server ran out of memory for a message", log);
    } else if (record->state == PEER_FOLLOWING &&
               backlog_of(record, end) > outbox->desc.max_backlog) {
        char why[128];
        (void)snprintf(why, sizeof why, "its backlog of %llu bytes is over the max_backlog of %zu",
                       (unsigned long long)backlog_of(record, end), outbox->desc.max_backlog);
        drop(outbox, record, why, log);
    }
}

/* What the callbacks queue, and the peers that they add, wait for the next flush. */
void htch__outbox_flush(server_outbox *outbox, htch_assets *log) {
    if (outbox->is_flushing) {
        return;
    }
    const uint64_t end = htch__window_end(&outbox->shared);
    const size_t count = outbox->count;
    outbox->is_flushing = true;
    for (size_t i = 0; i < count; i++) {
        flush_peer(outbox, i, end, log);
    }
    outbox->is_flushing = false;
    tidy(outbox);
}

void htch__outbox_free(server_outbox *outbox) {
    for (size_t i = 0; i < outbox->count; i++) {
        htch__buffer_free(&outbox->peers[i].greeting);
    }
    htch__free(outbox->shared.buffer.allocator, outbox->peers,
               outbox->capacity * sizeof(peer_record));
    htch__buffer_free(&outbox->shared.buffer);
}
