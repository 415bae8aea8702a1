pkg_check_modules(HATCHERY_SDL IMPORTED_TARGET sdl2>=2.0.10)
if(NOT HATCHERY_SDL_FOUND OR NOT TARGET samples)
    return()
endif()

# The components and all that their hooks need, which the demo shares with its tool.
add_library(demo_components STATIC combat.c components.c effects.c game.c ship.c)
target_compile_definitions(demo_components PUBLIC SDL_MAIN_HANDLED)
target_link_libraries(demo_components PUBLIC
    hatchery::hatchery PkgConfig::HATCHERY_SDL $<$<BOOL:${UNIX}>:m>)

add_executable(demo_tool tool.c)
target_link_libraries(demo_tool PRIVATE demo_components hatchery::tool)

add_executable(demo
    app.c
    autopilot.c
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
    stb.c
    text.c
    waves.c
)
# The demo looks for samples/ beside itself.
set_target_properties(demo demo_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
add_dependencies(demo samples)
target_compile_definitions(demo PRIVATE DEMO_SOURCE_ASSETS="${PROJECT_SOURCE_DIR}/assets/game")
target_link_libraries(demo PRIVATE demo_components hatchery_stb)
foreach(name IN ITEMS demo demo_components demo_tool)
    target_compile_options(${name} PRIVATE ${HATCHERY_STRICT_WARNINGS})
endforeach()

if(TARGET enet_link)
    target_sources(demo PRIVATE network.c)
    target_link_libraries(demo PRIVATE enet_link)
else()
    target_sources(demo PRIVATE network_absent.c)
endif()

if(TARGET test_support)
    hatchery_add_test(demo_assets demo_tool check -m ${PROJECT_SOURCE_DIR}/assets/game
        -m ${PROJECT_SOURCE_DIR}/assets/mod shooter/** levels/**)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/demo ${PROJECT_BINARY_DIR}/tests/demo)
endif()
