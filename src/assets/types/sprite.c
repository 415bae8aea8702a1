/* A sprite is what `sheet.json#name` selects: frames of a shared sheet, on the textures of just the
 * pages that they use. Its references are its sheet, then any related sheets, then those pages. */
#include <stdio.h>
#include <string.h>

#include "assets/cache.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/memory.h"
#include "codec/sheet/sheet.h"
#include "files/key.h"

/* What htch_frame has no room for. */
typedef struct frame_origin {
    uint32_t sheet, page; /* references */
    uint32_t page_in_sheet, flips;
} frame_origin;

typedef struct sprite_data {
    size_t count;
    frame_origin *origins; /* one for each frame; they follow `frames` */
    htch_frame frames[];   /* their names are the sheets' */
} sprite_data;

/* The sheets that one round selects from. */
typedef struct sheet_set {
    size_t count;
    const sprite_sheet **sheets;
    size_t *first_pages; /* where each one's pages start, if all are numbered together */
    size_t page_count;
} sheet_set;

/* --- The sheet, a part --- */

static htch_status parse_sheet(asset_job *job) {
    sprite_sheet *sheet = NULL;
    const htch_status status =
        htch__sheet_parse(job->allocator, job->key, job->bytes, job->size, job->limits, &sheet);
    if (status == HTCH_OK) {
        job->data = sheet;
        job->data_size = sheet->arena.bytes;
    }
    return status;
}

static void free_sheet(htch_assets *assets, asset_job *job) {
    (void)assets;
    htch__sheet_free(job->data);
}

static const asset_kind sheet_kind = {
    .name = "sheet",
    .is_part = true,
    .is_text = true,
    .step = parse_sheet,
    .free_data = free_sheet,
};

/* --- Finding a page's image --- */

static bool is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (path[0] != '\0' && path[1] == ':');
}

static const char *file_name_of(const char *path) {
    const char *name = path;
    for (const char *at = path; *at != '\0'; at++) {
        if (*at == '/' || *at == '\\') {
            name = at + 1;
        }
    }
    return name;
}

static bool named_like(const char *sheet_key, const char *extension, clean_key *out) {
    const char *name = htch__key_base_name(sheet_key);
    const char *dot = strrchr(name, '.');
    const size_t stem = dot != NULL ? (size_t)(dot - name) : strlen(name);
    char image[2 * KEY_MAX + 1];
    (void)snprintf(image, sizeof image, "%.*s%s", (int)stem, name, extension);
    return htch__key_beside(sheet_key, image, out) == HTCH_OK;
}

/* The image named like a sheet can only be its first page, and not if it is another one. */
static bool may_be_page(const sprite_sheet *sheet, size_t page, const clean_key *image) {
    if (page != 0) {
        return false;
    }
    const char *name = htch__key_base_name(image->text);
    folded_key wanted;
    htch__path_fold(name, strlen(name), &wanted);
    for (size_t i = 1; i < sheet->page_count; i++) {
        clean_key other;
        folded_key folded;
        if (htch__key_clean(file_name_of(sheet->pages[i].image), &other) == HTCH_OK) {
            htch__path_fold(other.text, other.length, &folded);
            if (strcmp(folded.text, wanted.text) == 0) {
                return false;
            }
        }
    }
    return true;
}

/* Exporters write the path that the image had on the artist's machine, so there are three places to
 * look: that path, its file name beside the sheet, and the sheet's own name. */
static htch_status refer_to_page(asset_job *job, const asset_entry *part, size_t number,
                                 uint32_t *index) {
    const sprite_sheet *sheet = htch__part_data(part);
    const char *sheet_key = part->key;
    const char *image = sheet->pages[number].image;
    clean_key keys[1 + FALLBACKS_MAX];
    size_t count = 0;
    const char *name = file_name_of(image);
    if (name != image && !is_absolute(image)) {
        count += htch__key_beside(sheet_key, image, &keys[count]) == HTCH_OK ? 1 : 0;
    }
    if (name[0] != '\0') {
        count += htch__key_beside(sheet_key, name, &keys[count]) == HTCH_OK ? 1 : 0;
    }
    if (named_like(sheet_key, ".png", &keys[count]) && may_be_page(sheet, number, &keys[count])) {
        count++;
    }
    if (count == 0) {
        return FAILURE(HTCH_BAD_DATA, "the image \"%s\" is no usable path", image);
    }
    asset_reference page = {
        .role = REFERENCE_DEPENDENCY,
        .kind = htch__texture_kind(),
        .key = keys[0].text,
        .written = image[0] != '\0' ? image : NULL,
        .file = sheet_key,
    };
    for (size_t i = 1; i < count; i++) {
        page.fallbacks[i - 1] = keys[i].text;
    }
    return htch__job_refer(job, &page, index);
}

/* --- The sprite --- */

static size_t sprite_size(size_t count) {
    return sizeof(sprite_data) + count * (sizeof(htch_frame) + sizeof(frame_origin));
}

static htch_status gather_sheets(const asset_job *job, sheet_set *set) {
    set->count = htch__job_entry(job)->content.edge_count;
    set->sheets = htch__calloc(job->allocator, set->count, sizeof(sprite_sheet *));
    set->first_pages = htch__calloc(job->allocator, set->count, sizeof(size_t));
    if (set->sheets == NULL || set->first_pages == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t i = 0; i < set->count; i++) {
        set->sheets[i] = htch__part_data(htch__job_part(job, i));
        set->first_pages[i] = set->page_count;
        set->page_count += set->sheets[i]->page_count;
    }
    return HTCH_OK;
}

/* `references` has a place for each page, which is 0 until that page has been declared. */
static htch_status fill_frames(asset_job *job, const sheet_set *set,
                               const sheet_selection *selection, uint32_t *references) {
    sprite_data *sprite = job->data;
    htch_status status = HTCH_OK;
    for (size_t i = 0; status == HTCH_OK && i < selection->count; i++) {
        const size_t sheet = selection->frames[i].sheet;
        const sheet_frame *frame = selection->frames[i].frame;
        uint32_t *reference = &references[set->first_pages[sheet] + frame->page];
        if (*reference == 0) {
            status =
                refer_to_page(job, htch__job_part(job, (uint32_t)sheet), frame->page, reference);
        }
        sprite->frames[i] = frame->frame;
        sprite->origins[i] =
            (frame_origin){(uint32_t)sheet, *reference, (uint32_t)frame->page, frame->flips};
    }
    return status;
}

static htch_status build_sprite(asset_job *job, const sheet_set *set,
                                const sheet_selection *selection) {
    sprite_data *sprite = htch__alloc(job->allocator, sprite_size(selection->count));
    if (sprite == NULL) {
        return HTCH_NO_MEMORY;
    }
    sprite->count = selection->count;
    sprite->origins = (void *)(sprite->frames + sprite->count);
    job->data = sprite;
    job->data_size = sprite_size(sprite->count);

    uint32_t *references = htch__calloc(job->allocator, set->page_count, sizeof *references);
    if (references == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = fill_frames(job, set, selection, references);
    htch__free(job->allocator, references, set->page_count * sizeof *references);
    return status;
}

/* As bases they are read for this sprite. As links, "other.json#*", they are only named for tools.
 */
static htch_status refer_to_related(asset_job *job, const sprite_sheet *sheet,
                                    reference_role role) {
    const char *sheet_key = htch__job_part(job, 0)->key;
    for (size_t i = 0; i < sheet->related_count; i++) {
        const char *path = sheet->related[i];
        clean_key key;
        if (htch__key_beside(sheet_key, is_absolute(path) ? file_name_of(path) : path, &key) !=
            HTCH_OK) {
            return FAILURE(HTCH_BAD_DATA, "the related sheet \"%s\" is no usable path", path);
        }
        char all_frames[KEY_MAX + sizeof "#*"];
        (void)snprintf(all_frames, sizeof all_frames, "%s#*", key.text);
        const asset_reference related = {
            .role = role,
            .kind = role == REFERENCE_BASE ? &sheet_kind : NULL,
            .key = role == REFERENCE_BASE ? key.text : all_frames,
            .written = path,
            .file = sheet_key,
        };
        if (htch__job_refer(job, &related, NULL) != HTCH_OK) {
            return HTCH_NO_MEMORY;
        }
    }
    job->wants_another_round = role == REFERENCE_BASE;
    return HTCH_OK;
}

/* The other sheets of a multipack are read only for a name that this one cannot supply. */
static htch_status select_from(asset_job *job, const sheet_set *set) {
    sheet_selection selection;
    const sprite_sheet *own = htch__part_data(htch__job_part(job, 0));
    const char *name = htch__key_sprite_mark(job->key) + 1;
    htch_status status =
        htch__sheet_select(job->allocator, set->sheets, set->count, name, &selection);
    if (status == HTCH_OK) {
        status = build_sprite(job, set, &selection);
        htch__selection_free(job->allocator, &selection);
        const bool is_whole_sheet = status == HTCH_OK && strcmp(name, "*") == 0;
        return is_whole_sheet ? refer_to_related(job, own, REFERENCE_LINK) : status;
    }
    const bool may_be_related = status == HTCH_NOT_FOUND && job->round == 0;
    return may_be_related && own->related_count > 0 ? refer_to_related(job, own, REFERENCE_BASE)
                                                    : status;
}

static htch_status select_frames(asset_job *job) {
    sheet_set set = {0};
    htch_status status = gather_sheets(job, &set);
    if (status == HTCH_OK) {
        status = select_from(job, &set);
    }
    htch__free(job->allocator, set.sheets, set.count * sizeof(sprite_sheet *));
    htch__free(job->allocator, set.first_pages, set.count * sizeof(size_t));
    return status;
}

static htch_status attach_textures(htch_assets *assets, asset_job *job) {
    (void)assets;
    sprite_data *sprite = job->data;
    const entry_content *content = &htch__job_entry(job)->content;
    for (size_t i = 0; i < sprite->count; i++) {
        const asset_entry *page = content->edges[sprite->origins[i].page]->target;
        const htch_frame *whole = htch__texture_frame(page->content.job.data);
        sprite->frames[i].texture = whole->texture;
        const htch_status status =
            htch__sheet_check_frame(&sprite->frames[i], whole->width, whole->height);
        if (status != HTCH_OK) {
            htch__error_append("; the image is %s", page->key);
            return status;
        }
    }
    return HTCH_OK;
}

static bool has_frame_outside(const asset_job *job) {
    const sprite_data *sprite = job->data;
    for (size_t i = 0; i < sprite->count; i++) {
        const htch_frame *frame = &sprite->frames[i];
        if (htch__sheet_check_frame(frame, frame->texture->width, frame->texture->height) !=
            HTCH_OK) {
            return true;
        }
    }
    return false;
}

/* --- Likely mistakes --- */

/* A sheet that was copied or renamed with its image still names the original's. */
static bool has_image_of_its_own(htch_assets *assets, const asset_entry *part, size_t page,
                                 const char *image, clean_key *own) {
    const char *name = htch__key_base_name(image);
    const char *extension = strrchr(name, '.');
    if (extension == NULL || !named_like(part->key, extension, own) ||
        !may_be_page(htch__part_data(part), page, own)) {
        return false;
    }
    folded_key used;
    folded_key unused;
    htch__key_fold(name, &used);
    htch__key_fold(htch__key_base_name(own->text), &unused);
    file_source *source = NULL;
    const bool exists = strcmp(used.text, unused.text) != 0 &&
                        htch__files_resolve(assets->files, own->text, &source) == HTCH_OK;
    htch__source_release(source);
    return exists;
}

static void warn_of_page(htch_assets *assets, const asset_job *job, size_t frame,
                         byte_buffer *messages) {
    const sprite_data *sprite = job->data;
    const frame_origin origin = sprite->origins[frame];
    const asset_entry *part = htch__job_part(job, origin.sheet);
    const sheet_page *page =
        &((const sprite_sheet *)htch__part_data(part))->pages[origin.page_in_sheet];
    const char *image = htch__job_entry(job)->content.edges[origin.page]->target->key;
    const htch_texture *texture = sprite->frames[frame].texture;
    if (page->width > 0 && page->height > 0 &&
        (page->width != texture->width || page->height != texture->height)) {
        htch__buffer_format(
            messages,
            "the sheet is for an image of %d x %d, but \"%s\" is %d x %d; if that was "
            "resized, export the two again%c",
            page->width, page->height, image, texture->width, texture->height, '\0');
    }
    clean_key own;
    if (has_image_of_its_own(assets, part, origin.page_in_sheet, image, &own)) {
        htch__buffer_format(
            messages,
            "the sheet uses \"%s\", although \"%s\" lies beside it; if the sheet was "
            "copied or renamed, change the image's name in it%c",
            image, own.text, '\0');
    }
}

/* Pages are declared in order of first use. */
static void warn_of_pages(htch_assets *assets, const asset_job *job, byte_buffer *messages) {
    const sprite_data *sprite = job->data;
    uint32_t latest = 0;
    for (size_t i = 0; i < sprite->count; i++) {
        if (sprite->origins[i].page > latest) {
            latest = sprite->origins[i].page;
            warn_of_page(assets, job, i, messages);
        }
    }
}

/* --- The kind --- */

static void free_sprite(htch_assets *assets, asset_job *job) {
    (void)assets;
    htch__free(job->allocator, job->data, job->data_size);
}

const asset_kind *htch__sprite_kind(void) {
    static const asset_kind kind = {
        .name = "sprite",
        .has_fragment = true,
        .part = &sheet_kind,
        .step = select_frames,
        .finish = attach_textures,
        .free_data = free_sprite,
        .is_broken = has_frame_outside,
        .warn = warn_of_pages,
    };
    return &kind;
}

/* --- Frames, of which a plain texture has one --- */

static const htch_frame *frames_of(const asset_entry *entry, const char *function, size_t *count) {
    *count = 0;
    if (entry == NULL) {
        return NULL;
    }
    if (entry->kind == htch__sprite_kind()) {
        const sprite_data *sprite = entry->content.job.data;
        *count = sprite->count;
        return sprite->frames;
    }
    if (entry->kind == htch__texture_kind()) {
        *count = 1;
        return htch__texture_frame(entry->content.job.data);
    }
    htch__asset_mismatch(entry, function, "a texture or a sprite");
    return NULL;
}

const htch_texture *htch_asset_texture(htch_assets *assets, htch_asset asset) {
    size_t count = 0;
    const htch_frame *frames =
        frames_of(htch__asset_read(assets, asset, __func__), __func__, &count);
    return count > 0 ? frames[0].texture : NULL;
}

const htch_frame *htch_asset_frames(htch_assets *assets, htch_asset asset, size_t *count) {
    size_t unwanted = 0;
    return frames_of(htch__asset_read(assets, asset, __func__), __func__,
                     count != NULL ? count : &unwanted);
}

uint32_t htch_asset_flips(htch_assets *assets, htch_asset asset, size_t frame) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    if (entry == NULL || entry->kind != htch__sprite_kind()) {
        return 0;
    }
    const sprite_data *sprite = entry->content.job.data;
    return frame < sprite->count ? sprite->origins[frame].flips : 0;
}
