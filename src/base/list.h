/* An intrusive, circular list. Joining and leaving never allocate, so they cannot fail. A head must
 * be initialised; a zeroed node is in no list. */
#ifndef HTCH_BASE_LIST_H
#define HTCH_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct list_node {
    struct list_node *previous, *next;
} list_node;

/* The struct whose `member` is at `pointer`. */
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void htch__list_init(list_node *head) {
    head->previous = head;
    head->next = head;
}

static inline bool htch__list_is_empty(const list_node *head) {
    return head->next == head;
}

static inline bool htch__list_is_linked(const list_node *node) {
    return node->next != NULL;
}

/* Adds `node` at the end. Given a node in place of the head, it adds before that node. */
static inline void htch__list_push(list_node *head, list_node *node) {
    node->previous = head->previous;
    node->next = head;
    head->previous->next = node;
    head->previous = node;
}

/* Does nothing to a node that is in no list. */
static inline void htch__list_remove(list_node *node) {
    if (htch__list_is_linked(node)) {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        *node = (list_node){0};
    }
}

/* Removes and returns the first node, or NULL. */
static inline list_node *htch__list_pop(list_node *head) {
    list_node *node = head->next;
    if (node == head) {
        return NULL;
    }
    head->next = node->next;
    node->next->previous = head;
    *node = (list_node){0};
    return node;
}

/* Moves all of `from` to the end of `head`. */
static inline void htch__list_splice(list_node *head, list_node *from) {
    if (!htch__list_is_empty(from)) {
        from->next->previous = head->previous;
        head->previous->next = from->next;
        from->previous->next = head;
        head->previous = from->previous;
        htch__list_init(from);
    }
}

#endif
