target_sources(hatchery_objects PRIVATE
    blame.c
    document.c
    layers.c
    measure.c
    merge.c
    outline.c
    prefab.c
    references.c
    settings.c
    value_map.c
)
