target_sources(hatchery_objects PRIVATE
    component.c
    document.c
    error_location.c
    layers.c
    layout.c
    layout_field.c
    measure.c
    merge.c
    merge_tree.c
    policy.c
    prefab.c
    references.c
    settings.c
    value_map.c
)
