#include "pixels.h"

#include <math.h>
#include <stdlib.h>

#include <hatchery/hatchery.h>

#include "child.h"
#include "peer_loader.h"
#include "race.h"

static bool count_key(const char *key, void *count) {
    (void)key;
    ++*(size_t *)count;
    return true;
}

static double compare_samples(const uint8_t *own, size_t size, FILE *peer) {
    int64_t sum = 0;
    uint8_t part[1 << 16];
    for (size_t done = 0; done < size; done += sizeof part) {
        const size_t count = size - done < sizeof part ? size - done : sizeof part;
        require(fread(part, count, 1, peer) == 1, "reading a peer's pixels");
        for (size_t i = 0; i < count; i++) {
            sum += abs(part[i] - own[done + i]);
        }
    }
    return (double)sum / (double)size;
}

static double compare_image(htch_assets *assets, const peer_record *record, FILE *peer) {
    htch_asset asset;
    require(htch_load(assets, record->key, &asset) == HTCH_OK, "htch_load");
    const htch_texture *own = htch_asset_texture(assets, asset);
    require(own->width == record->width && own->height == record->height, "comparing sizes");
    const double difference =
        compare_samples(own->pixels, (size_t)own->width * (size_t)own->height * 4, peer);
    htch_asset_release(assets, asset);
    htch_assets_sweep(assets);
    return difference;
}

double pixel_difference(const char *peer, const image_set *images) {
    const char *const arguments[] = {peer, images->zip, images->extension, "--pixels", NULL};
    const child running = child_start(arguments);
    htch_assets *assets = NULL;
    require(htch_assets_create(NULL, &assets) == HTCH_OK, "htch_assets_create");
    require(htch_mount(assets, images->own_zip, NULL) == HTCH_OK, "htch_mount");
    size_t listed = 0;
    htch_list(assets, images->pattern, count_key, &listed);

    double largest = 0;
    size_t compared = 0;
    for (peer_record record; fread(&record, sizeof record, 1, running.output) == 1; compared++) {
        largest = fmax(largest, compare_image(assets, &record, running.output));
    }
    child_finish(running);
    require(compared == listed && listed > 0, "comparing the numbers of images");
    htch_assets_destroy(assets);
    return largest;
}
