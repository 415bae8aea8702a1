/* Checks that hatchery and a peer of peer_loader.h do the same work. */
#ifndef BENCH_PIXELS_H
#define BENCH_PIXELS_H

typedef struct image_set {
    const char *zip;
    const char *own_zip; /* what hatchery loads: the same, or its cooked form */
    const char *extension, *pattern;
} image_set;

/* Requires that both give the same images, of the same sizes. Returns the mean difference
 * between their samples, from 0 to 255, in the image where it is largest. */
double pixel_difference(const char *peer, const image_set *images);

#endif
