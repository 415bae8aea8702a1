# Installs what a game needs of the dependencies that were built, and tells the installed library
# what to link. It sets these for the CMake package and for pkg-config:
#
#   HATCHERY_MODULE_NAMES  the pkg-config names of the dependencies that are the system's
#   module_libraries       their linker flags
#   archives               the installed archives of the others, relative to lib/
#   system_libraries       the operating system's libraries that all those need
set(licenses_dir ${CMAKE_INSTALL_DATADIR}/doc/hatchery/licenses)
set(modules "")
set(module_libraries "")
set(archives "")
set(system_libraries "")
if(UNIX)
    set(system_libraries m)
endif()

foreach(name IN LISTS HATCHERY_NEEDS)
    if(NOT name IN_LIST HATCHERY_BUILT)
        list(APPEND modules ${HATCHERY_PIN_${name}_MODULE})
        list(APPEND module_libraries ${HATCHERY_SYSTEM_${name}_STATIC_LDFLAGS})
        continue()
    endif()

    list(TRANSFORM HATCHERY_PIN_${name}_LICENSES PREPEND ${HATCHERY_SOURCES_DIR}/${name}/
        OUTPUT_VARIABLE licenses)
    if(NOT licenses)
        set(licenses cmake/dependencies/${name}-license.txt)
    endif()
    install(FILES ${licenses} DESTINATION ${licenses_dir}/${name})

    get_property(archive TARGET hatchery_${name} PROPERTY HATCHERY_ARCHIVE)
    if(archive AND HATCHERY_IS_STATIC)
        set(file ${name}${CMAKE_STATIC_LIBRARY_SUFFIX})
        install(FILES ${archive} DESTINATION ${CMAKE_INSTALL_LIBDIR}/hatchery RENAME ${file})
        list(APPEND archives hatchery/${file})
        get_property(libraries TARGET hatchery_${name} PROPERTY HATCHERY_SYSTEM_LIBRARIES)
        list(APPEND system_libraries ${libraries})
    endif()
endforeach()
list(JOIN modules " " HATCHERY_MODULE_NAMES)

# A toolchain names the notice of the runtime that it links into every program.
if(HATCHERY_RUNTIME_LICENSE)
    install(FILES ${HATCHERY_RUNTIME_LICENSE} DESTINATION ${licenses_dir}/runtime)
endif()

# A game that brings its own loop must use this libuv. The headers stand apart from the system's.
if(libuv IN_LIST HATCHERY_BUILT)
    install(DIRECTORY ${HATCHERY_SOURCES_DIR}/libuv/include/
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hatchery/libuv)
    if(NOT HATCHERY_IS_STATIC)
        install(TARGETS uv)
        set_property(TARGET hatchery APPEND PROPERTY
            INSTALL_RPATH $<IF:$<BOOL:${APPLE}>,@loader_path,$ORIGIN>)
    endif()
endif()

if(HATCHERY_IS_STATIC)
    list(TRANSFORM archives PREPEND $<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/ OUTPUT_VARIABLE links)
    if(modules)
        list(APPEND links PkgConfig::HATCHERY_DEPS)
    endif()
    foreach(link IN LISTS links system_libraries ITEMS Threads::Threads)
        target_link_libraries(hatchery INTERFACE "$<INSTALL_INTERFACE:${link}>")
    endforeach()
endif()
