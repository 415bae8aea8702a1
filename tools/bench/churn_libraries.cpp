// The peers that are C++ libraries. Each takes part if its header is on the include path.
#include <cstdlib>
#include <vector>

#include "churn.h"

#if __has_include(<entt/entity/registry.hpp>)
#include <entt/entity/registry.hpp>
#define HAS_ENTT
#endif

#if __has_include(<boost/pool/pool.hpp>)
#include <boost/pool/pool.hpp>
#define HAS_BOOST
#endif

namespace {

template <typename Pool> class Churn {
  public:
    static void *set_up(const void *work) {
        return new Churn(*static_cast<const churn_work *>(work));
    }

    static void round(void *state) {
        auto *self = static_cast<Churn *>(state);
        if (self->work.batch == 1) {
            self->one_at_a_time();
        } else {
            self->in_batches();
        }
    }

    static void tear_down(void *state) {
        delete static_cast<Churn *>(state);
    }

  private:
    explicit Churn(const churn_work &given) : work(given), live(given.live) {
        uint32_t *order = shuffled_numbers(work.live);
        for (size_t i = 0; i < work.live; i++) {
            live[order[i]] = pool.make(i);
        }
        std::free(order);
    }

    void one_at_a_time() {
        for (size_t i = 0; i < work.pairs; i++) {
            auto &victim = live[work.victims[i]];
            pool.end(victim);
            game_code();
            victim = pool.make(i);
        }
    }

    void in_batches() {
        for (size_t done = 0; done < work.pairs; done += work.batch) {
            auto *victims = &live[done % work.live];
            for (size_t i = 0; i < work.batch; i++) {
                pool.end(victims[i]);
            }
            game_code();
            for (size_t i = 0; i < work.batch; i++) {
                victims[i] = pool.make(i);
            }
        }
    }

    churn_work work;
    Pool pool;
    std::vector<typename Pool::Handle> live;
};

template <typename Pool> constexpr runner runner_of(const char *name) noexcept {
    return {name, Churn<Pool>::set_up, Churn<Pool>::round, Churn<Pool>::tear_down};
}

[[maybe_unused]] void *absent(const void * /*work*/) {
    return nullptr;
}

#ifdef HAS_ENTT
class EnttPool {
  public:
    using Handle = entt::entity;

    // Through the storages, which spares EnTT a look-up by type for each component.
    Handle make(size_t i) {
        const Handle entity = registry.create();
        transforms.emplace(entity, object_template.transform).position = churn_position(i);
        bodies.emplace(entity, object_template.motion);
        return entity;
    }

    void end(Handle entity) {
        registry.destroy(entity);
    }

  private:
    entt::registry registry;
    entt::storage_for_t<htch_transform> &transforms = registry.storage<htch_transform>();
    entt::storage_for_t<body> &bodies = registry.storage<body>();
};
#endif

#ifdef HAS_BOOST
class BoostPool {
  public:
    using Handle = plain_object *;

    Handle make(size_t i) {
        auto *object = static_cast<plain_object *>(pool.malloc());
        *object = object_template;
        object->transform.position = churn_position(i);
        return object;
    }

    void end(Handle object) {
        pool.free(object);
    }

  private:
    boost::pool<> pool{sizeof(plain_object)};
};
#endif

} // namespace

#ifdef HAS_ENTT
const runner entt_runner = runner_of<EnttPool>("EnTT");
#else
const runner entt_runner = {"EnTT", absent, nullptr, nullptr};
#endif

#ifdef HAS_BOOST
const runner boost_runner = runner_of<BoostPool>("Boost.Pool");
#else
const runner boost_runner = {"Boost.Pool", absent, nullptr, nullptr};
#endif
