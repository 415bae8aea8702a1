#include "files/news.h"

#include <string.h>

#define QUEUED_BYTES_MAX ((size_t)16 << 20)
#define KEPT_BYTES ((size_t)8 << 10)

bool htch__news_init(news_queue *queue, const htch_allocator *allocator) {
    *queue = (news_queue){.items = {.allocator = allocator}};
    return uv_mutex_init(&queue->lock) == 0;
}

void htch__news_free(news_queue *queue) {
    htch__buffer_free(&queue->items);
    uv_mutex_destroy(&queue->lock);
}

bool htch__news_listen(news_queue *queue, void (*notify)(void *context), void *context) {
    queue->notify = notify;
    queue->context = context;
    const bool has_room = htch__buffer_extend(&queue->items, KEPT_BYTES) != NULL;
    queue->items.size = 0;
    return has_room;
}

void htch__news_add(news_queue *queue, news_kind kind, const char *text) {
    const size_t size = strlen(text) + 1;
    uv_mutex_lock(&queue->lock);
    queue->items.failed = queue->items.failed || queue->items.size > QUEUED_BYTES_MAX;
    uint8_t *item = htch__buffer_extend(&queue->items, 1 + size);
    if (item != NULL) {
        item[0] = (uint8_t)kind;
        memcpy(item + 1, text, size);
    }
    queue->has_news = true;
    uv_mutex_unlock(&queue->lock);
    if (queue->notify != NULL) {
        queue->notify(queue->context);
    }
}

bool htch__news_take(news_queue *queue, file_news *out) {
    if (!queue->has_news) {
        return false;
    }
    uv_mutex_lock(&queue->lock);
    const bool has_item = queue->taken < queue->items.size;
    const bool has_news = queue->has_news;
    const uint8_t *item = has_item ? queue->items.bytes + queue->taken : NULL;
    const char *text = has_item ? (const char *)item + 1 : "";
    out->kind = has_item ? (news_kind)item[0] : NEWS_FOLDER;
    memcpy(out->text, text, strlen(text) + 1);
    queue->taken += strlen(text) + 2;
    if (!has_item || (queue->taken == queue->items.size && !queue->items.failed)) {
        if (queue->items.capacity > KEPT_BYTES * 4) {
            htch__buffer_free(&queue->items);
        }
        queue->items.size = 0;
        queue->items.failed = false;
        queue->taken = 0;
        queue->has_news = false;
    }
    uv_mutex_unlock(&queue->lock);
    return has_news;
}
