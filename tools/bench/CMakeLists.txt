enable_language(CXX)

set(HATCHERY_ENTT_DIR "" CACHE PATH "The folder that holds entt/, for the benchmark")

add_executable(bench
    attached.c
    child.c
    churn.c
    churn_hatchery.c
    churn_libraries.cpp
    churn_peers.c
    each.c
    frames.c
    gameplay.c
    gameplay_hand.c
    gameplay_hatchery.c
    growth.c
    inputs.c
    levels.c
    loading.c
    main.c
    memory.c
    meter.c
    mounting.c
    pixels.c
    race.c
    replication.c
    scale.c
    scene.c
    streams.c
    timers.c
    tracing.c
)
# Named even where it is the default, for clang-tidy has an older one.
set_target_properties(bench PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON)
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:C>:${HATCHERY_STRICT_WARNINGS}>)
if(HATCHERY_ENTT_DIR)
    target_include_directories(bench SYSTEM PRIVATE ${HATCHERY_ENTT_DIR})
endif()
target_link_libraries(bench PRIVATE hatchery hatchery_libuv m)

if(TARGET enet_link)
    target_sources(bench PRIVATE net.c)
    target_link_libraries(bench PRIVATE enet_link)
else()
    target_sources(bench PRIVATE net_absent.c)
endif()

# Loading is compared between whole programs: the tool, and one for each peer.
if(NOT HATCHERY_BUILD_TOOLS)
    message(FATAL_ERROR "HATCHERY_BUILD_BENCH needs HATCHERY_BUILD_TOOLS")
endif()
target_link_libraries(bench PRIVATE hatchery_physfs)
add_dependencies(bench hatchery_tool)
target_compile_definitions(bench PRIVATE
    BENCH_TOOL="$<TARGET_FILE:hatchery_tool>"
    BENCH_SAMPLES="${PROJECT_SOURCE_DIR}/assets/game")

function(add_peer name macro)
    add_executable(${name} ${name}.c peer_loader.c)
    target_link_libraries(${name} PRIVATE hatchery_physfs ${ARGN})
    add_dependencies(bench ${name})
    target_compile_definitions(bench PRIVATE ${macro}="$<TARGET_FILE:${name}>")
endfunction()

add_peer(peer_stb BENCH_STB_PEER m)
target_link_libraries(peer_stb PRIVATE hatchery_stb)
pkg_check_modules(HATCHERY_SDL_IMAGE IMPORTED_TARGET SDL2_image)
if(HATCHERY_SDL_IMAGE_FOUND)
    add_peer(peer_sdl BENCH_SDL_PEER PkgConfig::HATCHERY_SDL_IMAGE)
endif()

if(HATCHERY_BUILD_TESTS)
    add_test(NAME bench_works COMMAND bench --smoke)
endif()
