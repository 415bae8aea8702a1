target_sources(hatchery_objects PRIVATE
    event.c
    recorder.c
)
