# Builds examples/NAME in the build folder. It sees only the public headers.
function(hatchery_add_example name)
    add_executable(example_${name} ${ARGN})
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
    target_compile_options(example_${name} PRIVATE
        "$<$<COMPILE_LANGUAGE:C>:${HATCHERY_STRICT_WARNINGS}>")
    target_link_libraries(example_${name} PRIVATE hatchery::hatchery)
    if(TARGET samples)
        add_dependencies(example_${name} samples)
    endif()
endfunction()

# Runs an example on the sample archive, and compares what it prints with expected/NAME.txt.
function(hatchery_test_example name)
    if(COMMAND hatchery_add_test AND TARGET samples)
        list(JOIN CMAKE_CROSSCOMPILING_EMULATOR | emulator)
        hatchery_add_test(example_${name} ${CMAKE_COMMAND}
            "-DEMULATOR=${emulator}"
            -DPROGRAM=$<TARGET_FILE:example_${name}>
            -DARCHIVE=${PROJECT_BINARY_DIR}/samples/game.zip
            -DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/expected/${name}.txt
            -P ${PROJECT_SOURCE_DIR}/tests/expect_output.cmake)
    endif()
endfunction()

foreach(name IN ITEMS spawn loader components levels asset_type game_tests)
    hatchery_add_example(${name} ${name}.c)
    hatchery_test_example(${name})
endforeach()

foreach(name IN ITEMS service own_loop)
    hatchery_add_example(${name} ${name}.c)
    target_link_libraries(example_${name} PRIVATE hatchery::libuv)
    hatchery_test_example(${name})
endforeach()

hatchery_add_example(own_tool own_tool.c)
target_link_libraries(example_own_tool PRIVATE hatchery::tool)
if(COMMAND hatchery_add_test AND TARGET samples)
    hatchery_add_test(example_own_tool example_own_tool check effects/*
        -m ${PROJECT_BINARY_DIR}/samples/game.zip -m ${PROJECT_BINARY_DIR}/samples/mod.zip)
endif()

# It reads Tiled's JSON with Jansson, which the library itself does not need.
if(TARGET hatchery_jansson)
    hatchery_add_example(tiled tiled.c)
    target_compile_definitions(example_tiled PRIVATE
        EXAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
    target_link_libraries(example_tiled PRIVATE hatchery_jansson)
    hatchery_test_example(tiled)
endif()

# It decodes Ogg Vorbis with the system's libvorbisfile, which the library itself does not need.
if(PKG_CONFIG_FOUND AND NOT CMAKE_CROSSCOMPILING)
    pkg_check_modules(HATCHERY_VORBIS QUIET IMPORTED_TARGET vorbisfile)
endif()
if(HATCHERY_VORBIS_FOUND)
    hatchery_add_example(music music.c)
    target_compile_definitions(example_music PRIVATE
        EXAMPLE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
    target_link_libraries(example_music PRIVATE PkgConfig::HATCHERY_VORBIS hatchery::libuv)
    hatchery_test_example(music)
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    hatchery_add_example(cpp17 cpp17.cpp)
    set_target_properties(example_cpp17 PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
    hatchery_test_example(cpp17)
endif()

# Replication over ENet. The library itself needs no ENet.
if(TARGET hatchery_enet)
    add_library(enet_link STATIC enet_link.c)
    target_include_directories(enet_link PUBLIC .)
    target_compile_options(enet_link PRIVATE ${HATCHERY_STRICT_WARNINGS})
    target_link_libraries(enet_link PUBLIC hatchery::hatchery hatchery_enet)

    foreach(name IN ITEMS server client)
        hatchery_add_example(${name} ${name}.c)
        target_link_libraries(example_${name} PRIVATE enet_link hatchery::libuv)
    endforeach()
endif()
