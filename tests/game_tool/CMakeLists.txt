# A game with a tool of its own, for the tests that need components and types.
add_library(dungeon OBJECT dungeon.c)
target_include_directories(dungeon PUBLIC ${PROJECT_SOURCE_DIR}/include)

add_executable(dungeon_tool main.c)
target_link_libraries(dungeon_tool PRIVATE dungeon hatchery::tool)
add_executable(dungeon_play play.c)
target_link_libraries(dungeon_play PRIVATE dungeon hatchery::hatchery)

hatchery_runnable(runnable dungeon_tool $<TARGET_FILE:dungeon_tool>)
foreach(name IN ITEMS test_tool_game test_tool_faults)
    target_compile_definitions(${name} PRIVATE DUNGEON_TOOL="${runnable}")
    add_dependencies(${name} dungeon_tool)
endforeach()
target_sources(test_tool_faults PRIVATE $<TARGET_OBJECTS:dungeon>)

# The first python3 on the PATH may not be the one that has the system's packages.
find_program(HATCHERY_PYTHON python3 HINTS /usr/bin)
if(HATCHERY_PYTHON AND NOT CMAKE_CROSSCOMPILING)
    hatchery_add_test(test_tool_schema
        ${HATCHERY_PYTHON} ${PROJECT_SOURCE_DIR}/tests/integration/test_tool_schema.py)
    set_property(TEST test_tool_schema PROPERTY SKIP_RETURN_CODE 77)
    set_property(TEST test_tool_schema APPEND PROPERTY ENVIRONMENT
        STOCK_TOOL=$<TARGET_FILE:hatchery_tool>
        DUNGEON_TOOL=$<TARGET_FILE:dungeon_tool>
        DUNGEON_PLAY=$<TARGET_FILE:dungeon_play>
        DEMO_TOOL=$<$<TARGET_EXISTS:demo_tool>:$<TARGET_FILE:demo_tool>>)
endif()
