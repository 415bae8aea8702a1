target_sources(hatchery_objects PRIVATE
    archive.c
    archive_index.c
    archiver.c
    file_list.c
    file_missing.c
    file_system.c
    file_watch.c
    folder.c
    key.c
    mount.c
    pattern.c
    source.c
    storage.c
    volume.c
    zip/reader.c
    zip/writer.c
)
