cmake_minimum_required(VERSION 3.21)
project(hatchery
    VERSION 0.2.0
    DESCRIPTION "Asynchronous, asset-backed object pools for games"
    LANGUAGES C)

# The SONAME's number. It goes up when a public struct grows.
set(HATCHERY_ABI_VERSION 0)

include(GNUInstallDirs)
include(cmake/Options.cmake)
# The dependencies come first, so that our warnings and definitions do not reach them.
include(cmake/Dependencies.cmake)
include(cmake/Compiler.cmake)
include(cmake/Library.cmake)

add_subdirectory(tools/cli)
if(HATCHERY_BUILD_TOOLS)
    # The samples are packed by the tool, which a cross build can run only in an emulator.
    if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
        add_subdirectory(assets)
    endif()
endif()

if(HATCHERY_INSTALL)
    include(cmake/Install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/Package.cmake)
    endif()
endif()

if(HATCHERY_BUILD_TESTS)
    enable_testing()
    include(cmake/Emulator.cmake)
    add_subdirectory(tests)
endif()

if(HATCHERY_BUILD_EXAMPLES)
    add_subdirectory(examples)
    add_subdirectory(tools/demo)
endif()

if(HATCHERY_BUILD_BENCH)
    add_subdirectory(tools/bench)
endif()
