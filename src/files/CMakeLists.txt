target_sources(hatchery_objects PRIVATE
)
