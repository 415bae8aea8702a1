target_sources(hatchery_objects PRIVATE
    apply.c
    byte_window.c
    client.c
    client_loads.c
    decode.c
    encode.c
    life_ids.c
    outbox.c
    schema.c
    server.c
    shapes.c
    wire.c
)
