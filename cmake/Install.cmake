include(CMakePackageConfigHelpers)

install(TARGETS hatchery hatchery_tool_library EXPORT hatcheryTargets)
install(DIRECTORY include/hatchery TYPE INCLUDE)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hatchery)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hatchery)

get_target_property(library_type hatchery TYPE)
string(COMPARE EQUAL ${library_type} STATIC_LIBRARY HATCHERY_IS_STATIC)
include(cmake/InstallDependencies.cmake)

# find_package(hatchery)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hatchery)
configure_package_config_file(cmake/hatcheryConfig.cmake.in hatcheryConfig.cmake
    INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(hatcheryConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT hatcheryTargets NAMESPACE hatchery:: DESTINATION ${package_dir})
install(FILES
    ${PROJECT_BINARY_DIR}/hatcheryConfig.cmake
    ${PROJECT_BINARY_DIR}/hatcheryConfigVersion.cmake
    DESTINATION ${package_dir})

# pkg-config. Its paths are relative to the file, so an installed tree can be moved.
file(RELATIVE_PATH pc_includedir
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries PREPEND -l REGEX "^[^-]")
list(APPEND system_libraries ${CMAKE_THREAD_LIBS_INIT})
if(HATCHERY_IS_STATIC)
    # Public, so that linking works without --static too.
    set(pc_requires ${HATCHERY_MODULE_NAMES})
    list(TRANSFORM archives PREPEND "\${libdir}/")
    string(JOIN " " pc_libs ${archives} ${system_libraries})
else()
    # Not Requires.private, for which every user would need the dependencies' headers.
    string(JOIN " " pc_libs_private ${module_libraries} ${system_libraries})
endif()
foreach(name IN ITEMS hatchery hatchery-tool)
    configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
