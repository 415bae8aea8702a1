target_sources(hatchery_objects PRIVATE
    check.c
    document.c
    inspect.c
    json_schema.c
    request.c
    save.c
    stage.c
)
