target_sources(hatchery_objects PRIVATE
    deflate.c
    json_parse.c
    json_scan.c
    json_write.c
    number.c
    placeholder.c
    text.c
    unicode.c
    value.c
)
