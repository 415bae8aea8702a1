cmake_minimum_required(VERSION 3.21)
project(hatchery
    VERSION 0.1.0
    DESCRIPTION "Asynchronous, asset-backed object pools for games"
    LANGUAGES C)

# The SONAME's number. It goes up when a public struct grows.
set(HATCHERY_ABI_VERSION 0)

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

if(HATCHERY_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
