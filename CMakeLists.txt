cmake_minimum_required(VERSION 3.21)
project(hatchery VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(HATCHERY_DEPS REQUIRED IMPORTED_TARGET
    libuv physfs libdeflate jansson libutf8proc expat liblz4 libjpeg)
pkg_check_modules(HATCHERY_STB REQUIRED stb)

add_library(hatchery_objects OBJECT)
target_include_directories(hatchery_objects PUBLIC include src)
target_include_directories(hatchery_objects SYSTEM PUBLIC ${HATCHERY_STB_INCLUDE_DIRS})
target_link_libraries(hatchery_objects PUBLIC PkgConfig::HATCHERY_DEPS Threads::Threads m)
target_compile_definitions(hatchery_objects PRIVATE HATCHERY_VERSION="${PROJECT_VERSION}"
    HATCHERY_HAS_EXPAT HATCHERY_HAS_LZ4 HATCHERY_HAS_JPEG)
target_compile_options(hatchery_objects PRIVATE -Wall -Wextra -Wconversion -Wshadow -Werror)
add_subdirectory(src)

add_library(hatchery)
target_link_libraries(hatchery PUBLIC hatchery_objects)

enable_testing()
add_subdirectory(tests)
