/* From C++17: owners that clean up, exceptions for statuses, and lambdas as callbacks.
 *
 *     build/examples/cpp17 build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace {

using Assets = std::unique_ptr<htch_assets, decltype(&htch_assets_destroy)>;
using World = std::unique_ptr<htch_world, decltype(&htch_world_destroy)>;

// The library copies components as bytes, and runs no constructor or destructor.
struct Projectile {
    float speed;
    htch_pool on_hit;
};
static_assert(std::is_trivially_copyable_v<Projectile> && std::is_standard_layout_v<Projectile>);

// Not for use in a callback: an exception must never pass through the library.
void check(htch_status status) {
    if (status != HTCH_OK) {
        throw std::runtime_error(htch_last_error());
    }
}

template <typename T, typename Visit>
void each(htch_world *world, htch_component component, Visit visit) {
    htch_query query{};
    query.with[0] = component;
    const auto visit_batch = [](const htch_batch *batch, void *user) noexcept {
        for (size_t i = 0; i < batch->count; i++) {
            auto *data = static_cast<T *>(htch_batch_data(batch, 0, i));
            (*static_cast<Visit *>(user))(*data, *htch_batch_transform(batch, i));
        }
    };
    check(htch_each(world, &query, visit_batch, &visit));
}

void play(htch_world *world) {
    const std::array<htch_field, 2> fields{{
        HTCH_FIELD(Projectile, speed, HTCH_FIELD_F32),
        HTCH_FIELD(Projectile, on_hit, HTCH_FIELD_POOL),
    }};
    htch_component_desc component{}; // the braces give every default
    component.name = "projectile";
    component.size = sizeof(Projectile);
    component.fields = fields.data();
    component.field_count = fields.size();
    htch_component projectiles{};
    check(htch_component_register(world, &component, &projectiles));

    htch_spawn_desc spawn{};
    spawn.position = {0, 10, 0};
    spawn.on_complete = [](const htch_spawn_event *event, void * /*user*/) noexcept {
        std::printf("spawn: %s\n", htch_status_name(event->status));
    };
    check(htch_spawn_async(world, htch_pool_of(world, "effects/fireball.prefab"), &spawn, nullptr));
    check(htch_wait(world, HTCH_FOREVER));

    const float dt = 0.5f;
    each<Projectile>(world, projectiles, [&](const Projectile &shot, htch_transform &place) {
        place.position.y += shot.speed * dt;
        std::printf("at y = %g, to end in %s\n", place.position.y,
                    htch_pool_key(world, shot.on_hit));
    });
}

} // namespace

int main(int argc, char **argv) try {
    htch_assets *new_assets = nullptr;
    check(htch_assets_create(nullptr, &new_assets));
    const Assets assets(new_assets, htch_assets_destroy);
    check(htch_mount(assets.get(), argc > 1 ? argv[1] : "game.zip", nullptr));

    htch_world_desc desc{};
    desc.ignore_unknown_components = true;
    htch_world *new_world = nullptr;
    check(htch_world_create(assets.get(), &desc, &new_world));
    const World world(new_world, htch_world_destroy);

    play(world.get());
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
