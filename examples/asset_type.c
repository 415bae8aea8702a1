/* A custom asset type: a material, which is decoded on a worker and depends on a texture.
 *
 *     build/examples/asset_type build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its file is one line: how much it glows, a space, and the key of its texture. */
typedef struct material {
    float glow;
    htch_asset texture;
} material;

/* This runs on a worker, so it touches nothing of the game's. */
static bool decode(htch_decode *job, void *user) {
    (void)user;
    char *rest = NULL;
    const float glow = strtof(job->bytes, &rest);
    if (rest == job->bytes || *rest != ' ') {
        return htch_fail("expected a number, a space and a key");
    }
    if (htch_decode_depend(job, rest + 1) != HTCH_OK) {
        return htch_fail("the texture's key is not valid");
    }
    material *made = malloc(sizeof *made);
    if (made == NULL) {
        return htch_fail("no memory for a material");
    }
    *made = (material){.glow = glow};
    job->data = made;
    job->data_size = sizeof *made;
    return true;
}

/* This runs on the game's thread, once the dependency has loaded. The material holds it. */
static bool on_load(const htch_type_event *event, void *user) {
    (void)user;
    material *self = event->data;
    self->texture = event->dependencies[0];
    return htch_asset_texture(event->assets, self->texture) != NULL || htch_fail("not a texture");
}

static void free_data(void *data, void *user) {
    (void)user;
    free(data);
}

static void show(htch_assets *assets, const char *key, const char *text) {
    htch_asset asset;
    htch_status status = htch_put(assets, key, text, strlen(text));
    if (status == HTCH_OK) {
        status = htch_load(assets, key, &asset);
    }
    if (status != HTCH_OK) {
        printf("%s\n", htch_last_error());
        return;
    }
    const material *loaded = htch_asset_data(assets, asset);
    const htch_texture *texture = htch_asset_texture(assets, loaded->texture);
    printf("%s: glow %g, %d by %d\n", key, loaded->glow, texture->width, texture->height);
    htch_asset_release(assets, asset);
}

int main(int argc, char **argv) {
    const htch_type_desc type = {
        .name = "material",
        .extensions = (const char *const[]){".material", NULL},
        .decode = decode,
        .on_load = on_load,
        .free_data = free_data,
    };
    htch_assets *assets = NULL;

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    htch_type_register(assets, &type) == HTCH_OK;
    if (ok) {
        show(assets, "lava.material", "0.75 textures/fireball.png");
        show(assets, "broken.material", "bright");
    } else {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
