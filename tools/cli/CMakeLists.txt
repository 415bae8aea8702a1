add_executable(hatchery_tool
    arguments.c
    array.c
    bulk.c
    check.c
    deps.c
    findings.c
    graph.c
    json.c
    keys.c
    load.c
    ls.c
    main.c
    pack.c
    session.c
    show.c
    spawn.c
    string_set.c
    terminal.c
    text.c
)
# The generator expression keeps multi-configuration generators from adding a folder.
set_target_properties(hatchery_tool PROPERTIES
    OUTPUT_NAME hatchery
    RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_compile_options(hatchery_tool PRIVATE ${HATCHERY_STRICT_WARNINGS})

pkg_check_modules(HATCHERY_UV REQUIRED IMPORTED_TARGET libuv)
target_link_libraries(hatchery_tool PRIVATE hatchery PkgConfig::HATCHERY_UV $<$<BOOL:${UNIX}>:m>)

if(HATCHERY_INSTALL)
    if(BUILD_SHARED_LIBS)
        set(origin $<IF:$<BOOL:${APPLE}>,@loader_path,$ORIGIN>)
        file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_property(TARGET hatchery_tool APPEND PROPERTY INSTALL_RPATH ${origin}/${libdir})
    endif()
    install(TARGETS hatchery_tool)
    install(FILES hatchery.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
