/* The input is a server's stream. One client takes it whole and another in pieces, and they must
 * end with the same replicas, all of which despawn when the client is destroyed. */
#include <stdlib.h>

#include "base/memory.h"
#include "support/net_node.h"
#include "support/test_allocator.h"

/* Opening a node costs more than most inputs do, but each key that a stream names stays in it. */
#define INPUTS_PER_NODE 256
#define MAX_REPLICAS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static test_allocator heap;
static net_node node;

typedef struct stream_result {
    htch_status status;
    node_summary summary;
} stream_result;

static stream_result follow(const uint8_t *data, size_t size, size_t piece) {
    const htch_client_desc limits = {.max_instances = MAX_REPLICAS, .max_keys = 32};
    must(htch_client_create(node.world, &limits, &node.client) == HTCH_OK);
    stream_result result = {.status = HTCH_OK};
    for (size_t at = 0; at < size && result.status == HTCH_OK; at += piece) {
        (void)htch_client_receive(node.client, data + at, htch__min_size(piece, size - at));
        must(htch_wait(node.world, HTCH_FOREVER) == HTCH_OK);
        result.status = htch_client_receive(node.client, NULL, 0);
    }
    must(result.status == HTCH_OK || result.status == HTCH_BAD_DATA ||
         result.status == HTCH_UNSUPPORTED || result.status == HTCH_TOO_LARGE);
    result.summary = node_summarise(&node);
    must(result.summary.count <= MAX_REPLICAS);
    must(result.summary.count == node.spawns - node.despawns);
    must(htch_client_destroy(node.client) == HTCH_OK);
    node.client = NULL;
    must(node.despawns == node.spawns);
    must(htch_pool_get_stats(node.world, node.ship).live == 0);
    return result;
}

static void close_node(void) {
    node_close(&node);
    must(heap.blocks == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static size_t inputs;
    must(inputs > 0 || atexit(close_node) == 0);
    if (inputs++ % INPUTS_PER_NODE == 0) {
        close_node();
        test_allocator_init(&heap);
        node_open(&node, (node_desc){.allocator = &heap.allocator});
    }
    const stream_result whole = follow(data, size, size);
    const stream_result pieces = follow(data, size, 1 + (size % 61));
    must((whole.status == HTCH_OK) == (pieces.status == HTCH_OK));
    must(whole.status != HTCH_OK || whole.summary.digest == pieces.summary.digest);
    return 0;
}
