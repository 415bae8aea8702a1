#include "net/peers.h"

#include <stdio.h>
#include <string.h>

#include "assets/subscriber.h"
#include "base/memory.h"

static size_t find(const peer_list *peers, const void *peer) {
    size_t index = 0;
    while (index < peers->count &&
           (peers->records[index].peer != peer || peers->records[index].is_removed)) {
        index++;
    }
    return index;
}

bool htch__peers_has(const peer_list *peers, const void *peer) {
    return find(peers, peer) < peers->count;
}

/* Frees the older streams that have no peer, and forgets the bytes that every peer has had. */
static void tidy_streams(peer_list *peers) {
    for (server_stream *stream = peers->newest; stream != NULL; stream = stream->older) {
        stream->slowest = htch__window_end(&stream->messages);
    }
    for (size_t i = 0; i < peers->count; i++) {
        const peer_record *record = &peers->records[i];
        if (record->position < record->stream->slowest) {
            record->stream->slowest = record->position;
        }
    }
    for (server_stream **link = &peers->newest; *link != NULL;) {
        server_stream *stream = *link;
        if (stream->peer_count == 0 && stream != peers->newest) {
            *link = stream->older;
            htch__stream_free(stream);
        } else {
            htch__window_forget(&stream->messages, stream->slowest);
            link = &stream->older;
        }
    }
}

/* A flush does this once its callbacks have returned. */
static void tidy(peer_list *peers) {
    if (peers->is_flushing) {
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < peers->count; i++) {
        peer_record *record = &peers->records[i];
        if (record->is_removed) {
            record->stream->peer_count--;
            htch__buffer_free(&record->greeting);
        } else {
            peers->records[count++] = *record;
        }
    }
    peers->count = count;
    tidy_streams(peers);
}

bool htch__peers_add(peer_list *peers, void *peer, server_stream *stream,
                     const byte_buffer *greeting) {
    peer_record *records = htch__grow(peers->allocator, peers->records, &peers->capacity,
                                      peers->count + 1, sizeof *records);
    if (records == NULL) {
        return false;
    }
    peers->records = records;
    records[peers->count++] = (peer_record){
        .peer = peer,
        .greeting = *greeting,
        .stream = stream,
        .position = htch__window_end(&stream->messages),
    };
    stream->peer_count++;
    if (stream != peers->newest) {
        stream->older = peers->newest;
        peers->newest = stream;
        tidy(peers);
    }
    return true;
}

bool htch__peers_remove(peer_list *peers, const void *peer) {
    const size_t index = find(peers, peer);
    if (index == peers->count) {
        return false;
    }
    peers->records[index].is_removed = true;
    tidy(peers);
    return true;
}

void htch__peers_lose_all(peer_list *peers) {
    for (server_stream *stream = peers->newest; stream != NULL; stream = stream->older) {
        stream->is_broken = true;
    }
}

/* --- The flush. Callbacks can move the array of peers, so these go by index --- */

static uint64_t backlog_of(const peer_record *record) {
    return record->greeting.size - record->greeted + (record->stream->flush_end - record->position);
}

/* False once the peer has had everything, or takes no more. */
static bool offer(peer_list *peers, size_t index) {
    peer_record *record = &peers->records[index];
    if (record->is_removed || record->stream->is_broken || backlog_of(record) == 0) {
        return false;
    }
    const size_t own = htch__min_size(record->greeting.size - record->greeted, HTCH_SEND_MAX);
    const size_t shared =
        htch__min_size((size_t)(record->stream->flush_end - record->position), HTCH_SEND_MAX - own);
    if (own > 0) {
        memcpy(peers->outgoing, record->greeting.bytes + record->greeted, own);
    }
    if (shared > 0) {
        memcpy(peers->outgoing + own, htch__window_at(&record->stream->messages, record->position),
               shared);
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
    record->is_removed = true;
    if (peers->desc.on_drop != NULL) {
        peers->desc.on_drop(record->peer, why, peers->desc.user);
    } else {
        htch__assets_log(log, HTCH_LOG_WARNING, "a peer was dropped: %s", why);
    }
}

static void flush_peer(peer_list *peers, size_t index, htch_assets *log) {
    while (offer(peers, index)) {
    }
    peer_record *record = &peers->records[index];
    if (record->is_removed) {
        return;
    }
    if (record->stream->is_broken) {
        drop(peers, record, "the server ran out of memory for a message", log);
    } else if (backlog_of(record) > peers->desc.max_backlog) {
        char why[128];
        (void)snprintf(why, sizeof why, "its backlog of %llu bytes is over the max_backlog of %zu",
                       (unsigned long long)backlog_of(record), peers->desc.max_backlog);
        drop(peers, record, why, log);
    }
}

/* What the callbacks queue, and the peers that they add, wait for the next flush. */
void htch__peers_flush(peer_list *peers, htch_assets *log) {
    if (peers->is_flushing) {
        return;
    }
    for (server_stream *stream = peers->newest; stream != NULL; stream = stream->older) {
        stream->flush_end = htch__window_end(&stream->messages);
    }
    const size_t count = peers->count;
    peers->is_flushing = true;
    for (size_t i = 0; i < count; i++) {
        flush_peer(peers, i, log);
    }
    peers->is_flushing = false;
    tidy(peers);
}

void htch__peers_free(peer_list *peers) {
    for (size_t i = 0; i < peers->count; i++) {
        htch__buffer_free(&peers->records[i].greeting);
    }
    htch__free(peers->allocator, peers->records, peers->capacity * sizeof(peer_record));
    while (peers->newest != NULL) {
        server_stream *stream = peers->newest;
        peers->newest = stream->older;
        htch__stream_free(stream);
    }
}
