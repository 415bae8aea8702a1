target_sources(hatchery_objects PRIVATE
    allocator.c
    block_cache.c
    file.c
    guarded_allocator.c
    new_file.c
    pages.c
    watcher.c
    work_queue.c
    workers.c
)
