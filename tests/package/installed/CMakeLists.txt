cmake_minimum_required(VERSION 3.21)
project(game C)

find_package(hatchery 0.1 REQUIRED)

add_executable(game ../game.c)
target_link_libraries(game PRIVATE hatchery::hatchery)

add_executable(tool ../tool.c)
target_link_libraries(tool PRIVATE hatchery::tool)
