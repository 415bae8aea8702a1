# tools/demo adds this folder, when there is a demo to test.
add_library(demo_support STATIC demo.c)
target_link_libraries(demo_support PUBLIC test_support)
target_compile_definitions(demo_support PUBLIC HATCHERY_DEMO="$<TARGET_FILE:demo>")
add_dependencies(demo_support demo)

foreach(name IN ITEMS test_demo_play test_demo_network)
    if(name MATCHES network AND NOT TARGET enet_link)
        continue()
    endif()
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE demo_support)
    hatchery_add_test(${name} ${name})
endforeach()
