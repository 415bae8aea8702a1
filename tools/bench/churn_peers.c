/* The floor, which is an inline free list with no checks at all; malloc; and mimalloc. */
#include <stdlib.h>
#include <uv.h>

#include "churn.h"

typedef union floor_cell {
    plain_object object;
    union floor_cell *next;
} floor_cell;

typedef struct peer {
    churn_work work;
    plain_object **live;
    floor_cell *cells, *free_cell;
    void *(*allocate)(size_t size);
    void (*release)(void *memory);
    uv_lib_t library;
} peer;

static inline void floor_end(peer *self, plain_object *object) {
    floor_cell *cell = (floor_cell *)object;
    cell->next = self->free_cell;
    self->free_cell = cell;
}

static inline plain_object *floor_take(peer *self) {
    floor_cell *cell = self->free_cell;
    self->free_cell = cell->next;
    return &cell->object;
}

static inline void heap_end(peer *self, plain_object *object) {
    self->release(object);
}

static inline plain_object *heap_take(peer *self) {
    return self->allocate(sizeof(plain_object));
}

static inline plain_object *initialise(plain_object *object, size_t i) {
    *object = object_template;
    object->transform.position = churn_position(i);
    return object;
}

/* Inlined into each runner, so that the floor makes no call. */
__attribute__((always_inline)) static inline void
churn(peer *self, void (*end)(peer *, plain_object *), plain_object *(*take)(peer *)) {
    const churn_work work = self->work;
    plain_object **live = self->live;
    for (size_t i = 0; i < work.pairs && work.batch == 1; i++) {
        plain_object **victim = &live[work.victims[i]];
        end(self, *victim);
        game_code();
        *victim = initialise(take(self), i);
    }
    for (size_t done = 0; done < work.pairs && work.batch > 1; done += work.batch) {
        plain_object **victims = &live[done % work.live];
        for (size_t i = 0; i < work.batch; i++) {
            end(self, victims[i]);
        }
        game_code();
        for (size_t i = 0; i < work.batch; i++) {
            victims[i] = initialise(take(self), i);
        }
    }
}

static peer *fill(peer *self, const void *work, plain_object *(*take)(peer *)) {
    self->work = *(const churn_work *)work;
    self->live = must_allocate(self->work.live, sizeof(plain_object *));
    uint32_t *order = shuffled_numbers(self->work.live);
    for (size_t i = 0; i < self->work.live; i++) {
        self->live[order[i]] = initialise(take(self), i);
    }
    free(order);
    return self;
}

static void *floor_set_up(const void *work) {
    const size_t count = ((const churn_work *)work)->live;
    peer *self = must_allocate(1, sizeof *self);
    self->cells = must_allocate(count, sizeof(floor_cell));
    for (size_t i = count; i-- > 0;) {
        floor_end(self, &self->cells[i].object);
    }
    return fill(self, work, floor_take);
}

static void *malloc_set_up(const void *work) {
    peer *self = must_allocate(1, sizeof *self);
    self->allocate = malloc;
    self->release = free;
    return fill(self, work, heap_take);
}

/* Linking mimalloc would replace malloc for everyone. */
static void *mimalloc_set_up(const void *work) {
    peer *self = must_allocate(1, sizeof *self);
    if (is_smoke_test || uv_dlopen("libmimalloc.so", &self->library) != 0 ||
        uv_dlsym(&self->library, "mi_malloc", (void **)&self->allocate) != 0 ||
        uv_dlsym(&self->library, "mi_free", (void **)&self->release) != 0) {
        uv_dlclose(&self->library);
        free(self);
        return NULL;
    }
    return fill(self, work, heap_take);
}

static void floor_round(void *state) {
    churn(state, floor_end, floor_take);
}

static void heap_round(void *state) {
    churn(state, heap_end, heap_take);
}

static void tear_down(void *state) {
    peer *self = state;
    for (size_t i = 0; i < self->work.live && self->release != NULL; i++) {
        self->release(self->live[i]);
    }
    free(self->cells);
    free(self->live);
    free(self);
}

const runner floor_runner = {"the floor", floor_set_up, floor_round, tear_down};
const runner malloc_runner = {"malloc", malloc_set_up, heap_round, tear_down};
const runner mimalloc_runner = {"mimalloc", mimalloc_set_up, heap_round, tear_down};
