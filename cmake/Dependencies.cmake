# Takes each dependency from the system or has it built, as HATCHERY_DEPENDENCIES says. Either way
# it becomes the target hatchery_NAME, for a NAME in dependencies/Pins.cmake. This also sets:
#
#   HATCHERY_NEEDS     the names that the library itself uses
#   HATCHERY_BUILT     the names that are built along with it
#   HATCHERY_FEATURES  the HATCHERY_HAS_* macros
include(cmake/dependencies/Pins.cmake)
include(cmake/dependencies/Sources.cmake)

if(NOT HATCHERY_DEPENDENCIES MATCHES "^(system|fetch|auto)$")
    message(FATAL_ERROR
        "HATCHERY_DEPENDENCIES is \"${HATCHERY_DEPENDENCIES}\", but must be system, fetch or auto.")
endif()

find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)

set(HATCHERY_SOURCES_DIR ${PROJECT_BINARY_DIR}/dependencies/sources)
set(HATCHERY_BUILT "")

# In a cross build, pkg-config answers for the wrong machine unless it has been told of the right one.
set(asks_system ON)
set(pkg_config_setup "$ENV{PKG_CONFIG}$ENV{PKG_CONFIG_LIBDIR}$ENV{PKG_CONFIG_SYSROOT_DIR}")
if(HATCHERY_DEPENDENCIES STREQUAL "fetch")
    set(asks_system OFF)
elseif(HATCHERY_DEPENDENCIES STREQUAL "auto" AND CMAKE_CROSSCOMPILING
        AND NOT pkg_config_setup AND NOT VCPKG_TOOLCHAIN)
    set(asks_system OFF)
endif()

# A game that has added libuv's own project has chosen the copy.
if(TARGET uv_a AND NOT TARGET hatchery_libuv)
    add_library(hatchery_libuv INTERFACE)
    if(BUILD_SHARED_LIBS AND TARGET uv)
        target_link_libraries(hatchery_libuv INTERFACE uv)
    else()
        target_link_libraries(hatchery_libuv INTERFACE uv_a)
    endif()
endif()

# stb_image is only a header, which tells its version in its first line.
function(hatchery_find_stb)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(HATCHERY_STB QUIET stb)
    endif()
    find_path(HATCHERY_STB_DIR stb_image.h HINTS ${HATCHERY_STB_INCLUDE_DIRS} PATH_SUFFIXES stb)
    if(HATCHERY_STB_DIR)
        file(STRINGS ${HATCHERY_STB_DIR}/stb_image.h title LIMIT_COUNT 1)
        string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${title}")
        set(version ${version} PARENT_SCOPE)
    endif()
endfunction()

# Makes the target from the system's library, or sets `problem` to why not.
function(hatchery_use_system name)
    set(module ${HATCHERY_PIN_${name}_MODULE})
    set(oldest ${HATCHERY_PIN_${name}_OLDEST})
    set(version "")
    if(name STREQUAL "stb")
        hatchery_find_stb()
    elseif(PKG_CONFIG_FOUND)
        pkg_check_modules(HATCHERY_SYSTEM_${name} QUIET IMPORTED_TARGET GLOBAL ${module})
        set(version "${HATCHERY_SYSTEM_${name}_VERSION}")
    else()
        set(problem "There is no pkg-config to find it with." PARENT_SCOPE)
        return()
    endif()

    if(NOT version)
        set(problem "The system does not have it." PARENT_SCOPE)
    elseif(version VERSION_LESS oldest)
        set(problem "The system has ${version}, but ${oldest} or later is needed." PARENT_SCOPE)
        # Ask again next time, when it may have been upgraded.
        unset(HATCHERY_SYSTEM_${name}_FOUND CACHE)
    else()
        add_library(hatchery_${name} INTERFACE)
        if(module)
            target_link_libraries(hatchery_${name} INTERFACE PkgConfig::HATCHERY_SYSTEM_${name})
        else()
            target_include_directories(hatchery_${name} SYSTEM INTERFACE ${HATCHERY_STB_DIR})
        endif()
    endif()
endfunction()

# hatchery_depend(NAME [OPTIONAL]): an optional library that cannot be had is left out. A game may
# have made the target itself.
function(hatchery_depend name)
    set(title ${HATCHERY_PIN_${name}_TITLE})
    set(problem "")
    if(TARGET hatchery_${name})
        return()
    endif()
    if(asks_system)
        hatchery_use_system(${name})
        if(NOT problem)
            return()
        endif()
    endif()

    if(HATCHERY_DEPENDENCIES STREQUAL "system")
        string(APPEND problem " Install it, or configure with -DHATCHERY_DEPENDENCIES=auto.")
    else()
        message(STATUS "${title} is built from its pinned sources. ${problem}")
        set(problem "")
        hatchery_get_sources(${name} ${HATCHERY_SOURCES_DIR}/${name})
    endif()

    if(NOT problem)
        set(HATCHERY_BUILT ${HATCHERY_BUILT} ${name} PARENT_SCOPE)
    elseif(ARGN STREQUAL "OPTIONAL")
        message(WARNING "hatchery goes without ${title}. ${problem}")
    else()
        message(FATAL_ERROR "hatchery needs ${title}. ${problem}")
    endif()
endfunction()

set(HATCHERY_NEEDS libuv physfs libdeflate utf8proc libjpeg libwebp stb)
foreach(name IN LISTS HATCHERY_NEEDS)
    hatchery_depend(${name})
endforeach()
if(HATCHERY_WITH_EXPAT)
    hatchery_depend(expat OPTIONAL)
endif()
if(HATCHERY_WITH_LZ4)
    hatchery_depend(lz4 OPTIONAL)
endif()
if(HATCHERY_BUILD_TESTS)
    hatchery_depend(check OPTIONAL)
    hatchery_depend(jansson OPTIONAL)
endif()
if(HATCHERY_BUILD_TESTS OR HATCHERY_BUILD_EXAMPLES)
    hatchery_depend(enet OPTIONAL)
endif()

if(HATCHERY_BUILT)
    add_subdirectory(cmake/dependencies dependencies EXCLUDE_FROM_ALL)
endif()
# For a game that runs the library on a loop of its own.
add_library(hatchery::libuv ALIAS hatchery_libuv)

set(HATCHERY_FEATURES "")
foreach(name IN ITEMS expat lz4)
    if(TARGET hatchery_${name})
        list(APPEND HATCHERY_NEEDS ${name})
        string(TOUPPER HATCHERY_HAS_${name} feature)
        list(APPEND HATCHERY_FEATURES ${feature})
    endif()
endforeach()

list(TRANSFORM HATCHERY_NEEDS PREPEND hatchery_ OUTPUT_VARIABLE HATCHERY_LIBRARIES)
list(APPEND HATCHERY_LIBRARIES Threads::Threads $<$<BOOL:${UNIX}>:m>)
