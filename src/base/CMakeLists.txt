target_sources(hatchery_objects PRIVATE
    arena.c
    buffer.c
    error.c
    gate.c
    memory.c
    scheduler.c
    suggest.c
    table.c
    timer_wheel.c
    transform.c
)
