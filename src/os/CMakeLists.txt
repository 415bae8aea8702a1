target_sources(hatchery_objects PRIVATE
    allocator.c
    block_cache.c
    file.c
    guarded_allocator.c
    loop_driver.c
    new_file.c
    pages_posix.c
    watch_roots.c
    watcher.c
    standard_streams_posix.c
    work_queue.c
    workers.c
)

if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
    target_sources(hatchery_objects PRIVATE folder_events_linux.c)
else()
    target_sources(hatchery_objects PRIVATE folder_events_libuv.c)
endif()
