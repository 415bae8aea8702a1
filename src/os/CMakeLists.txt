set(platform posix)
if(WIN32)
    set(platform windows)
endif()

target_sources(hatchery_objects PRIVATE
    allocator.c
    block_cache.c
    file.c
    file_writer_${platform}.c
    guarded_allocator.c
    loop_driver.c
    new_file.c
    pages_${platform}.c
    path_${platform}.c
    shadow_copy_${platform}.c
    signals_${platform}.c
    standard_streams_${platform}.c
    watch_roots.c
    watcher.c
    work_queue.c
    workers.c
)

if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
    target_sources(hatchery_objects PRIVATE folder_events_linux.c)
else()
    target_sources(hatchery_objects PRIVATE folder_events_libuv.c)
endif()
