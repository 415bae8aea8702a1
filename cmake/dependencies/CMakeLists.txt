# Builds each library in HATCHERY_BUILT as the target hatchery_NAME. Most are compiled from a list
# of files, because their own builds would add options, targets and install rules to a game's.
include(ExternalProject)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
add_compile_options(-w)

# hatchery_compile(INCLUDE_FOLDER PATTERN...), both relative to the library's sources.
function(hatchery_compile include_folder)
    list(TRANSFORM ARGN PREPEND ${source}/)
    file(GLOB files ${ARGN})
    add_library(${target} STATIC ${files})
    target_include_directories(${target} SYSTEM PUBLIC ${source}/${include_folder})
    set_property(TARGET ${target} PROPERTY HATCHERY_ARCHIVE $<TARGET_FILE:${target}>)
endfunction()

# Builds one static library with its own CMake project, apart from ours. The rest are its options.
function(hatchery_build_apart project_target library)
    set(archive ${binary}/${CMAKE_STATIC_LIBRARY_PREFIX}${library}${CMAKE_STATIC_LIBRARY_SUFFIX})
    set(settings "")
    foreach(setting IN ITEMS TOOLCHAIN_FILE MAKE_PROGRAM C_COMPILER C_COMPILER_LAUNCHER C_FLAGS
            MSVC_RUNTIME_LIBRARY OSX_ARCHITECTURES OSX_DEPLOYMENT_TARGET OSX_SYSROOT)
        if(CMAKE_${setting})
            list(JOIN CMAKE_${setting} | value)
            list(APPEND settings "-DCMAKE_${setting}=${value}")
        endif()
    endforeach()
    if(CMAKE_CROSSCOMPILING)
        list(APPEND settings -DCMAKE_SYSTEM_NAME=${CMAKE_SYSTEM_NAME}
            -DCMAKE_SYSTEM_PROCESSOR=${CMAKE_SYSTEM_PROCESSOR})
    endif()
    # The hash is passed only so that a new pin builds again.
    ExternalProject_Add(${target}_project
        SOURCE_DIR ${source}
        BINARY_DIR ${binary}
        LIST_SEPARATOR |
        CMAKE_ARGS ${settings} ${ARGN}
            -DHATCHERY_PIN=${HATCHERY_PIN_${name}_SHA256}
            -DCMAKE_BUILD_TYPE=Release
            -DCMAKE_INSTALL_PREFIX=${binary}
            -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY_RELEASE=${binary}
            -DCMAKE_POSITION_INDEPENDENT_CODE=ON
            -DCMAKE_POLICY_DEFAULT_CMP0063=NEW
            -DCMAKE_C_VISIBILITY_PRESET=hidden
            -DCMAKE_POLICY_VERSION_MINIMUM=3.5
        BUILD_COMMAND ${CMAKE_COMMAND} --build . --config Release --target ${project_target}
        BUILD_BYPRODUCTS ${archive}
        INSTALL_COMMAND ""
        LOG_CONFIGURE ON
        LOG_BUILD ON
        LOG_OUTPUT_ON_FAILURE ON)
    add_library(${target} INTERFACE)
    add_dependencies(${target} ${target}_project)
    target_link_libraries(${target} INTERFACE ${archive})
    set_property(TARGET ${target} PROPERTY HATCHERY_ARCHIVE ${archive})
endfunction()

# A game may hand its loop to the library, and then both must call one copy of libuv. So libuv is
# shared whenever the library is.
function(hatchery_build_libuv)
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    set(BUILD_TESTING OFF)
    set(LIBUV_BUILD_SHARED "${BUILD_SHARED_LIBS}")
    foreach(option IN ITEMS ASAN MSAN QEMU TSAN UBSAN)
        set(${option} OFF)
    endforeach()
    if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    endif()
    add_subdirectory(${source} ${binary} EXCLUDE_FROM_ALL)

    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE ${source}/include)
    target_link_libraries(${target} INTERFACE libuv::libuv)
    if(NOT BUILD_SHARED_LIBS)
        get_target_property(system_libraries uv_a LINK_LIBRARIES)
        set_target_properties(${target} PROPERTIES
            HATCHERY_ARCHIVE $<TARGET_FILE:uv_a>
            HATCHERY_SYSTEM_LIBRARIES "${system_libraries}")
    endif()
endfunction()

function(hatchery_build_physfs)
    set(folder src/libraries/physfs)
    hatchery_compile(${folder} ${folder}/*.c)
    target_compile_definitions(${target} PUBLIC PHYSFS_STATIC PRIVATE PHYSFS_NO_CDROM_SUPPORT)
    if(HATCHERY_PHYSFS_STAND_IN)
        target_sources(${target} PRIVATE ${HATCHERY_PHYSFS_STAND_IN})
    elseif(APPLE)
        target_sources(${target} PRIVATE ${source}/${folder}/physfs_platform_apple.m)
        set_source_files_properties(${source}/${folder}/physfs_platform_apple.m
            PROPERTIES LANGUAGE C COMPILE_OPTIONS "-xobjective-c")
        target_link_libraries(${target} PRIVATE "-framework Foundation")
        set_property(TARGET ${target} PROPERTY HATCHERY_SYSTEM_LIBRARIES "-framework Foundation")
    endif()
endfunction()

function(hatchery_build_libdeflate)
    hatchery_compile(. lib/*.c lib/*/*.c)
endfunction()

function(hatchery_build_utf8proc)
    hatchery_compile(. utf8proc.c)
    target_compile_definitions(${target} PUBLIC UTF8PROC_STATIC)
endfunction()

# On x86 it uses SIMD only if NASM is installed.
function(hatchery_build_libjpeg)
    set(library jpeg)
    if(MSVC)
        set(library jpeg-static)
    endif()
    set(uses_crt_dll ON)
    if(CMAKE_MSVC_RUNTIME_LIBRARY AND NOT CMAKE_MSVC_RUNTIME_LIBRARY MATCHES DLL)
        set(uses_crt_dll OFF)
    endif()
    hatchery_build_apart(jpeg-static ${library}
        -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DWITH_CRT_DLL=${uses_crt_dll})
    target_include_directories(${target} SYSTEM INTERFACE ${source} ${binary})
endfunction()

# The decoder alone.
function(hatchery_build_libwebp)
    hatchery_compile(src src/dec/*.c src/dsp/*.c src/utils/*.c)
    get_target_property(files ${target} SOURCES)
    list(FILTER files EXCLUDE REGEX "/(cost|enc|lossless_enc|ssim)[^/]*$")
    set_property(TARGET ${target} PROPERTY SOURCES ${files})
    target_include_directories(${target} PRIVATE ${source})
    target_compile_definitions(${target} PRIVATE WEBP_EXTERN=extern)
    # Workers decode at the same time, and only this makes its first use safe for that.
    target_compile_definitions(${target} PRIVATE WEBP_USE_THREAD)
endfunction()

function(hatchery_build_stb)
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE ${source})
endfunction()

function(hatchery_build_expat)
    hatchery_compile(expat/lib expat/lib/xml*.c)
    if(WIN32)
        target_sources(${target} PRIVATE ${source}/expat/lib/random_rand_s.c)
    else()
        target_sources(${target} PRIVATE ${source}/expat/lib/random_dev_urandom.c)
        target_compile_definitions(${target} PRIVATE XML_DEV_URANDOM)
    endif()
    file(CONFIGURE OUTPUT ${binary}/expat_config.h CONTENT "")
    target_include_directories(${target} PRIVATE ${binary})
    target_compile_definitions(${target}
        PUBLIC XML_STATIC
        PRIVATE XML_CONTEXT_BYTES=1024 XML_DTD XML_GE=1 XML_NS
            BYTEORDER=$<IF:$<STREQUAL:${CMAKE_C_BYTE_ORDER},BIG_ENDIAN>,4321,1234>)
endfunction()

function(hatchery_build_lz4)
    hatchery_compile(lib lib/*.c)
    target_compile_definitions(${target} PRIVATE LZ4LIB_VISIBILITY=)
endfunction()

function(hatchery_build_check)
    hatchery_build_apart(check check -DBUILD_TESTING=OFF -DHAVE_SUBUNIT=0)
    target_include_directories(${target} SYSTEM INTERFACE ${binary} ${binary}/src)
    target_link_libraries(${target} INTERFACE Threads::Threads $<$<PLATFORM_ID:Linux>:m rt>)
endfunction()

function(hatchery_build_jansson)
    hatchery_compile(src src/*.c)
    set(json_inline inline)
    set(json_have_long_long 1)
    set(json_have_localeconv 1)
    set(json_have_atomic_builtins 0)
    set(json_have_sync_builtins 0)
    configure_file(${source}/src/jansson_config.h.in ${binary}/jansson_config.h @ONLY)
    file(CONFIGURE OUTPUT ${binary}/jansson_private_config.h CONTENT "")
    target_include_directories(${target} SYSTEM PUBLIC ${binary})
    target_compile_definitions(${target} PRIVATE HAVE_STDINT_H $<$<BOOL:${UNIX}>:HAVE_UNISTD_H>)
endfunction()

function(hatchery_build_enet)
    hatchery_compile(include *.c)
    if(WIN32)
        target_link_libraries(${target} PUBLIC winmm ws2_32)
    else()
        target_compile_definitions(${target} PRIVATE HAS_FCNTL HAS_GETADDRINFO HAS_GETNAMEINFO
            HAS_INET_NTOP HAS_INET_PTON HAS_MSGHDR_FLAGS HAS_POLL HAS_SOCKLEN_T)
    endif()
endfunction()

# The functions above read `name`, `target`, `source` and `binary`.
foreach(name IN LISTS HATCHERY_BUILT)
    set(target hatchery_${name})
    set(source ${HATCHERY_SOURCES_DIR}/${name})
    set(binary ${CMAKE_CURRENT_BINARY_DIR}/${name})
    cmake_language(CALL hatchery_build_${name})
endforeach()
