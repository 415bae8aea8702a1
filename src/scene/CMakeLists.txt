target_sources(hatchery_objects PRIVATE
    document.c
    inspect.c
    request.c
    save.c
    stage.c
)
