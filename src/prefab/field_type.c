#include "prefab/field_type.h"

#include <string.h>

static const field_type types[] = {
    [HTCH_FIELD_BOOL] = {sizeof(bool), FORM_BOOL, .is_plain = true},
    [HTCH_FIELD_I8] = {sizeof(int8_t), FORM_SIGNED, .is_plain = true},
    [HTCH_FIELD_I16] = {sizeof(int16_t), FORM_SIGNED, .is_plain = true},
    [HTCH_FIELD_I32] = {sizeof(int32_t), FORM_SIGNED, .is_plain = true},
    [HTCH_FIELD_I64] = {sizeof(int64_t), FORM_SIGNED, .is_plain = true},
    [HTCH_FIELD_U8] = {sizeof(uint8_t), FORM_UNSIGNED, .is_plain = true},
    [HTCH_FIELD_U16] = {sizeof(uint16_t), FORM_UNSIGNED, .is_plain = true},
    [HTCH_FIELD_U32] = {sizeof(uint32_t), FORM_UNSIGNED, .is_plain = true},
    [HTCH_FIELD_U64] = {sizeof(uint64_t), FORM_UNSIGNED, .is_plain = true},
    [HTCH_FIELD_F32] = {sizeof(float), FORM_REAL, .is_plain = true},
    [HTCH_FIELD_F64] = {sizeof(double), FORM_REAL, .is_plain = true},
    [HTCH_FIELD_STRING] = {sizeof(char *), FORM_STRING, .needs_holding = true, .can_be_none = true},
    [HTCH_FIELD_ENUM] = {0, FORM_ENUM, .is_plain = true},
    [HTCH_FIELD_COLOR] = {4, FORM_COLOR, .is_plain = true},
    [HTCH_FIELD_ASSET] = {sizeof(htch_asset), FORM_ASSET, .needs_holding = true,
                          .can_be_none = true},
    [HTCH_FIELD_POOL] = {sizeof(htch_pool), FORM_POOL, .needs_holding = true, .can_be_none = true},
    [HTCH_FIELD_KEPT] = {0, FORM_KEPT, .is_per_object = true},
    [HTCH_FIELD_LIST] = {sizeof(htch_items), FORM_LIST, .needs_holding = true},
    [HTCH_FIELD_INSTANCE] = {sizeof(htch_instance), FORM_INSTANCE, .can_be_none = true,
                             .is_per_object = true},
};

const field_type *htch__field_type(htch_field_type type) {
    const bool is_known = type >= HTCH_FIELD_BOOL && (size_t)type < sizeof types / sizeof *types;
    return is_known ? &types[type] : NULL;
}

typedef union any_integer {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} any_integer;

void htch__integer_store(uint8_t *to, size_t size, uint64_t bits) {
    any_integer number = {.u64 = bits};
    if (size == sizeof(uint8_t)) {
        number.u8 = (uint8_t)bits;
    } else if (size == sizeof(uint16_t)) {
        number.u16 = (uint16_t)bits;
    } else if (size == sizeof(uint32_t)) {
        number.u32 = (uint32_t)bits;
    }
    memcpy(to, &number, size);
}

uint64_t htch__integer_load(const uint8_t *from, size_t size) {
    any_integer number = {.u64 = 0};
    memcpy(&number, from, size);
    switch (size) {
    case sizeof(uint8_t):
        return number.u8;
    case sizeof(uint16_t):
        return number.u16;
    case sizeof(uint32_t):
        return number.u32;
    default:
        return number.u64;
    }
}

double htch__real_load(const uint8_t *from, size_t size) {
    union {
        float narrow;
        double wide;
    } number = {.wide = 0};
    memcpy(&number, from, size);
    return size == sizeof(float) ? (double)number.narrow : number.wide;
}
