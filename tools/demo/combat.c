#include "combat.h"

#include "ship.h"

#define MAX_TARGETS 512
#define SHOT_RADIUS 5
#define RAM_DAMAGE 6
#define ENEMY_FLASH 0.07f
/* The ship cannot be hit again while it flashes. */
#define SHIP_FLASH 1.2f

typedef struct target {
    htch_instance instance;
    hull *body; /* it does not move while the instance lives */
    pose place;
} target;

typedef struct target_list {
    target items[MAX_TARGETS];
    size_t count;
} target_list;

static bool wants_to_fire(const game_state *game, actor self, pose place) {
    const gun *weapon = self.data;
    if (weapon->manual) {
        return game->controls.fire && ship_carries(game, self.instance);
    }
    return place.y > 0 && place.y < FIELD_HEIGHT * 0.7f && game_is_alive(game, game->ship);
}

static void work_gun(game_state *game, actor self, void *user) {
    (void)user;
    gun *weapon = self.data;
    pose place = game_pose(game, self.instance);
    if (weapon->aimed && game_is_alive(game, game->ship)) {
        const pose ship = game_pose(game, game->ship);
        const float turn = heading_of(ship.x - place.x, ship.y - place.y) - place.angle;
        self.transform->rotation = rotation_of(angle_of(self.transform->rotation) + turn);
        place.angle += turn;
    }
    weapon->cooldown -= game->dt;
    if (weapon->cooldown > 0 || !wants_to_fire(game, self, place)) {
        return;
    }
    weapon->cooldown = weapon->interval * (weapon->manual ? 1 : game_random(game, 0.8f, 1.2f));
    place.angle -= weapon->spread * (float)(weapon->count - 1) / 2;
    for (int i = 0; i < weapon->count; i++) {
        game_launch(game, weapon->shot, place, MATCH_GROUP);
        place.angle += weapon->spread;
    }
}

static void list_target(game_state *game, actor self, void *user) {
    target_list *targets = user;
    hull *body = self.data;
    const pose place = game_pose(game, self.instance);
    body->flash = fmaxf(body->flash - game->dt, 0);
    if (targets->count < MAX_TARGETS && place.y > -body->radius / 2) {
        targets->items[targets->count++] = (target){self.instance, body, place};
    }
}

static const target *find_hit(const game_state *game, const target_list *targets, pose place,
                              float radius, bool friendly) {
    for (size_t i = 0; i < targets->count; i++) {
        const target *other = &targets->items[i];
        if (game_is_alive(game, other->instance) && other->body->friendly != friendly &&
            hypotf(other->place.x - place.x, other->place.y - place.y) <
                radius + other->body->radius) {
            return other;
        }
    }
    return NULL;
}

static void hurt(game_state *game, htch_instance victim, int32_t damage) {
    hull *body = htch_get(game->world, victim, game->ids.hull);
    if (body->friendly && (body->flash > 0 || ship_has_shield(game))) {
        return;
    }
    body->damage += damage;
    body->flash = body->friendly ? SHIP_FLASH : ENEMY_FLASH;
    if (body->friendly) {
        game->shake = fmaxf(game->shake, 9);
    }
    if (body->damage >= body->health) {
        game->match.score += body->score;
        htch_despawn(game->world, victim);
    }
}

static void land_shot(game_state *game, actor self, void *user) {
    const shot *bullet = self.data;
    const pose place = game_pose(game, self.instance);
    const target *hit = find_hit(game, user, place, SHOT_RADIUS, bullet->friendly);
    if (hit != NULL) {
        hurt(game, hit->instance, bullet->damage);
        htch_despawn(game->world, self.instance);
    }
}

static void ram(game_state *game, const target_list *targets) {
    const hull *body = htch_get(game->world, game->ship, game->ids.hull);
    if (body == NULL || body->flash > 0) {
        return;
    }
    const target *hit = find_hit(game, targets, game_pose(game, game->ship), body->radius, true);
    if (hit != NULL) {
        hurt(game, hit->instance, ship_has_shield(game) ? 1 : RAM_DAMAGE);
        hurt(game, game->ship, 1);
    }
}

void combat_step(game_state *game) {
    target_list targets = {0};
    game_each_in_order(game, game->ids.gun, work_gun, NULL);
    game_each_in_order(game, game->ids.hull, list_target, &targets);
    game_each_in_order(game, game->ids.shot, land_shot, &targets);
    ram(game, &targets);
}

void combat_leave_wreck(const htch_hook_event *event, void *user) {
    game_state *game = user;
    const wreck *remains = event->data;
    if (event->reason != HTCH_REASON_CALL && event->reason != HTCH_REASON_PARENT) {
        return;
    }
    pose place = game_pose(game, event->instance);
    place.angle = game_random(game, 0, 360);
    game_launch(game, remains->effect, place, 0);
    if (game->is_spectator) {
        return;
    }

    for (int i = 0; i < remains->piece_count; i++) {
        place.angle = game_random(game, 115, 245);
        game_launch(game, remains->pieces, place, MATCH_GROUP);
    }
    if (game_random(game, 0, 1) < remains->prize_chance) {
        game_launch(game, remains->prize, (pose){place.x, place.y, 0}, MATCH_GROUP);
    }
    if (event->instance.id == game->ship.id) {
        ship_free_drones(game);
    }
}
