# Inside another project only the library is built, and that project's settings are left alone.
if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_SHARED_LIBS "Build a shared library, not a static one" OFF)
    option(BUILD_TESTING "Build the tests" ON)
    set(HATCHERY_BUILD_TESTS ${BUILD_TESTING})
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(WIN32 AND NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
        # Windows finds a DLL beside the program. The expression keeps out a folder per build type.
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
    endif()

    get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(NOT is_multi_config AND NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
    endif()
endif()

option(HATCHERY_BUILD_TOOLS "Build the tools and the sample archives" ${PROJECT_IS_TOP_LEVEL})
option(HATCHERY_BUILD_EXAMPLES "Build the examples and the demo" ${PROJECT_IS_TOP_LEVEL})
option(HATCHERY_BUILD_BENCH "Build the benchmark, which needs a C++ compiler" OFF)
option(HATCHERY_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

set(HATCHERY_DEPENDENCIES auto CACHE STRING
    "system: use installed libraries; fetch: build pinned ones; auto: build what the system lacks")
set_property(CACHE HATCHERY_DEPENDENCIES PROPERTY STRINGS system fetch auto)
set(HATCHERY_DEPENDENCY_SOURCES "" CACHE PATH
    "A folder that holds the pinned sources, so that nothing is downloaded")
option(HATCHERY_WITH_EXPAT "Read XML sprite sheets, with Expat" ON)
option(HATCHERY_WITH_LZ4 "Read and write cooked textures, with LZ4" ON)

option(HATCHERY_WERROR "Treat warnings as errors" OFF)
option(HATCHERY_COVERAGE "Count the lines and branches that run" OFF)
option(HATCHERY_FUZZ "Link the fuzz targets with libFuzzer (Clang only)" OFF)
set(HATCHERY_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
