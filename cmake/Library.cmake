include(CheckCCompilerFlag)
include(CheckLinkerFlag)

# What code needs that sees the library's inside: its own sources, and the unit tests.
add_library(hatchery_private INTERFACE)
target_include_directories(hatchery_private INTERFACE include src)
target_compile_definitions(hatchery_private INTERFACE ${HATCHERY_FEATURES})
target_link_libraries(hatchery_private INTERFACE ${HATCHERY_LIBRARIES})

# The sources are compiled once, for the library and for the archive that the tests link.
add_library(hatchery_objects OBJECT)
set_target_properties(hatchery_objects PROPERTIES
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hatchery_objects PRIVATE hatchery_private)
target_compile_definitions(hatchery_objects PRIVATE HATCHERY_VERSION="${PROJECT_VERSION}")
target_compile_options(hatchery_objects PRIVATE ${HATCHERY_STRICT_WARNINGS})
if(WIN32 AND BUILD_SHARED_LIBS)
    target_compile_definitions(hatchery_objects PRIVATE HTCH_BUILDING_SHARED)
endif()
add_subdirectory(src)
# After inlining, GCC suspects stb_image's own code, though it stands in a system header.
set_source_files_properties(src/codec/image/stb.c PROPERTIES
    COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_library(hatchery $<TARGET_OBJECTS:hatchery_objects>)
add_library(hatchery::hatchery ALIAS hatchery)
set_target_properties(hatchery PROPERTIES
    VERSION ${HATCHERY_ABI_VERSION}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    SOVERSION ${HATCHERY_ABI_VERSION})
target_include_directories(hatchery PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Install.cmake says what an installed library links.
target_link_libraries(hatchery PRIVATE "$<BUILD_INTERFACE:${HATCHERY_LIBRARIES}>")

# One public function calls another directly, or inlines it, and never goes through the PLT.
check_c_compiler_flag("-Werror -fno-semantic-interposition" HATCHERY_CAN_BIND_AT_COMPILE)
if(HATCHERY_CAN_BIND_AT_COMPILE)
    target_compile_options(hatchery_objects PRIVATE -fno-semantic-interposition)
endif()
check_linker_flag(C LINKER:-Bsymbolic-functions HATCHERY_CAN_BIND_AT_LINK)
if(HATCHERY_CAN_BIND_AT_LINK)
    target_link_options(hatchery PRIVATE LINKER:-Bsymbolic-functions)
endif()
