/* The peers of `hatchery load`: programs that read a zip's images through stock PhysicsFS, and
 * decode and free one after another, on one thread.
 *
 *     PROGRAM ZIP EXTENSION [--pixels]
 *
 * With --pixels they write, for each image, a peer_record and then its RGBA8 pixels. */
#ifndef BENCH_PEER_LOADER_H
#define BENCH_PEER_LOADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PEER_KEY_SIZE 1024

typedef struct peer_record {
    char key[PEER_KEY_SIZE];
    int width, height;
} peer_record;

/* Each peer defines this: it decodes a file to RGBA8, calls peer_deliver and frees the pixels. */
bool peer_decode(const uint8_t *file, size_t size, const char *key);
bool peer_deliver(const char *key, const uint8_t *pixels, int width, int height);

#endif
