/* What server.c and client.c must agree on. */
#ifndef PROJECTILE_H
#define PROJECTILE_H

#include <hatchery/hatchery.h>

#include <stdlib.h>

#define JOIN_TOKEN "sesame"

typedef struct projectile {
    float speed;      /* a number, so it is sent */
    htch_pool on_hit; /* a link, so each end has its own */
} projectile;

static const htch_field projectile_fields[] = {
    HTCH_FIELD(projectile, speed, HTCH_FIELD_F32),
    HTCH_FIELD(projectile, on_hit, HTCH_FIELD_POOL),
};

static const htch_component_desc projectile_desc = {
    .name = "projectile",
    .size = sizeof(projectile),
    .fields = projectile_fields,
    .field_count = sizeof projectile_fields / sizeof *projectile_fields,
    .replicated = true,
};

static inline bool read_port(const char *text, uint16_t *port) {
    char *end;
    const unsigned long number = strtoul(text, &end, 10);
    *port = (uint16_t)number;
    return end != text && *end == '\0' && number <= UINT16_MAX;
}

#endif
