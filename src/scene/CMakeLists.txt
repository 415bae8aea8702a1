target_sources(hatchery_objects PRIVATE
    check.c
    document.c
    inspect.c
    request.c
    save.c
    stage.c
)
