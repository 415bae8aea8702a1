/* A component with hooks, and a resource that is kept from one life to the next. */
#include <hatchery/hatchery.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct siren {
    float pitch;    /* from the prefab, and reset by every spawn */
    float *samples; /* made once for each object */
} siren;

static const htch_field siren_fields[] = {
    HTCH_FIELD(siren, pitch, HTCH_FIELD_F32),
    HTCH_KEPT_FIELD(siren, samples),
};

static bool on_create(const htch_hook_event *event, void *user) {
    (void)user;
    siren *self = event->data;
    puts("create");
    self->samples = calloc(48000, sizeof *self->samples);
    return self->samples != NULL || htch_fail("no memory for a siren's samples");
}

static void on_spawn(const htch_hook_event *event, void *user) {
    (void)user;
    const siren *self = event->data;
    printf("spawn at %g Hz\n", self->pitch);
}

static void on_despawn(const htch_hook_event *event, void *user) {
    (void)user;
    const siren *self = event->data;
    printf("despawn at %g Hz\n", self->pitch);
}

static void on_destroy(const htch_hook_event *event, void *user) {
    (void)user;
    siren *self = event->data;
    puts("destroy");
    free(self->samples);
}

static void raise_pitch(const htch_batch *batch, void *user) {
    const float *factor = user;
    for (size_t i = 0; i < batch->count; i++) {
        siren *self = htch_batch_data(batch, 0, i);
        self->pitch *= *factor;
    }
}

static bool play(htch_world *world) {
    const htch_component_desc desc = {
        .name = "siren",
        .size = sizeof(siren),
        .fields = siren_fields,
        .field_count = sizeof siren_fields / sizeof *siren_fields,
        .on_create = on_create,
        .on_spawn = on_spawn,
        .on_despawn = on_despawn,
        .on_destroy = on_destroy,
    };
    htch_component sirens;
    bool ok = htch_component_register(world, &desc, &sirens) == HTCH_OK;

    /* Two lives, one object. */
    for (int life = 0; ok && life < 2; life++) {
        htch_instance alarm;
        float octave = 2;
        ok = htch_spawn(world, htch_pool_of(world, "alarm.prefab"), NULL, &alarm) == HTCH_OK &&
             htch_each(world, &(htch_query){.with = {sirens}}, raise_pitch, &octave) == HTCH_OK &&
             htch_despawn(world, alarm) == HTCH_OK;
    }
    return ok;
}

int main(void) {
    const char *prefab = "{\"components\": {\"siren\": {\"pitch\": 440}}}";
    htch_assets *assets = NULL;
    htch_world *world = NULL;

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_put(assets, "alarm.prefab", prefab, strlen(prefab)) == HTCH_OK &&
                    htch_load(assets, "alarm.prefab", NULL) == HTCH_OK &&
                    htch_world_create(assets, NULL, &world) == HTCH_OK && play(world);
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
