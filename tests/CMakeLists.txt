if(NOT TARGET hatchery_check OR NOT TARGET hatchery_jansson)
    message(WARNING "Check or Jansson was not found, so there are no tests. Install them "
        "(Debian: check, libjansson-dev), or configure with -DBUILD_TESTING=OFF.")
    return()
endif()

# A static archive, whatever BUILD_SHARED_LIBS says: unit tests call hidden functions.
add_library(hatchery_for_tests STATIC $<TARGET_OBJECTS:hatchery_objects>)
target_link_libraries(hatchery_for_tests PUBLIC hatchery_private)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
if(WIN32)
    list(FILTER support_sources EXCLUDE REGEX "_posix\\.c$")
else()
    list(FILTER support_sources EXCLUDE REGEX "_windows\\.c$")
endif()
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC hatchery_for_tests hatchery_check hatchery_jansson)
hatchery_runnable(tool hatchery ${PROJECT_BINARY_DIR}/hatchery${CMAKE_EXECUTABLE_SUFFIX})
target_compile_definitions(test_support PUBLIC
    HATCHERY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    HATCHERY_GAME_ZIP="${PROJECT_BINARY_DIR}/samples/game.zip"
    HATCHERY_MOD_ZIP="${PROJECT_BINARY_DIR}/samples/mod.zip"
    HATCHERY_TOOL="${tool}")

# See support/isolation_windows.c.
target_compile_definitions(test_support PUBLIC
    $<$<BOOL:${WIN32}>:_tcase_add_test=add_numbered_test>)

# Check declares its messages to be for Microsoft's old printf, which has no %zu.
target_compile_options(test_support PUBLIC $<$<BOOL:${MINGW}>:-Wno-format>)

set(test_environment UBSAN_OPTIONS=print_stacktrace=1)
foreach(sanitizer IN ITEMS lsan tsan)
    file(GLOB suppressions CONFIGURE_DEPENDS ${sanitizer}.supp)
    if(suppressions)
        string(TOUPPER ${sanitizer} prefix)
        list(APPEND test_environment
            "${prefix}_OPTIONS=suppressions='${suppressions}':print_suppressions=0")
    endif()
endforeach()

# Tests are also registered in other folders.
set(test_environment ${test_environment} PARENT_SCOPE)

# Registers a test. One that lacked the corpus shows as skipped, unless another part of it failed.
function(hatchery_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${test_environment}"
        SKIP_REGULAR_EXPRESSION "SKIPPED: .*, Failures: 0, Errors: 0\n$"
        TIMEOUT 600)
endfunction()

# Each test_*.c is a program of its own. Those named test_tool* and test_samples* need the tool.
file(GLOB test_sources CONFIGURE_DEPENDS unit/test_*.c integration/test_*.c)
if(HATCHERY_SANITIZE)
    # A sanitizer's own memory would be measured.
    list(FILTER test_sources EXCLUDE REGEX "/test_(tool|assets|world)_memory\\.c$")
endif()
foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    string(REGEX MATCH "^test_(tool|samples)" needs_tool ${name})
    if(needs_tool AND NOT TARGET samples)
        continue()
    endif()
    add_executable(${name} ${source})
    if(needs_tool)
        add_dependencies(${name} samples)
    endif()
    target_link_libraries(${name} PRIVATE test_support)
    hatchery_add_test(${name} ${name})
endforeach()

# These have their own build of some sources, in which a call to libuv goes to the test.
set(os ${PROJECT_SOURCE_DIR}/src/os)
target_sources(test_file_faults PRIVATE ${os}/file.c)
target_compile_definitions(test_file_faults PRIVATE uv_fs_read=faulty_read)
target_sources(test_assets_faults PRIVATE ${os}/watcher.c ${os}/workers.c)
target_compile_definitions(test_assets_faults PRIVATE uv_thread_create=faulty_thread_create)
foreach(name IN ITEMS test_file_faults test_assets_faults)
    # Otherwise the stand-ins would be looked for in libuv's DLL.
    target_compile_options(${name} PRIVATE -UUSING_UV_SHARED)
endforeach()

if(BUILD_SHARED_LIBS)
    # It loads the shared library as a second copy.
    add_dependencies(test_physfs_host hatchery)
    target_compile_definitions(test_physfs_host PRIVATE
        HATCHERY_SHARED_LIBRARY="$<TARGET_FILE:hatchery>")
endif()

add_subdirectory(fuzz)
add_subdirectory(net)
add_subdirectory(model)
if(TARGET samples)
    add_subdirectory(game_tool)
endif()

# A cross build is tried against a build for this machine, which has the tool and the examples.
if(CMAKE_CROSSCOMPILING_EMULATOR AND HATCHERY_NATIVE_BUILD)
    hatchery_add_test(across_platforms ${CMAKE_CURRENT_SOURCE_DIR}/across_platforms.sh
        ${HATCHERY_NATIVE_BUILD} ${PROJECT_BINARY_DIR} ${CMAKE_CROSSCOMPILING_EMULATOR})
endif()

# These build the library anew on the system's libraries, so instrumenting would tell them nothing.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND TARGET samples AND NOT CMAKE_CROSSCOMPILING
        AND NOT HATCHERY_BUILT AND NOT HATCHERY_SANITIZE AND NOT HATCHERY_COVERAGE)
    foreach(name IN ITEMS installed fetched refusals)
        hatchery_add_test(package_${name}
            ${CMAKE_CURRENT_SOURCE_DIR}/package/${name}.sh ${PROJECT_BINARY_DIR}/samples/game.zip)
    endforeach()
endif()
