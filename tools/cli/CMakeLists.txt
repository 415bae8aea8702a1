# The tool is a library, hatchery::tool, so that a game can have its own. Inside another project it
# is built only if something links it.
add_library(hatchery_tool_library
    arguments.c
    bulk.c
    check.c
    deps.c
    findings.c
    graph.c
    heap.c
    interrupt.c
    json.c
    keys.c
    load.c
    ls.c
    pack.c
    pack_plan.c
    report/advice.c
    report/history.c
    report/html.c
    report/page.c
    report/report.c
    report/series.c
    report/trace_file.c
    report/waterfall.c
    schema.c
    session.c
    show.c
    spawn.c
    string_set.c
    terminal.c
    text.c
    tool.c
    unused.c
)
add_library(hatchery::tool ALIAS hatchery_tool_library)
get_target_property(library_version hatchery VERSION)
set_target_properties(hatchery_tool_library PROPERTIES
    OUTPUT_NAME hatchery-tool
    EXPORT_NAME tool
    VERSION ${library_version}
    SOVERSION ${HATCHERY_ABI_VERSION}
    DEFINE_SYMBOL HTCH_BUILDING_SHARED_TOOL
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    EXCLUDE_FROM_ALL $<NOT:$<BOOL:${HATCHERY_INSTALL}>>)
# It lies beside the library, wherever that is.
foreach(kind IN ITEMS ARCHIVE LIBRARY RUNTIME)
    if(NOT CMAKE_${kind}_OUTPUT_DIRECTORY)
        set_property(TARGET hatchery_tool_library
            PROPERTY ${kind}_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    endif()
endforeach()
target_compile_options(hatchery_tool_library PRIVATE ${HATCHERY_STRICT_WARNINGS})

# An installed static library gets its dependencies through hatchery's.
target_link_libraries(hatchery_tool_library
    PUBLIC hatchery
    PRIVATE $<BUILD_INTERFACE:hatchery_libuv>)

set(platform posix)
if(WIN32)
    set(platform windows)
    target_link_libraries(hatchery_tool_library PRIVATE shell32)
else()
    target_link_libraries(hatchery_tool_library PRIVATE m)
endif()
target_sources(hatchery_tool_library PRIVATE ${PROJECT_SOURCE_DIR}/src/os/program_${platform}.c)

# The tool shares the library's containers, UTF-8, JSON, files and key rules. A static library has
# them to link. A shared one exports only its public API, so they are compiled once more, hidden.
target_include_directories(hatchery_tool_library PRIVATE . ${PROJECT_SOURCE_DIR}/src)
if(BUILD_SHARED_LIBS)
    set(shared_sources
        base/arena.c
        base/buffer.c
        base/memory.c
        base/table.c
        codec/json/json_parse.c
        codec/json/json_write.c
        codec/json/number.c
        codec/json/value.c
        codec/text/text.c
        codec/text/unicode.c
        files/key.c
        files/pattern.c
        os/file.c
        os/new_file.c
        os/path_${platform}.c
        os/standard_streams_${platform}.c
    )
    list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
    target_sources(hatchery_tool_library PRIVATE errors.c ${shared_sources})
    target_link_libraries(hatchery_tool_library PRIVATE hatchery_utf8proc)
endif()

set(origin $<IF:$<BOOL:${APPLE}>,@loader_path,$ORIGIN>)
if(BUILD_SHARED_LIBS)
    set_property(TARGET hatchery_tool_library APPEND PROPERTY INSTALL_RPATH ${origin})
endif()

if(NOT HATCHERY_BUILD_TOOLS)
    return()
endif()

add_executable(hatchery_tool main.c)
# The generator expression keeps multi-configuration generators from adding a folder.
set_target_properties(hatchery_tool PROPERTIES
    OUTPUT_NAME hatchery
    RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_compile_options(hatchery_tool PRIVATE ${HATCHERY_STRICT_WARNINGS})
target_link_libraries(hatchery_tool PRIVATE hatchery::tool)

if(HATCHERY_INSTALL)
    if(BUILD_SHARED_LIBS)
        file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_property(TARGET hatchery_tool APPEND PROPERTY INSTALL_RPATH ${origin}/${libdir})
    endif()
    install(TARGETS hatchery_tool)
    install(FILES hatchery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
