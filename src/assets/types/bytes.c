/* A file of no known type, kept as it is. */
#include "assets/cache.h"
#include "assets/types/kinds.h"
#include "base/memory.h"

static htch_status keep_bytes(asset_job *job) {
    job->data = job->bytes;
    job->data_size = job->size;
    job->bytes = NULL;
    return HTCH_OK;
}

static void free_bytes(htch_assets *assets, asset_job *job) {
    (void)assets;
    htch__free(job->allocator, job->data, job->data_size + 1);
}

const asset_kind *htch__bytes_kind(void) {
    static const asset_kind kind = {
        .name = "bytes",
        .is_leaf = true,
        .step = keep_bytes,
        .free_data = free_bytes,
    };
    return &kind;
}

const void *htch_asset_bytes(htch_assets *assets, htch_asset asset, size_t *size) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry != NULL && entry->kind != htch__bytes_kind()) {
        htch__asset_mismatch(entry, __func__, "a plain file");
        entry = NULL;
    }
    if (size != NULL) {
        *size = entry != NULL ? entry->content.job.data_size : 0;
    }
    return entry != NULL ? entry->content.job.data : NULL;
}
