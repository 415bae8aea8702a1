/* [H5] Iteration, with a visitor that makes calls. Each level of nesting has a bit in a life's
 * `visits_due` and `visits_allowed`. */
#include <inttypes.h>

#include "calls.h"
#include "dice.h"

typedef struct visit {
    htch_query query;
    uint32_t bit;
} visit;

static life *check_row(const htch_batch *batch, size_t row, const visit *current) {
    const htch_instance handle = htch_batch_instance(batch, row);
    life *subject = life_find(handle);
    EXPECT(subject && subject->state == HTCH_ACTIVE && (subject->visits_allowed & current->bit),
           "[H5] %" PRIx64 " should not be visited", handle.id);
    subject->visits_allowed &= ~current->bit;
    subject->visits_due &= ~current->bit;
    EXPECT(htch_batch_transform(batch, row) == subject->address, "a batch has a wrong transform");
    if (current->query.with[0].id != 0) {
        EXPECT(htch_batch_data(batch, 0, row) ==
                   htch_get(model.world, handle, current->query.with[0]),
               "a batch has wrong data");
    }
    return subject;
}

static void on_batch(const htch_batch *batch, void *user) {
    life *rows[256] = {0};
    EXPECT(batch->count > 0 && batch->count <= COUNT_OF(rows), "a batch of %zu", batch->count);
    TRACE("batch of %zu from %" PRIx64, batch->count, htch_batch_instance(batch, 0).id);
    observe();
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        rows[i] = check_row(batch, i, user);
        rows[i]->pins++;
    }
    const uint32_t nested_calls = model.nested_calls;
    model.depth++;
    act_in_callback(rows[below((uint32_t)count)]);
    model.depth--;
    for (size_t i = 0; i < count; i++) {
        if (model.nested_calls != nested_calls) {
            EXPECT(htch_batch_instance(batch, i).id == rows[i]->handle.id, "[H5] a row changed");
            check_marks(rows[i]);
        }
        rows[i]->pins--;
    }
}

static void expect_visits(uint32_t parts, const pool *only, uint32_t bit) {
    if (model.visit_depth == 0) {
        model.visits_began = ++model.sequence;
    }
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        subject->visits_allowed &= ~bit;
        if (!life_is_live(subject) || (life_parts(subject) & parts) != parts ||
            (only && only != life_pool(subject))) {
            continue;
        }
        if (subject->state == HTCH_ACTIVE && subject->activated < model.visits_began) {
            subject->visits_allowed |= bit;
            subject->visits_due |= bit;
        }
    }
}

void call_each(void) {
    visit current = {.bit = BIT(model.visit_depth)};
    uint32_t parts = 0;
    for (uint32_t i = 0, count = below(3); i < count; i++) {
        const uint32_t kind = one_in(2) ? PART_PLAIN : below(PARTS);
        current.query.with[i] = model.components[kind];
        parts |= BIT(kind);
    }
    const pool *only = one_in(3) ? &any_family()->pools[one_in(2) ? 0 : below(NODES)] : NULL;
    current.query.pool = only ? only->id : (htch_pool){0};
    CALL("each with components %x, pool %u", parts, current.query.pool.id);
    expect_visits(parts, only, current.bit);

    model.visit_depth++;
    const htch_status status = htch_each(model.world, &current.query, on_batch, &current);
    model.visit_depth--;
    EXPECT_STATUS(status, BIT(HTCH_OK));
    observe();
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        EXPECT(!(subject->visits_due & current.bit) || subject->state == HTCH_DEAD,
               "[H5] %" PRIx64 " was not visited", subject->handle.id);
        subject->visits_due &= ~current.bit;
    }
}
