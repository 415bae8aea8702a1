target_sources(hatchery_objects PRIVATE
    apply.c
    byte_window.c
    client.c
    client_loads.c
    decode.c
    encode.c
    id_table.c
    peers.c
    schema.c
    server.c
    stream.c
    wire.c
)
