/* What a file system has to tell its owner: keys that may have changed, and lines to log. */
#ifndef HTCH_FILES_NEWS_H
#define HTCH_FILES_NEWS_H

#include <stdatomic.h>
#include <uv.h>

#include "base/buffer.h"
#include "base/error.h"

typedef enum news_kind {
    NEWS_FILE,   /* the folded key of one file */
    NEWS_FOLDER, /* a folded prefix that ends in a slash, or "" for every key */
    NEWS_WARNING,
    NEWS_ERROR,
} news_kind;

typedef struct file_news {
    news_kind kind;
    char text[ERROR_CAPACITY];
} file_news;

/* Any thread may add and take. What there is no room for becomes news of every key. */
typedef struct news_queue {
    uv_mutex_t lock;
    byte_buffer items; /* each is its kind in one byte, its text and a NUL */
    size_t taken;      /* bytes of them */
    atomic_bool has_news;
    void (*notify)(void *context);
    void *context;
} news_queue;

bool htch__news_init(news_queue *queue, const htch_allocator *allocator);
void htch__news_free(news_queue *queue);
/* Sets what runs after each addition, and keeps room for a few, so that a lack of memory can be
 * told of too. False when out of memory. */
bool htch__news_listen(news_queue *queue, void (*notify)(void *context), void *context);
void htch__news_add(news_queue *queue, news_kind kind, const char *text);
bool htch__news_take(news_queue *queue, file_news *out);

#endif
