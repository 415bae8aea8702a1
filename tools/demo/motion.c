#include "motion.h"

#define SWAY_RATE 1.3f
#define BRAKING_DISTANCE 120

static void home_in(const game_state *game, motion *move, htch_transform *place) {
    const pose target = game_pose(game, game->ship);
    const float heading = heading_of(move->vx, move->vy);
    const float wanted = heading_of(target.x - place->position.x, target.y - place->position.y);
    const float most = move->homing * game->dt;
    const float angle = heading + clamp(remainderf(wanted - heading, 360), -most, most);
    const float speed = hypotf(move->vx, move->vy);
    move->vx = speed * sinf(angle * RADIANS_PER_DEGREE);
    move->vy = -speed * cosf(angle * RADIANS_PER_DEGREE);
    place->rotation = rotation_of(angle);
}

static bool has_left(const motion *move, htch_vec3 at) {
    return at.x < -move->margin || at.x > FIELD_WIDTH + move->margin ||
           at.y > FIELD_HEIGHT + move->margin || (at.y < -move->margin && move->vy < 0);
}

static void advance(game_state *game, actor self, void *user) {
    (void)user;
    motion *move = self.data;
    htch_vec3 *at = &self.transform->position;
    const float dt = game->dt;

    if (move->homing > 0 && game_is_alive(game, game->ship)) {
        home_in(game, move, self.transform);
    }
    if (move->spin != 0) {
        const float angle = angle_of(self.transform->rotation) + move->spin * dt;
        self.transform->rotation = rotation_of(angle);
    }
    const float kept = expf(-move->drag * dt);
    const float brake =
        move->stop_y > 0 ? clamp((move->stop_y - at->y) / BRAKING_DISTANCE, 0, 1) : 1;
    move->vx *= kept;
    move->vy *= kept;
    move->age += dt;
    at->x += (move->vx + move->sway * cosf(move->age * SWAY_RATE)) * dt;
    at->y += move->vy * brake * dt;

    /* Ending by timer leaves no wreck, here or on a client, which is told the same reason. */
    if (!game->is_spectator && has_left(move, *at) &&
        htch_get_parent(game->world, self.instance).id == 0) {
        htch_despawn_after(game->world, self.instance, 0);
    }
}

void motion_step(game_state *game) {
    game_each(game, game->ids.motion, advance, NULL);
}
