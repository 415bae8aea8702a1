#include "net/peers.h"

#include <stdio.h>
#include <string.h>

#include "assets/subscriber.h"
#include "base/memory.h"

static size_t find(const peer_list *peers, const void *peer) {
    size_t index = 0;
    while (index < peers->count &&
           (peers->records[index].peer != peer || peers->records[index].state == PEER_REMOVED)) {
        index++;
    }
    return index;
}

bool htch__peers_has(const peer_list *peers, const void *peer) {
    return find(peers, peer) < peers->count;
}

bool htch__peers_add(peer_list *peers, void *peer, byte_buffer *greeting) {
    peer_record *records = htch__grow(peers->shared.buffer.allocator, peers->records,
                                      &peers->capacity, peers->count + 1, sizeof *records);
    if (records == NULL) {
        htch__buffer_free(greeting);
        return false;
    }
    peers->records = records;
    records[peers->count++] = (peer_record){
        .peer = peer, .greeting = *greeting, .position = htch__window_end(&peers->shared)};
    return true;
}

/* Forgets removed peers, and the bytes that all the others have had. */
static void tidy(peer_list *peers) {
    uint64_t slowest = htch__window_end(&peers->shared);
    size_t count = 0;
    for (size_t i = 0; i < peers->count; i++) {
        peer_record *record = &peers->records[i];
        if (record->state == PEER_FOLLOWING && record->position < slowest) {
            slowest = record->position;
        }
        if (record->state == PEER_REMOVED) {
            htch__buffer_free(&record->greeting);
        } else {
            peers->records[count++] = *record;
        }
    }
    peers->count = count;
    htch__window_forget(&peers->shared, slowest);
}

bool htch__peers_remove(peer_list *peers, const void *peer) {
    const size_t index = find(peers, peer);
    if (index == peers->count) {
        return false;
    }
    peers->records[index].state = PEER_REMOVED;
    if (!peers->is_flushing) {
        tidy(peers);
    }
    return true;
}

void htch__peers_lose_all(peer_list *peers) {
    for (size_t i = 0; i < peers->count; i++) {
        if (peers->records[i].state == PEER_FOLLOWING) {
            peers->records[i].state = PEER_LOST;
        }
    }
}

void htch__peers_share(peer_list *peers, const byte_buffer *messages) {
    if (peers->count > 0 &&
        (messages->failed || !htch__window_push(&peers->shared, messages->bytes, messages->size))) {
        htch__peers_lose_all(peers);
    }
}

/* --- The flush. Callbacks can move the array of peers, so these go by index --- */

static uint64_t backlog_of(const peer_record *record, uint64_t end) {
    return record->greeting.size - record->greeted + (end - record->position);
}

/* False once the peer has had everything, or takes no more. */
static bool offer(peer_list *peers, size_t index, uint64_t end) {
    peer_record *record = &peers->records[index];
    if (record->state != PEER_FOLLOWING || backlog_of(record, end) == 0) {
        return false;
    }
    const size_t own = htch__min_size(record->greeting.size - record->greeted, HTCH_SEND_MAX);
    const size_t shared = htch__min_size((size_t)(end - record->position), HTCH_SEND_MAX - own);
    if (own > 0) {
        memcpy(peers->outgoing, record->greeting.bytes + record->greeted, own);
    }
    if (shared > 0) {
        memcpy(peers->outgoing + own, htch__window_at(&peers->shared, record->position), shared);
    }
    if (!peers->desc.send(record->peer, peers->outgoing, own + shared, peers->desc.user)) {
        return false;
    }
    record = &peers->records[index];
    record->greeted += own;
    record->position += shared;
    if (record->greeted == record->greeting.size) {
        htch__buffer_free(&record->greeting);
        record->greeted = 0;
    }
    return true;
}

static void drop(peer_list *peers, peer_record *record, const char *why, htch_assets *log) {
    record->state = PEER_REMOVED;
    if (peers->desc.on_drop != NULL) {
        peers->desc.on_drop(record->peer, why, peers->desc.user);
    } else {
        htch__assets_log(log, HTCH_LOG_WARNING, "a peer was dropped: %s", why);
    }
}

static void flush_peer(peer_list *peers, size_t index, uint64_t end, htch_assets *log) {
    while (offer(peers, index, end)) {
    }
    peer_record *record = &peers->records[index];
    if (record->state == PEER_LOST) {
        drop(peers, record, "the server ran out of memory for a message", log);
    } else if (record->state == PEER_FOLLOWING &&
               backlog_of(record, end) > peers->desc.max_backlog) {
        char why[128];
        (void)snprintf(why, sizeof why, "its backlog of %llu bytes is over the max_backlog of %zu",
                       (unsigned long long)backlog_of(record, end), peers->desc.max_backlog);
        drop(peers, record, why, log);
    }
}

/* What the callbacks queue, and the peers that they add, wait for the next flush. */
void htch__peers_flush(peer_list *peers, htch_assets *log) {
    if (peers->is_flushing) {
        return;
    }
    const uint64_t end = htch__window_end(&peers->shared);
    const size_t count = peers->count;
    peers->is_flushing = true;
    for (size_t i = 0; i < count; i++) {
        flush_peer(peers, i, end, log);
    }
    peers->is_flushing = false;
    tidy(peers);
}

void htch__peers_free(peer_list *peers) {
    for (size_t i = 0; i < peers->count; i++) {
        htch__buffer_free(&peers->records[i].greeting);
    }
    htch__free(peers->shared.buffer.allocator, peers->records,
               peers->capacity * sizeof(peer_record));
    htch__buffer_free(&peers->shared.buffer);
}
