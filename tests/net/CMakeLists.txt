# The same scenarios over two networks: pipes in one process, and ENet between several.
add_executable(test_net_over_pipes scenarios.c lan_pipes.c)
target_link_libraries(test_net_over_pipes PRIVATE test_support)
hatchery_add_test(test_net_over_pipes test_net_over_pipes)

if(NOT TARGET hatchery_enet)
    message(WARNING "ENet was not found, so replication is tested only in one process. "
        "Install it (Debian: libenet-dev).")
    return()
endif()

function(add_enet_test name)
    add_executable(${name} ${ARGN} ${PROJECT_SOURCE_DIR}/examples/enet_link.c)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_link_libraries(${name} PRIVATE test_support hatchery_enet)
    hatchery_add_test(${name} ${name})
endfunction()

add_enet_test(test_net_over_enet scenarios.c lan_enet.c)
hatchery_runnable(machine machine $<TARGET_FILE:test_net_over_enet>)
target_compile_definitions(test_net_over_enet PRIVATE MACHINE_PROGRAM="${machine}")
add_enet_test(test_net_enet_link test_enet_link.c)

if(HATCHERY_BUILD_EXAMPLES AND TARGET samples)
    add_executable(test_net_examples test_examples.c ../demo/demo.c)
    add_dependencies(test_net_examples example_server example_client)
    hatchery_runnable(server server $<TARGET_FILE:example_server>)
    hatchery_runnable(client client $<TARGET_FILE:example_client>)
    target_compile_definitions(test_net_examples PRIVATE
        SERVER_PROGRAM="${server}" CLIENT_PROGRAM="${client}")
    target_link_libraries(test_net_examples PRIVATE test_support)
    hatchery_add_test(test_net_examples test_net_examples)
endif()
