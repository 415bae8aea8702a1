#include "autopilot.h"

#include "ship.h"

#define HOME_Y (FIELD_HEIGHT - 130)
#define LOOK_AHEAD 0.25f
#define SAFE_DISTANCE 85

typedef struct plan {
    pose ship, goal;
    float goal_cost;
    float dodge_x, dodge_y;
} plan;

static void consider(plan *route, pose goal, float cost) {
    if (cost < route->goal_cost) {
        route->goal = goal;
        route->goal_cost = cost;
    }
}

/* Pushes away from where the danger will soon be. */
static void dodge(game_state *game, plan *route, htch_instance danger, float radius) {
    const motion *move = htch_get(game->world, danger, game->ids.motion);
    const pose place = game_pose(game, danger);
    const float dx = route->ship.x - place.x - (move != NULL ? move->vx * LOOK_AHEAD : 0);
    const float dy = route->ship.y - place.y - (move != NULL ? move->vy * LOOK_AHEAD : 0);
    const float distance = fmaxf(hypotf(dx, dy), 1);
    const float push = 6 * clamp(1 - (distance - radius) / SAFE_DISTANCE, 0, 1);
    route->dodge_x += push * dx / distance;
    route->dodge_y += push * dy / distance;
}

static void see_hull(game_state *game, actor self, void *user) {
    plan *route = user;
    const hull *body = self.data;
    const pose place = game_pose(game, self.instance);
    if (body->friendly) {
        return;
    }
    dodge(game, route, self.instance, body->radius);
    if (place.y > 90 && place.y < route->ship.y - 80) {
        consider(route, (pose){place.x, HOME_Y, 0}, fabsf(place.x - route->ship.x) - place.y / 2);
    }
}

static void see_shot(game_state *game, actor self, void *user) {
    const shot *bullet = self.data;
    if (!bullet->friendly) {
        dodge(game, user, self.instance, 0);
    }
}

static void see_drone(game_state *game, actor self, void *user) {
    const pose place = game_pose(game, self.instance);
    if (!ship_carries(game, self.instance) && place.y > FIELD_HEIGHT / 2.0f) {
        consider(user, place, -FIELD_HEIGHT - place.y);
    }
}

controls autopilot_controls(game_state *game) {
    plan route = {
        .ship = game_pose(game, game->ship),
        .goal = {FIELD_WIDTH / 2.0f, HOME_Y, 0},
        .goal_cost = INFINITY,
    };
    game_each_in_order(game, game->ids.hull, see_hull, &route);
    game_each_in_order(game, game->ids.shot, see_shot, &route);
    game_each_in_order(game, game->ids.drone, see_drone, &route);
    return (controls){
        .x = clamp(clamp((route.goal.x - route.ship.x) / 70, -0.8f, 0.8f) + route.dodge_x, -1, 1),
        .y = clamp(clamp((route.goal.y - route.ship.y) / 90, -0.6f, 0.6f) + route.dodge_y, -1, 1),
        .fire = true,
    };
}
