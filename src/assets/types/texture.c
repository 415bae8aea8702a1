/* Images as textures, with the game's hooks for uploading them. */
#include "assets/entry.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/image/image.h"

typedef struct texture_data {
    htch_texture texture; /* the game may write to this one */
    htch_frame frame;
    decoded_image image;
    size_t extra_memory;
} texture_data;

/* So that any other texture is refused without being touched. */
static THREAD_LOCAL texture_data *uploading;

void htch_texture_set_extra_memory(htch_texture *texture, size_t bytes) {
    if (uploading == NULL || texture != &uploading->texture) {
        htch__error_set("%s can be called only from on_texture_load, with its texture", __func__);
        return;
    }
    /* The sums that it joins must not overflow. */
    uploading->extra_memory = htch__min_size(bytes, SIZE_MAX / 4);
}

static htch_status decode_texture(asset_job *job) {
    texture_data *data = htch__calloc(job->allocator, 1, sizeof *data);
    if (data == NULL) {
        return HTCH_NO_MEMORY;
    }
    job->data = data;
    decoded_image *image = &data->image;
    const bool skips_pixels = htch__job_entry(job)->assets->desc.pixels == HTCH_PIXELS_SKIP;
    const htch_status status = htch__image_decode(skips_pixels ? NULL : job->allocator, job->bytes,
                                                  job->size, job->limits, image);
    if (status != HTCH_OK) {
        return status;
    }
    data->texture = (htch_texture){image->width, image->height, image->pixels, NULL};
    data->frame = (htch_frame){
        .texture = &data->texture,
        .name = job->key,
        .width = image->width,
        .height = image->height,
        .source_width = image->width,
        .source_height = image->height,
        .pivot_x = 0.5F,
        .pivot_y = 0.5F,
    };
    if (image->pixels != NULL) {
        job->data_size = (size_t)image->width * (size_t)image->height * 4;
    }
    return HTCH_OK;
}

static htch_status upload_texture(htch_assets *assets, asset_job *job) {
    texture_data *data = job->data;
    if (assets->desc.on_texture_load != NULL) {
        htch__error_clear();
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
        texture_data *const outer_upload = uploading; /* of another manager */
        uploading = data;
        const bool is_uploaded =
            assets->desc.on_texture_load(&data->texture, job->key, assets->desc.user);
        uploading = outer_upload;
        htch__guard_leave(&assets->call_guard, outer);
        if (!is_uploaded) {
            return FAILURE(HTCH_HOOK_FAILED, "on_texture_load failed: %s",
                           htch__hook_failure_reason());
        }
    }
    if (assets->desc.pixels == HTCH_PIXELS_DISCARD) {
        htch__image_free(job->allocator, &data->image);
        data->texture.pixels = NULL;
        job->data_size = 0;
    }
    job->data_size += data->extra_memory;
    return HTCH_OK;
}

static void unload_texture(htch_assets *assets, asset_job *job) {
    texture_data *data = job->data;
    if (assets->desc.on_texture_unload != NULL) {
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
        assets->desc.on_texture_unload(&data->texture, job->key, assets->desc.user);
        htch__guard_leave(&assets->call_guard, outer);
    }
}

static void free_texture(htch_assets *assets, asset_job *job) {
    (void)assets;
    texture_data *data = job->data;
    htch__image_free(job->allocator, &data->image);
    htch__free(job->allocator, data, sizeof *data);
}

static void exchange_textures(void *data, void *other) {
    texture_data *a = data;
    texture_data *b = other;
    const texture_data old = *a;
    *a = *b;
    *b = old;
    a->frame.texture = &a->texture;
    b->frame.texture = &b->texture;
}

static void warn_of_orientation(htch_assets *assets, const asset_job *job, byte_buffer *messages) {
    (void)assets;
    const unsigned orientation = ((const texture_data *)job->data)->image.orientation;
    /* EXIF has eight orientations, of which the first is upright. */
    if (orientation > 1 && orientation <= 8) {
        htch__buffer_format(messages,
                            "its EXIF orientation (%u) is not applied, so it loads turned or "
                            "mirrored; save it upright from an image editor%c",
                            orientation, '\0');
    }
}

const asset_kind *htch__texture_kind(void) {
    static const asset_kind kind = {
        .name = "texture",
        .is_leaf = true,
        .step = decode_texture,
        .finish = upload_texture,
        .unload = unload_texture,
        .free_data = free_texture,
        .exchange = exchange_textures,
        .warn = warn_of_orientation,
    };
    return &kind;
}

const htch_frame *htch__texture_frame(const void *data) {
    return &((const texture_data *)data)->frame;
}
