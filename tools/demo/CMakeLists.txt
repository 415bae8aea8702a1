pkg_check_modules(HATCHERY_SDL IMPORTED_TARGET sdl2>=2.0.10)
if(NOT HATCHERY_SDL_FOUND OR NOT TARGET samples)
    return()
endif()

add_executable(demo
    app.c
    autopilot.c
    combat.c
    components.c
    effects.c
    game.c
    hud.c
    main.c
    motion.c
    options.c
    overlay.c
    play.c
    pool_table.c
    quick_save.c
    scene.c
    screen.c
    screenshot.c
    ship.c
    stb.c
    text.c
    waves.c
)
# It looks for samples/ beside itself.
set_target_properties(demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
add_dependencies(demo samples)
target_compile_definitions(demo PRIVATE
    SDL_MAIN_HANDLED DEMO_SOURCE_ASSETS="${PROJECT_SOURCE_DIR}/assets/game")
target_compile_options(demo PRIVATE ${HATCHERY_STRICT_WARNINGS})
target_link_libraries(demo PRIVATE
    hatchery::hatchery hatchery_stb PkgConfig::HATCHERY_SDL $<$<BOOL:${UNIX}>:m>)

if(TARGET enet_link)
    target_sources(demo PRIVATE network.c)
    target_link_libraries(demo PRIVATE enet_link)
else()
    target_sources(demo PRIVATE network_absent.c)
endif()

if(TARGET test_support)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/demo ${PROJECT_BINARY_DIR}/tests/demo)
endif()
