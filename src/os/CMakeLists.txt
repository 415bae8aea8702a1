target_sources(hatchery_objects PRIVATE
    allocator.c
    guarded_allocator.c
    pages.c
    watcher.c
    work_queue.c
    workers.c
)
