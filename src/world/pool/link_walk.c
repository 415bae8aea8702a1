#include "world/pool/link_walk.h"

#include <string.h>

#include "base/error.h"

/* A longer chain of links is cut short in a message. */
#define MOST_LINKS_SHOWN 8

link_walk htch__link_walk_begin(htch_world *world, walk_level level) {
    return (link_walk){.level = level, .id = ++world->links.walks};
}

bool htch__link_walk_has(const link_walk *walk, const held_prefab *held) {
    return held->places[walk->level].walk == walk->id;
}

bool htch__link_walk_add(link_walk *walk, held_prefab *held, held_prefab *asker,
                         uint32_t asker_link) {
    if (htch__link_walk_has(walk, held)) {
        return false;
    }
    held->places[walk->level] = (walk_place){walk->id, NULL, asker, asker_link};
    *(walk->last != NULL ? &walk->last->places[walk->level].next : &walk->first) = held;
    walk->last = held;
    return true;
}

link_walk htch__link_walk_from(held_prefab *start, walk_level level) {
    link_walk walk = htch__link_walk_begin(start->world, level);
    htch__link_walk_add(&walk, start, NULL, 0);
    return walk;
}

void htch__link_walk_add_links(link_walk *walk, held_prefab *held,
                               bool (*wanted)(const held_prefab *)) {
    for (uint32_t i = 0; i < held->link_count; i++) {
        if (wanted == NULL || wanted(held->links[i])) {
            htch__link_walk_add(walk, held->links[i], held, i);
        }
    }
}

held_prefab *htch__link_walk_next(const link_walk *walk, const held_prefab *held) {
    return held->places[walk->level].next;
}

static void append_asker(const held_prefab *asker, uint32_t link_index) {
    if (!asker->is_prefab || link_index >= htch__held_document(asker)->link_count) {
        const bool is_link = asker->links[link_index]->is_prefab;
        htch__error_append("; %s %s", is_link ? "linked from" : "needed by", asker->key);
        return;
    }
    const value *link = htch__held_document(asker)->links[link_index];
    const text_place at = htch__value_place(link);
    htch__error_append("; linked from %s:%u:%u", htch__value_file(link), at.line, at.column);
    if (strcmp(htch__value_file(link), asker->key) != 0) {
        htch__error_append(", for %s", asker->key);
    }
}

void htch__link_walk_explain(const held_prefab *held) {
    for (int shown = 0; held->places[OUTER_WALK].asker != NULL; shown++) {
        const walk_place *place = &held->places[OUTER_WALK];
        held = place->asker;
        if (shown < MOST_LINKS_SHOWN) {
            append_asker(held, place->asker_link);
        } else if (held->places[OUTER_WALK].asker == NULL) {
            htch__error_append("; and so on, from %s", held->key);
        }
    }
}

/* --- Trails to a fault --- */

bool htch__trail_is_fresh(const held_prefab *held) {
    return held->trail.found_at == held->world->links.edits;
}

void htch__trail_leave(held_prefab *cause) {
    fault_trail trail = {.found_at = cause->world->links.edits, .cause = cause};
    int steps = 0;
    for (held_prefab *held = cause; held != NULL; held = held->places[OUTER_WALK].asker) {
        trail.shown_from = steps++ <= MOST_LINKS_SHOWN ? held : trail.shown_from;
        held->trail = htch__trail_is_fresh(held) ? held->trail : trail;
        trail.link = held->places[OUTER_WALK].asker_link;
    }
}

held_prefab *htch__trail_jump(held_prefab *held) {
    held_prefab *at = held->trail.shown_from;
    if (at != held) {
        at->places[OUTER_WALK].asker = held;
    }
    for (; at != held->trail.cause; at = at->links[at->trail.link]) {
        walk_place *next = &at->links[at->trail.link]->places[OUTER_WALK];
        next->asker = at;
        next->asker_link = at->trail.link;
    }
    return at;
}
