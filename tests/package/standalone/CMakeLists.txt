cmake_minimum_required(VERSION 3.21)
project(game C)

add_subdirectory(${HATCHERY_FOLDER} hatchery)

add_executable(game ../game.c)
target_link_libraries(game PRIVATE hatchery::hatchery)

add_executable(loop_game ../loop_game.c)
target_link_libraries(loop_game PRIVATE hatchery::hatchery hatchery::libuv)
