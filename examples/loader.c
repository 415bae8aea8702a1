/* The asset manager alone: textures, a sprite sheet, a failure and the cache.
 *
 *     build/examples/loader build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>

static void on_loaded(const htch_load_event *event, void *user) {
    if (event->status != HTCH_OK) {
        printf("%s: %s\n", event->key, htch_status_name(event->status));
        return;
    }
    htch_asset *held = user;
    *held = event->asset; /* one reference, to release later */
}

/* A plain texture has one frame, so this serves textures and sprites alike. */
static void describe(htch_assets *assets, htch_asset asset) {
    size_t count = 0;
    const htch_frame *frames = htch_asset_frames(assets, asset, &count);
    if (count > 0) {
        printf("%s: %zu x (%d by %d)\n", htch_asset_key(assets, asset), count, frames[0].width,
               frames[0].height);
    }
}

static htch_status load_some(htch_assets *assets) {
    static const char *const keys[] = {
        "textures/fireball.png",
        "textures/burst.json#explode",
        "textures/missing.png",
    };
    /* Static, because a completion may come as late as shutdown. */
    static htch_asset held[3];

    for (size_t i = 0; i < 3; i++) {
        const htch_load_desc desc = {.on_complete = on_loaded, .user = &held[i]};
        const htch_status status = htch_load_async(assets, keys[i], &desc, NULL);
        if (status != HTCH_OK) {
            return status;
        }
    }
    /* A game calls htch_assets_update() once a frame instead. */
    const htch_status status = htch_assets_wait(assets, HTCH_FOREVER);

    for (size_t i = 0; i < 3; i++) {
        if (held[i].id != 0) {
            describe(assets, held[i]);
            htch_asset_release(assets, held[i]);
        }
    }
    printf("released: %zu assets cached\n", htch_assets_get_stats(assets).loaded);
    htch_assets_sweep(assets);
    printf("swept: %zu assets cached\n", htch_assets_get_stats(assets).loaded);
    return status;
}

int main(int argc, char **argv) {
    htch_assets *assets = NULL;
    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    load_some(assets) == HTCH_OK;
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
