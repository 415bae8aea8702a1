/* jansson checks the grammar and decodes the strings of a strict copy of the text. Its tree is then
 * walked in step with the user's own tokens, which give the places and the exact numbers. */
#include "codec/json/json.h"

#include <jansson.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/json/json_scan.h"
#include "codec/json/number.h"

#define LOAD_FLAGS ((size_t)JSON_DECODE_ANY | (size_t)JSON_ALLOW_NUL)

typedef struct tree_builder {
    memory_arena *arena;
    source_text *source;
    size_t offset; /* past the last token used */
} tree_builder;

/* The token that jansson was reading when it stopped at `position`. */
static json_token token_before(const source_text *source, size_t position) {
    json_token token = htch__json_token(source, 0);
    while (token.kind != TOKEN_END && token.end < position) {
        token = htch__json_token(source, token.end);
    }
    return token;
}

static void explain_syntax(const source_text *source, const char *complaint, json_token token) {
    /* jansson goes on to quote the strict copy, which the user never wrote. */
    const char *near = strstr(complaint, " near ");
    const size_t length = near != NULL ? (size_t)(near - complaint) : strlen(complaint);
    htch__error_set("%.*s at ", (int)length, complaint);
    htch__json_quote_token(source, token);

    const bool wants_close = complaint[0] == '\'' && (complaint[1] == '}' || complaint[1] == ']');
    if (wants_close && token.kind != TOKEN_CLOSE) {
        htch__error_append("; is a comma missing before it?");
    } else if (strstr(complaint, "invalid escape") == complaint) {
        htch__error_append("; write a backslash as \\\\, or use / in a path");
    }
}

static htch_status explain(source_text *source, const json_error_t *error) {
    const enum json_error_code code = json_error_code(error);
    /* jansson leaves some of its failures to allocate without a message. */
    if (error->text[0] == '\0' || code == json_error_out_of_memory) {
        return htch__no_memory_in(source->file);
    }
    if (code == json_error_premature_end_of_input) {
        const bool is_blank = htch__json_token(source, 0).kind == TOKEN_END;
        htch__error_set("%s", is_blank ? "the file is empty but for spaces and comments"
                                       : "unexpected end of file: it is cut short, or a closing "
                                         "bracket is missing");
        return htch__text_blame(source, source->size, HTCH_BAD_DATA);
    }
    const json_token token = token_before(source, (size_t)error->position);
    if (code == json_error_duplicate_key) {
        htch__error_set("duplicate key: ");
        htch__json_quote_token(source, token);
        htch__error_append(" is repeated in this object");
    } else {
        explain_syntax(source, error->text, token);
    }
    return htch__text_blame(source, token.start, HTCH_BAD_DATA);
}

/* Turns each object into an array of its names and values, where names may repeat. */
static void flatten_objects(const source_text *source, char *strict) {
    for (json_token token = htch__json_token(source, 0); token.kind != TOKEN_END;
         token = htch__json_token(source, token.end)) {
        if (token.kind == TOKEN_OPEN) {
            strict[token.start] = '[';
        } else if (token.kind == TOKEN_CLOSE) {
            strict[token.start] = ']';
        } else if (token.kind == TOKEN_COLON) {
            strict[token.start] = ',';
        }
    }
}

static htch_status load(source_text *source, char *strict, bool keep_repeated_keys, json_t **out) {
    json_error_t error = {0};
    *out = json_loadb(strict, source->size, LOAD_FLAGS | (size_t)JSON_REJECT_DUPLICATES, &error);
    if (*out == NULL && keep_repeated_keys && json_error_code(&error) == json_error_duplicate_key) {
        /* The grammar is checked first, since flattening would hide a misplaced colon. */
        json_t *checked = json_loadb(strict, source->size, LOAD_FLAGS, &error);
        if (checked != NULL) {
            json_decref(checked);
            flatten_objects(source, strict);
            *out = json_loadb(strict, source->size, LOAD_FLAGS, &error);
        }
    }
    return *out != NULL ? HTCH_OK : explain(source, &error);
}

/* The token that starts the next name or value. */
static json_token next_item(tree_builder *builder) {
    json_token token;
    do {
        token = htch__json_token(builder->source, builder->offset);
        builder->offset = token.end;
    } while (token.kind == TOKEN_CLOSE || token.kind == TOKEN_COMMA || token.kind == TOKEN_COLON);
    return token;
}

static htch_status build_value(tree_builder *builder, json_t *json, value *out);

static htch_status build_member(tree_builder *builder, const char *name, json_t *json, value *out) {
    out->name_place = htch__text_place(builder->source, next_item(builder).start);
    out->name = htch__arena_copy(builder->arena, name);
    if (out->name == NULL) {
        return htch__no_memory_in(builder->source->file);
    }
    return build_value(builder, json, out);
}

static size_t count_items(const json_t *json, value_kind kind) {
    if (json_is_object(json)) {
        return json_object_size(json);
    }
    return kind == VALUE_OBJECT ? json_array_size(json) / 2 : json_array_size(json);
}

static htch_status build_list(tree_builder *builder, json_t *json, value *out) {
    const size_t count = count_items(json, out->kind);
    if (count == 0) {
        return HTCH_OK;
    }
    value *items = htch__arena_alloc(builder->arena, count * sizeof *items);
    if (items == NULL) {
        return htch__no_memory_in(builder->source->file);
    }
    out->list = (value_list){items, count};
    void *member = json_object_iter(json); /* in the order written */
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < count && status == HTCH_OK; i++) {
        if (out->kind == VALUE_ARRAY) {
            status = build_value(builder, json_array_get(json, i), &items[i]);
            continue;
        }
        const bool is_flat = member == NULL;
        const char *name =
            is_flat ? json_string_value(json_array_get(json, 2 * i)) : json_object_iter_key(member);
        json_t *item = is_flat ? json_array_get(json, 2 * i + 1) : json_object_iter_value(member);
        status = build_member(builder, name, item, &items[i]);
        member = json_object_iter_next(json, member);
    }
    return status;
}

static htch_status build_number(source_text *source, json_token token, value *out) {
    out->number = htch__number_read(source->text + token.start, token.end - token.start);
    if (isinf(out->number.real)) {
        htch__error_set("this number is too large: ");
        htch__json_quote_token(source, token);
        return htch__text_blame(source, token.start, HTCH_BAD_DATA);
    }
    return HTCH_OK;
}

static htch_status build_value(tree_builder *builder, json_t *json, value *out) {
    source_text *source = builder->source;
    const json_token token = next_item(builder);
    out->file = source->file;
    out->place = htch__text_place(source, token.start);
    if (token.kind == TOKEN_OPEN) {
        out->kind = source->text[token.start] == '{' ? VALUE_OBJECT : VALUE_ARRAY;
        return build_list(builder, json, out);
    }
    if (token.kind == TOKEN_STRING) {
        const size_t length = json_string_length(json);
        const char *text = htch__arena_string(builder->arena, json_string_value(json), length);
        out->kind = VALUE_STRING;
        out->string = (value_string){text, length};
        return text != NULL ? HTCH_OK : htch__no_memory_in(source->file);
    }
    if (json_is_integer(json)) {
        out->kind = VALUE_NUMBER;
        return build_number(source, token, out);
    }
    out->kind = json_is_null(json) ? VALUE_NULL : VALUE_BOOL;
    out->boolean = json_is_true(json);
    return HTCH_OK;
}

htch_status htch__json_parse_text(memory_arena *arena, source_text *source, bool keep_repeated_keys,
                                  value *root) {
    char *strict = htch__alloc(arena->allocator, source->size);
    if (strict == NULL) {
        return htch__no_memory_in(source->file);
    }
    json_t *json = NULL;
    htch_status status = htch__json_make_strict(source, strict);
    if (status == HTCH_OK) {
        status = load(source, strict, keep_repeated_keys, &json);
    }
    htch__free(arena->allocator, strict, source->size);
    if (status == HTCH_OK) {
        tree_builder builder = {.arena = arena, .source = source};
        status = build_value(&builder, json, root);
    }
    json_decref(json);
    return status;
}

htch_status htch__json_parse(memory_arena *arena, const void *bytes, size_t size,
                             const json_options *options, const value **out) {
    *out = NULL;
    htch_status status = htch__text_check(options->file, bytes, size, options->max_size);
    if (status != HTCH_OK) {
        return status;
    }
    const char *file = htch__arena_copy(arena, options->file);
    value *root = htch__arena_alloc(arena, sizeof *root);
    if (file == NULL || root == NULL) {
        return htch__no_memory_in(options->file);
    }
    source_text source;
    status = htch__text_open(arena->allocator, file, bytes, size, &source);
    if (status == HTCH_OK) {
        status = htch__json_parse_text(arena, &source, options->keep_repeated_keys, root);
    }
    htch__text_close(&source);
    *out = status == HTCH_OK ? root : NULL;
    return status;
}
