add_executable(hatchery_tool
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
    session.c
    show.c
    spawn.c
    string_set.c
    terminal.c
    text.c
    tool.c
)
# The generator expression keeps multi-configuration generators from adding a folder.
set_target_properties(hatchery_tool PROPERTIES
    OUTPUT_NAME hatchery
    RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_compile_options(hatchery_tool PRIVATE ${HATCHERY_STRICT_WARNINGS})

target_link_libraries(hatchery_tool PRIVATE hatchery hatchery_libuv $<$<BOOL:${UNIX}>:m>)

set(platform posix)
if(WIN32)
    set(platform windows)
endif()
target_sources(hatchery_tool PRIVATE ${PROJECT_SOURCE_DIR}/src/os/program_${platform}.c)
target_link_options(hatchery_tool PRIVATE $<$<BOOL:${MINGW}>:-municode>)

# The tool shares the library's containers, UTF-8, JSON writer and key rules. A static library has
# them to link. A shared one exports only its public API, so they are compiled once more, hidden.
target_include_directories(hatchery_tool PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(BUILD_SHARED_LIBS)
    set(shared_sources
        base/buffer.c
        base/memory.c
        base/table.c
        codec/json/json_write.c
        codec/json/number.c
        codec/json/value.c
        codec/text/unicode.c
        files/key.c
        os/file.c
        os/path_${platform}.c
        os/standard_streams_${platform}.c
    )
    list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
    target_sources(hatchery_tool PRIVATE no_errors.c ${shared_sources})
    set_target_properties(hatchery_tool PROPERTIES C_VISIBILITY_PRESET hidden)
    target_link_libraries(hatchery_tool PRIVATE hatchery_utf8proc)
endif()

if(HATCHERY_INSTALL)
    if(BUILD_SHARED_LIBS)
        set(origin $<IF:$<BOOL:${APPLE}>,@loader_path,$ORIGIN>)
        file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_property(TARGET hatchery_tool APPEND PROPERTY INSTALL_RPATH ${origin}/${libdir})
    endif()
    install(TARGETS hatchery_tool)
    install(FILES hatchery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
