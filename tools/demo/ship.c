#include "ship.h"

#define TOP_SPEED 430
#define AGILITY 14
#define TILT 5
#define EDGE 36
#define REACH 64
#define MAX_DRONES 4
#define DRONE_SCORE 250
#define DRONE_DRIFT 70
#define ORBIT_RATE 130

typedef struct escort {
    int count, placed;
} escort;

void ship_launch(game_state *game) {
    const pose start = {FIELD_WIDTH / 2.0f, FIELD_HEIGHT - 110, 0};
    game->ship = game_launch(game, htch_pool_of(game->world, SHIP_KEY), start, MATCH_GROUP);
}

bool ship_carries(const game_state *game, htch_instance instance) {
    while (instance.id != 0 && instance.id != game->ship.id) {
        instance = htch_get_parent(game->world, instance);
    }
    return instance.id != 0;
}

/* The shield is a child with a timer of its own. */
bool ship_has_shield(const game_state *game) {
    return htch_get_child(game->world, game->ship, "shield").id != 0;
}

static void set_drift(game_state *game, htch_instance instance, float vx, float vy) {
    motion *move = htch_get(game->world, instance, game->ids.motion);
    if (move != NULL) {
        move->vx = vx;
        move->vy = vy;
    }
}

static void free_drone(game_state *game, actor self, void *user) {
    (void)user;
    if (ship_carries(game, self.instance)) {
        htch_set_parent(game->world, self.instance, (htch_instance){0});
        set_drift(game, self.instance, game_random(game, -40, 40), -DRONE_DRIFT);
    }
}

void ship_free_drones(game_state *game) {
    game_each_in_order(game, game->ids.drone, free_drone, NULL);
}

static void count_drone(game_state *game, actor self, void *user) {
    escort *drones = user;
    drones->count += ship_carries(game, self.instance);
}

/* One drone too many mends the ship instead. */
static void collect(game_state *game, actor self, escort *drones) {
    hull *body = htch_get(game->world, game->ship, game->ids.hull);
    game->match.score += DRONE_SCORE;
    if (drones->count < MAX_DRONES) {
        htch_set_parent(game->world, self.instance, game->ship);
        set_drift(game, self.instance, 0, 0);
        drones->count++;
    } else if (body != NULL) {
        body->damage = 0;
        htch_despawn(game->world, self.instance);
    }
}

static void fly_drone(game_state *game, actor self, void *user) {
    escort *drones = user;
    htch_vec3 *at = &self.transform->position;
    if (!ship_carries(game, self.instance)) {
        const pose ship = game_pose(game, game->ship);
        if (hypotf(ship.x - at->x, ship.y - at->y) < REACH) {
            collect(game, self, drones);
        }
        return;
    }
    const drone *helper = self.data;
    const float share = (float)drones->placed++ / (float)drones->count;
    const float angle = (game->clock * ORBIT_RATE + 360 * share) * RADIANS_PER_DEGREE;
    const float pull = 1 - expf(-AGILITY * game->dt);
    at->x += (helper->orbit * sinf(angle) - at->x) * pull;
    at->y += (helper->orbit * cosf(angle) * 0.7f - at->y) * pull;
    self.transform->rotation = rotation_of(at->x / 16);
}

static void steer(const game_state *game, motion *move, htch_transform *place) {
    const controls *stick = &game->controls;
    const float speed = TOP_SPEED / fmaxf(hypotf(stick->x, stick->y), 1);
    const float pull = 1 - expf(-AGILITY * game->dt);
    move->vx += (stick->x * speed - move->vx) * pull;
    move->vy += (stick->y * speed - move->vy) * pull;
    place->position.x = clamp(place->position.x, EDGE, FIELD_WIDTH - EDGE);
    place->position.y = clamp(place->position.y, EDGE, FIELD_HEIGHT - EDGE);
    place->rotation = rotation_of(TILT * move->vx / TOP_SPEED);
}

void ship_step(game_state *game) {
    motion *move = htch_get(game->world, game->ship, game->ids.motion);
    if (move != NULL) {
        steer(game, move, htch_get_transform(game->world, game->ship));
        escort drones = {0};
        game_each(game, game->ids.drone, count_drone, &drones);
        game_each_in_order(game, game->ids.drone, fly_drone, &drones);
    }
}
