# Each folder depends only on those above it.
add_subdirectory(base)
add_subdirectory(os)
add_subdirectory(codec)
add_subdirectory(files)
add_subdirectory(assets)
add_subdirectory(prefab)
add_subdirectory(world)
add_subdirectory(net)
