#include "prefab/settings.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "base/suggest.h"
#include "codec/json/number.h"
#include "prefab/error_location.h"

#define RADIANS_PER_DEGREE (3.14159265358979323846 / 180)

const char *const htch__transform_keys[] = {"position", "rotation", "scale", NULL};

const byte_span htch__transform_spans[] = {
    {offsetof(htch_transform, position), sizeof(htch_vec3)},
    {offsetof(htch_transform, rotation), sizeof(htch_quat)},
    {offsetof(htch_transform, scale), sizeof(htch_vec3)},
};

const htch_transform htch__identity_transform = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

const value *htch__given_member(const value *object, const char *name) {
    const value *member = htch__value_member(object, name);
    return member != NULL && member->kind != VALUE_NULL ? member : NULL;
}

bool htch__is_known_key(const char *name, const char *const *known) {
    while (*known != NULL && (**known != *name || strcmp(*known, name) != 0)) {
        known++;
    }
    return *known != NULL || strcmp(name, "$schema") == 0;
}

htch_status htch__check_keys(const value *root, const value *object, const char *const *known,
                             fault_handler *faults) {
    if (object->kind != VALUE_OBJECT) {
        return htch__wrong_type(root, object, "an object");
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < object->list.count; i++) {
        const value *member = &object->list.items[i];
        if (!htch__is_known_key(member->name, known)) {
            status = htch__excuse_member(faults, member, htch__unknown_key(root, member, known));
        }
    }
    return status;
}

/* --- "pool" --- */

static bool is_word(const value *given, const char *word) {
    return given->kind == VALUE_STRING && given->string.length == strlen(word) &&
           strcmp(given->string.text, word) == 0;
}

static htch_status wrong_word(const value *root, const value *given, const char *expected) {
    if (given->kind != VALUE_STRING) {
        return htch__wrong_type(root, given, expected);
    }
    const char *text = given->string.text;
    return BAD_VALUE(root, given, "expected %s, found the string \"%.*s\"", expected,
                     htch__quotable_length(text), text);
}

static htch_status read_count(const value *root, const value *given, uint32_t *out) {
    if (given->kind != VALUE_NUMBER) {
        return wrong_word(root, given, "a whole number");
    }
    const value_number *number = &given->number;
    if (!htch__number_is_integer(*number) || number->real < 0 || number->magnitude > UINT32_MAX) {
        return BAD_VALUE(root, given, "expected a whole number from 0 to %" PRIu32, UINT32_MAX);
    }
    *out = (uint32_t)number->magnitude;
    return HTCH_OK;
}

static htch_status read_time(const value *root, const value *given, double *out) {
    if (is_word(given, "never")) {
        *out = HTCH_FOREVER;
        return HTCH_OK;
    }
    if (given->kind != VALUE_NUMBER) {
        return wrong_word(root, given, "a number of seconds or \"never\"");
    }
    if (given->number.real < 0) {
        return BAD_VALUE(root, given, "a time cannot be negative; for no limit, write \"never\"");
    }
    *out = fabs(given->number.real);
    return HTCH_OK;
}

static htch_status read_flag(const value *root, const value *given, bool *out) {
    if (given->kind != VALUE_BOOL) {
        return wrong_word(root, given, "true or false");
    }
    *out = given->boolean;
    return HTCH_OK;
}

static htch_status read_when_full(const value *root, const value *given, htch_when_full *out) {
    if (is_word(given, "fail") || is_word(given, "recycle")) {
        *out = is_word(given, "fail") ? HTCH_WHEN_FULL_FAIL : HTCH_WHEN_FULL_RECYCLE;
        return HTCH_OK;
    }
    const htch_status status = wrong_word(root, given, "\"fail\" or \"recycle\"");
    if (given->kind == VALUE_STRING) {
        suggestion search = {.wrong = given->string.text};
        htch__suggest_consider(&search, "fail");
        htch__suggest_consider(&search, "recycle");
        htch__suggest_append(&search);
    }
    return status;
}

static htch_status read_setting(const value *root, const value *given, const pool_setting *setting,
                                policy_layer *out) {
    union {
        uint32_t count;
        double time;
        bool flag;
        htch_when_full when_full;
    } read = {0};
    htch_status status = HTCH_OK;
    switch (setting->type) {
    case SETTING_COUNT:
        status = read_count(root, given, &read.count);
        read.count = setting->zero_is_none && read.count == 0 ? HTCH_UNLIMITED : read.count;
        break;
    case SETTING_TIME:
        read.time = 0;
        status = read_time(root, given, &read.time);
        read.time = setting->zero_is_none && read.time == 0 ? HTCH_FOREVER : read.time;
        break;
    case SETTING_FLAG:
        status = read_flag(root, given, &read.flag);
        break;
    case SETTING_WHEN_FULL:
        status = read_when_full(root, given, &read.when_full);
        break;
    }
    htch__policy_give(out, setting->offset, &read);
    return status;
}

static htch_status read_policy(const value *root, const value *pool, fault_handler *faults,
                               policy_layer *out) {
    const char *names[POOL_SETTING_COUNT + 1] = {0};
    for (size_t i = 0; i < POOL_SETTING_COUNT; i++) {
        names[i] = htch__pool_settings[i].name;
    }
    htch_status status = htch__check_keys(root, pool, names, faults);
    for (size_t i = 0; i < POOL_SETTING_COUNT && status == HTCH_OK; i++) {
        const value *given = htch__given_member(pool, names[i]);
        if (given != NULL) {
            status = htch__excuse_member(faults, given,
                                         read_setting(root, given, &htch__pool_settings[i], out));
        }
    }
    return status;
}

/* --- "transform" --- */

static htch_status read_real(const value *root, const value *given, double *out) {
    if (given->kind != VALUE_NUMBER) {
        return wrong_word(root, given, "a number");
    }
    if (!htch__number_fit_float(given->number.real, out)) {
        return BAD_VALUE(root, given, "the number does not fit a 32-bit float");
    }
    return HTCH_OK;
}

typedef struct array_form {
    size_t fewest, most;
    const char *description;
} array_form;

static htch_status read_reals(const value *root, const value *given, array_form form, double *out) {
    if (given->kind != VALUE_ARRAY) {
        return wrong_word(root, given, form.description);
    }
    if (given->list.count < form.fewest || given->list.count > form.most) {
        return BAD_VALUE(root, given, "expected %s, found an array of %zu", form.description,
                         given->list.count);
    }
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < given->list.count; i++) {
        status = read_real(root, &given->list.items[i], &out[i]);
    }
    return status;
}

static htch_status read_position(const value *root, const value *given, htch_vec3 *out) {
    double xyz[3] = {0, 0, 0};
    const htch_status status = read_reals(root, given, (array_form){2, 3, "2 or 3 numbers"}, xyz);
    *out = (htch_vec3){(float)xyz[0], (float)xyz[1], (float)xyz[2]};
    return status;
}

static htch_status read_scale(const value *root, const value *given, htch_vec3 *out) {
    double xyz[3] = {1, 1, 1};
    const htch_status status =
        given->kind == VALUE_NUMBER
            ? read_real(root, given, &xyz[0])
            : read_reals(root, given, (array_form){1, 3, "1, 2 or 3 numbers"}, xyz);
    if (given->kind != VALUE_ARRAY || given->list.count == 1) {
        xyz[1] = xyz[0];
        xyz[2] = xyz[0];
    }
    *out = (htch_vec3){(float)xyz[0], (float)xyz[1], (float)xyz[2]};
    return status;
}

static htch_quat turn_about_z(double degrees) {
    const double turn = fmod(degrees, 360);
    const double half_angle = turn / 2 * RADIANS_PER_DEGREE;
    /* Rounding to float makes the other right angles exact, but not a cosine that should be 0. */
    const double w = fabs(turn) == 180 ? 0 : cos(half_angle);
    return (htch_quat){0, 0, (float)sin(half_angle), (float)w};
}

static htch_quat normalised(const double xyzw[4]) {
    const double length = hypot(hypot(xyzw[0], xyzw[1]), hypot(xyzw[2], xyzw[3]));
    if (length < DBL_MIN) {
        return (htch_quat){0, 0, 0, 1};
    }
    return (htch_quat){(float)(xyzw[0] / length), (float)(xyzw[1] / length),
                       (float)(xyzw[2] / length), (float)(xyzw[3] / length)};
}

static htch_status read_rotation(const value *root, const value *given, htch_quat *out) {
    double numbers[4] = {0, 0, 0, 0};
    if (given->kind == VALUE_NUMBER) {
        const htch_status status = read_real(root, given, &numbers[0]);
        *out = turn_about_z(numbers[0]);
        return status;
    }
    const array_form form = {4, 4, "degrees about z, or a quaternion [x, y, z, w]"};
    const htch_status status = read_reals(root, given, form, numbers);
    *out = normalised(numbers);
    return status;
}

static htch_status read_transform(const value *root, const value *transform, fault_handler *faults,
                                  htch_transform *out) {
    const value *position = htch__given_member(transform, "position");
    const value *rotation = htch__given_member(transform, "rotation");
    const value *scale = htch__given_member(transform, "scale");
    htch_status status = htch__check_keys(root, transform, htch__transform_keys, faults);
    if (status == HTCH_OK && position != NULL) {
        status =
            htch__excuse_member(faults, position, read_position(root, position, &out->position));
    }
    if (status == HTCH_OK && rotation != NULL) {
        status =
            htch__excuse_member(faults, rotation, read_rotation(root, rotation, &out->rotation));
    }
    if (status == HTCH_OK && scale != NULL) {
        status = htch__excuse_member(faults, scale, read_scale(root, scale, &out->scale));
    }
    return status;
}

htch_status htch__settings_read(const value *root, const value *node, fault_handler *faults,
                                prefab_node *out) {
    const value *pool = htch__given_member(node, "pool");
    const value *transform = htch__given_member(node, "transform");
    out->policy = (policy_layer){0};
    out->transform = htch__identity_transform;
    htch_status status = pool != NULL ? read_policy(root, pool, faults, &out->policy) : HTCH_OK;
    status = htch__excuse_member(faults, pool, status);
    if (status == HTCH_OK && transform != NULL) {
        status = read_transform(root, transform, faults, &out->transform);
        status = htch__excuse_member(faults, transform, status);
    }
    return status;
}

/* --- A transform that is laid over a live one --- */

bool htch__word_as_real(const value *given, double *out) {
    if (is_word(given, "inf") || is_word(given, "-inf")) {
        *out = is_word(given, "inf") ? HUGE_VAL : -HUGE_VAL;
        return true;
    }
    if (is_word(given, "nan")) {
        *out = (double)NAN;
        return true;
    }
    return false;
}

bool htch__rotation_is_unit(htch_quat rotation) {
    const float square = rotation.x * rotation.x + rotation.y * rotation.y +
                         rotation.z * rotation.z + rotation.w * rotation.w;
    return !isfinite(rotation.x + rotation.y + rotation.z + rotation.w) ||
           fabsf(square - 1) <= 64 * FLT_EPSILON;
}

/* Whether `given` is an array of exactly `count` floats, finite or not. */
static bool read_floats(const value *given, size_t count, float *out) {
    if (given == NULL || given->kind != VALUE_ARRAY || given->list.count != count) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const value *item = &given->list.items[i];
        double real = 0;
        if (item->kind == VALUE_NUMBER ? !htch__number_fit_float(item->number.real, &real)
                                       : !htch__word_as_real(item, &real)) {
            return false;
        }
        out[i] = (float)real;
    }
    return true;
}

static htch_status override_rotation(const value *root, const value *given, htch_quat *out) {
    const bool is_exact = given->kind == VALUE_OBJECT && given->list.count == 1;
    float xyzw[4];
    if (read_floats(is_exact ? htch__value_member(given, "exact") : given, 4, xyzw)) {
        *out = (htch_quat){xyzw[0], xyzw[1], xyzw[2], xyzw[3]};
        if (is_exact || htch__rotation_is_unit(*out)) {
            return HTCH_OK;
        }
    }
    return read_rotation(root, given, out);
}

htch_status htch__transform_override(const value *root, const value *member, htch_transform *out) {
    *out = htch__identity_transform;
    if (member->kind == VALUE_NULL) {
        return HTCH_OK;
    }
    if (member->name[0] == 'r') {
        return override_rotation(root, member, &out->rotation);
    }
    const bool is_scale = member->name[0] == 's';
    htch_vec3 *vector = is_scale ? &out->scale : &out->position;
    float xyz[3];
    if (read_floats(member, 3, xyz)) {
        *vector = (htch_vec3){xyz[0], xyz[1], xyz[2]};
        return HTCH_OK;
    }
    return is_scale ? read_scale(root, member, vector) : read_position(root, member, vector);
}
