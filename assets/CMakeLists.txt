# Packs game/ and mod/ into samples/game.zip and samples/mod.zip, with the tool just built.
set(samples_dir ${PROJECT_BINARY_DIR}/samples)
set(mod_options --no-follow) # a mod refers to the game's files
foreach(name IN ITEMS game mod)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${name}/*)
    # Rewritten only when the list changes, so that removing a file also packs again.
    file(CONFIGURE OUTPUT ${name}.txt CONTENT "${files}")
    add_custom_command(OUTPUT ${samples_dir}/${name}.zip
        COMMAND ${CMAKE_COMMAND} -E make_directory ${samples_dir}
        COMMAND hatchery_tool pack -m ${CMAKE_CURRENT_SOURCE_DIR}/${name} -o samples/${name}.zip
            ${${name}_options}
        WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
        DEPENDS hatchery_tool ${files} ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt
        VERBATIM)
endforeach()
add_custom_target(samples ALL DEPENDS ${samples_dir}/game.zip ${samples_dir}/mod.zip)
