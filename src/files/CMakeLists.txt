target_sources(hatchery_objects PRIVATE
    key.c
    pattern.c
)
