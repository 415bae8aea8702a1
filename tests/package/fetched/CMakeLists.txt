cmake_minimum_required(VERSION 3.21)
project(game C)
include(CTest)

include(FetchContent)
FetchContent_Declare(hatchery GIT_REPOSITORY ${HATCHERY_URL} GIT_TAG main)
FetchContent_MakeAvailable(hatchery)

add_executable(game ../game.c)
target_link_libraries(game PRIVATE hatchery::hatchery)

add_executable(tool EXCLUDE_FROM_ALL ../tool.c)
target_link_libraries(tool PRIVATE hatchery::tool)
