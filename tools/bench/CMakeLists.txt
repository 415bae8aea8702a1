enable_language(CXX)

set(HATCHERY_ENTT_DIR "" CACHE PATH "The folder that holds entt/, for the benchmark")

add_executable(bench
    churn.c
    churn_hatchery.c
    churn_libraries.cpp
    churn_peers.c
    each.c
    growth.c
    main.c
    memory.c
    meter.c
    race.c
    scale.c
    scene.c
    timers.c
)
target_compile_features(bench PRIVATE cxx_std_17)
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:C>:${HATCHERY_STRICT_WARNINGS}>)
if(HATCHERY_ENTT_DIR)
    target_include_directories(bench SYSTEM PRIVATE ${HATCHERY_ENTT_DIR})
endif()
pkg_check_modules(HATCHERY_UV REQUIRED IMPORTED_TARGET libuv)
target_link_libraries(bench PRIVATE hatchery PkgConfig::HATCHERY_UV m)

if(HATCHERY_BUILD_TESTS)
    add_test(NAME bench_works COMMAND bench --smoke)
endif()
