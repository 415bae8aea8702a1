#include "world/held_values.h"

#include <string.h>

#include "base/memory.h"

typedef enum part_kind {
    PART_MEMORY,
    PART_ASSET,
    PART_LINK,
    PART_DEFERRED,
} part_kind;

typedef struct held_part {
    struct held_part *next;
    part_kind kind;
    size_t memory_size;
    union {
        htch_asset asset;
        held_prefab *link;
        uintptr_t deferred;
    };
    _Alignas(DEFAULT_ALIGN) uint8_t memory[];
} held_part;

held_value *htch__held_create(htch_world *world, pool_record *pool, uint32_t offset,
                              uint32_t size) {
    held_value *held = htch__pool_alloc(world, pool, sizeof *held + size, DEFAULT_ALIGN);
    if (held != NULL) {
        *held = (held_value){.pool = pool, .offset = offset, .size = size};
    }
    return held;
}

void htch__held_free(htch_world *world, held_value *held) {
    while (held->parts != NULL) {
        held_part *part = held->parts;
        held->parts = part->next;
        if (part->kind == PART_ASSET) {
            htch__asset_drop(world->assets, part->asset, DROP_AND_CACHE);
        } else if (part->kind == PART_LINK) {
            htch__links_remove_linker(part->link);
        }
        htch__pool_free(world, held->pool, part, sizeof *part + part->memory_size);
    }
    htch__pool_free(world, held->pool, held, sizeof *held + held->size);
}

/* --- Parts --- */

static held_part *add_part(htch_world *world, held_value *held, part_kind kind, size_t size) {
    held_part *part = htch__pool_alloc(world, held->pool, sizeof *part + size, DEFAULT_ALIGN);
    if (part != NULL) {
        *part = (held_part){.next = held->parts, .kind = kind, .memory_size = size};
        held->parts = part;
    }
    return part;
}

void *htch__held_allocate(htch_world *world, held_value *held, size_t size) {
    held_part *part = add_part(world, held, PART_MEMORY, size);
    return part != NULL ? part->memory : NULL;
}

bool htch__held_add_asset(htch_world *world, held_value *held, htch_asset asset) {
    held_part *part = add_part(world, held, PART_ASSET, 0);
    if (part != NULL) {
        part->asset = asset;
        htch__asset_hold(world->assets, asset);
    }
    return part != NULL;
}

bool htch__held_add_link(htch_world *world, held_value *held, held_prefab *link) {
    held_part *part = add_part(world, held, PART_LINK, 0);
    if (part != NULL) {
        part->link = link;
        htch__links_add_linker(link);
    }
    return part != NULL;
}

bool htch__held_add_deferred(htch_world *world, held_value *held, const uint8_t *address) {
    held_part *part = add_part(world, held, PART_DEFERRED, 0);
    if (part != NULL) {
        part->deferred = (uintptr_t)address;
    }
    return part != NULL;
}

void htch__held_list_deferred(const held_value *held, byte_buffer *addresses) {
    for (const held_part *part = held->parts; part != NULL; part = part->next) {
        if (part->kind == PART_DEFERRED) {
            htch__buffer_append(addresses, &part->deferred, sizeof part->deferred);
        }
    }
}

/* --- Lives --- */

static held_value **values_of(slot_ref slot) {
    return (held_value **)slot.page->sides[SIDE_HELD] + slot.row;
}

void htch__held_attach(htch_world *world, slot_ref slot, held_value *held) {
    object_store *store = slot.page->store;
    held_value **link = values_of(slot);
    if (*link == NULL) {
        store->holding_lives++;
        store->idle_limit = 0;
        store->quiet_limit = 0;
    }
    while (*link != NULL && (*link)->offset != held->offset) {
        link = &(*link)->next;
    }
    if (*link != NULL) {
        held->next = (*link)->next;
        htch__held_free(world, *link);
    }
    *link = held;
}

const held_value *htch__held_find(slot_ref slot, uint32_t offset) {
    const held_value *held = slot.page->store->holding_lives > 0 ? *values_of(slot) : NULL;
    while (held != NULL && held->offset != offset) {
        held = held->next;
    }
    return held;
}

void htch__held_release(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    held_value **values = values_of(slot);
    store->holding_lives -= *values != NULL;
    while (*values != NULL) {
        held_value *held = *values;
        *values = held->next;
        /* An on_destroy hook may still read the field. */
        memcpy(htch__slot_object(slot) + held->offset, store->template + held->offset, held->size);
        htch__held_free(world, held);
    }
}

/* --- For htch_asset_why --- */

void htch__held_list(const held_value *held, hold_list *list, asset_holder holder) {
    for (const held_part *part = held->parts; part != NULL; part = part->next) {
        if (part->kind == PART_ASSET) {
            htch__holds_add_asset(list, part->asset, holder, HOLD_COUNTED);
        } else if (part->kind == PART_LINK) {
            htch__holds_add(list, part->link, holder, HOLD_COUNTED);
        }
    }
}

void htch__held_list_life(slot_ref slot, hold_list *list, asset_holder holder) {
    for (const held_value *held = *values_of(slot); held != NULL; held = held->next) {
        htch__held_list(held, list, holder);
    }
}
