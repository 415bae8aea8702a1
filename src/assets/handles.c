#include "assets/handles.h"

#include "base/error.h"
#include "base/memory.h"

static bool add_free_slot(handle_table *table) {
    if (table->count == UINT32_MAX) {
        (void)htch__no_memory();
        return false;
    }
    handle_slot *slots = htch__grow(table->allocator, table->slots, &table->capacity,
                                    table->count + 1, sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    table->slots = slots;
    slots[table->count++] = (handle_slot){.generation = 1};
    table->first_free = (uint32_t)table->count;
    return true;
}

uint64_t htch__handles_add(handle_table *table, void *target) {
    if (table->first_free == 0 && !add_free_slot(table)) {
        return 0;
    }
    const uint32_t index = table->first_free - 1;
    handle_slot *slot = &table->slots[index];
    table->first_free = slot->next_free;
    slot->target = target;
    return (uint64_t)slot->generation << 32U | index;
}

void *htch__handles_get(const handle_table *table, uint64_t id) {
    const uint32_t index = (uint32_t)id;
    if (index >= table->count || table->slots[index].generation != id >> 32U) {
        return NULL;
    }
    return table->slots[index].target;
}

void htch__handles_remove(handle_table *table, uint64_t id) {
    if (htch__handles_get(table, id) == NULL) {
        return;
    }
    const uint32_t index = (uint32_t)id;
    handle_slot *slot = &table->slots[index];
    slot->target = NULL;
    /* A slot that has used its last generation is retired. */
    if (slot->generation < UINT32_MAX) {
        slot->generation++;
        slot->next_free = table->first_free;
        table->first_free = index + 1;
    }
}

void htch__handles_free(handle_table *table) {
    htch__free(table->allocator, table->slots, table->capacity * sizeof *table->slots);
    *table = (handle_table){.allocator = table->allocator};
}
