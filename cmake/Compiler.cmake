# These settings hold for this folder and those below it, so none reaches a parent project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

# Strict C11 hides the POSIX types that <uv.h> needs.
if(APPLE)
    add_compile_definitions(_DARWIN_C_SOURCE)
elseif(UNIX)
    add_compile_definitions(_DEFAULT_SOURCE _FILE_OFFSET_BITS=64)
elseif(WIN32)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS WIN32_LEAN_AND_MEAN NOMINMAX)
endif()

if(MSVC)
    add_compile_options(/W4 $<$<BOOL:${HATCHERY_WERROR}>:/WX> /utf-8)
    if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
        # <stdatomic.h>, since Visual Studio 2022 17.5.
        add_compile_options($<$<COMPILE_LANGUAGE:C>:/experimental:c11atomics>)
    endif()
else()
    add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${HATCHERY_WERROR}>:-Werror>)
    # For everything but the tests, whose assertions convert every integer.
    set(HATCHERY_STRICT_WARNINGS -Wconversion -Wstrict-prototypes -Wmissing-prototypes)
    if(MINGW)
        # Its isfinite() and signbit() convert every argument to float in a branch not taken.
        list(APPEND HATCHERY_STRICT_WARNINGS -Wno-float-conversion)
        # Code for Windows must suit MSVC too, which has no GNU extensions or variable-length arrays.
        list(APPEND HATCHERY_STRICT_WARNINGS -Wpedantic -Wvla)
    endif()
endif()

if(HATCHERY_SANITIZE)
    add_compile_options(
        -fsanitize=${HATCHERY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${HATCHERY_SANITIZE})
endif()

if(HATCHERY_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()

if(HATCHERY_FUZZ)
    if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
        message(FATAL_ERROR "HATCHERY_FUZZ needs Clang: configure with -DCMAKE_C_COMPILER=clang")
    endif()
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()
