target_sources(hatchery_objects PRIVATE
    arena.c
    buffer.c
    call_guard.c
    chunk_lists.c
    error.c
    keyed_lists.c
    memory.c
    scheduler.c
    suggest.c
    table.c
    timer_wheel.c
    transform.c
)
