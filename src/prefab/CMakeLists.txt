target_sources(hatchery_objects PRIVATE
    blame.c
    component.c
    document.c
    layers.c
    layout.c
    layout_field.c
    measure.c
    merge.c
    outline.c
    prefab.c
    references.c
    settings.c
    value_map.c
)
