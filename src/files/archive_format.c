#include "files/archive_format.h"

#include <physfs.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "codec/text/text.h"

#define HEAD_SIZE 512
#define ISO_MARK_OFFSET 32769
#define UNREAL_FOOTER_MAX 256
#define TAR_SUM_OFFSET 148
#define TAR_SUM_SIZE 8

typedef struct format_mark {
    const char *name;
    size_t offset;
    const char *bytes;
    size_t size;
} format_mark;

#define MARK(name, offset, bytes)                                                                  \
    { name, offset, bytes, sizeof(bytes) - 1 }

/* Named by the extension of their archiver. */
static const format_mark foreign_marks[] = {
    MARK("7z", 0, "7z\xBC\xAF\x27\x1C"),
    MARK("pak", 0, "PACK"),
    MARK("wad", 0, "IWAD"),
    MARK("wad", 0, "PWAD"),
    MARK("grp", 0, "KenSilverman"),
    MARK("hog", 0, "DHF"),
    MARK("mvl", 0, "DMVL"),
    MARK("vdf", 256, "PSVDSC_V2.00\r\n\r\n"),
    MARK("vdf", 256, "PSVDSC_V2.00\n\r\n\r"),
};

static const format_mark refused_marks[] = {
    MARK("a tar archive", 257, "ustar"),
    MARK("a RAR archive", 0, "Rar!\x1A\x07"),
    MARK("a gzip file (.gz or .tar.gz)", 0, "\x1F\x8B\x08"),
    MARK("a bzip2 file", 4, "1AY&SY"),
    MARK("an xz file", 0, "\xFD\x37zXZ\0"),
    MARK("a Zstandard (zstd) file", 0, "\x28\xB5\x2F\xFD"),
    MARK("an LZ4 file", 0, "\x04\x22\x4D\x18"),
    MARK("an lzip file", 0, "LZIP\x01"),
    MARK("a Microsoft cabinet (CAB)", 0, "MSCF\0\0\0\0"),
    MARK("a Windows image (WIM)", 0, "MSWIM\0\0\0"),
    MARK("a Microsoft compound file (MSI)", 0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
    MARK("an RPM package", 0, "\xED\xAB\xEE\xDB"),
    MARK("an ar archive", 0, "!<arch>\n"),
    MARK("a cpio archive", 0, "07070"),
    MARK("a SquashFS image", 0, "hsqs"),
    MARK("a xar archive", 0, "xar!"),
    MARK("a Godot pack (PCK)", 0, "GDPC"),
    MARK("a Unity asset bundle", 0, "UnityFS\0"),
    MARK("a Unity asset bundle", 0, "UnityWeb"),
    MARK("a Unity asset bundle", 0, "UnityRaw"),
    MARK("an Unreal Engine IoStore container", 0, "-==--==--==--==-"),
    MARK("a Valve pack (VPK)", 0, "\x34\x12\xAA\x55"),
    MARK("a Blizzard MPQ archive", 0, "MPQ\x1A"),
    MARK("a Bethesda archive (BSA)", 0, "BSA\0"),
    MARK("a Bethesda archive (BA2)", 0, "BTDX"),
    MARK("a Ren'Py archive (RPA)", 0, "RPA-"),
    MARK("an RPG Maker archive (RGSSAD)", 0, "RGSSAD\0"),
    MARK("a Quake texture WAD2", 0, "WAD2"),
    MARK("a Half-Life texture WAD3", 0, "WAD3"),
};

typedef struct file_sample {
    uint8_t bytes[HEAD_SIZE];
    size_t size;
} file_sample;

static htch_status take_sample(const archive_storage *storage, uint64_t offset, file_sample *out) {
    const uint64_t rest = offset < storage->size ? storage->size - offset : 0;
    out->size = rest < HEAD_SIZE ? (size_t)rest : HEAD_SIZE;
    return out->size > 0 ? htch__storage_read(storage, offset, out->bytes, out->size) : HTCH_OK;
}

static bool has_bytes(const file_sample *sample, size_t offset, const char *bytes, size_t size) {
    return offset + size <= sample->size && memcmp(sample->bytes + offset, bytes, size) == 0;
}

static const char *find_mark(const file_sample *head, const format_mark *marks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (has_bytes(head, marks[i].offset, marks[i].bytes, marks[i].size)) {
            return marks[i].name;
        }
    }
    return NULL;
}

static htch_status refuse(const char *kind) {
    return FAILURE(
        HTCH_UNSUPPORTED,
        "it is %s, which is not supported: unpack it, and mount the folder or a zip of it", kind);
}

/* Whether the first entry is a zip's, whose stored bytes may look like anything. */
static bool starts_as_zip(const file_sample *head) {
    return has_bytes(head, 0, "PK\3\4", 4) || has_bytes(head, 0, "PK00PK\3\4", 8) ||
           has_bytes(head, 0, "PK\7\10", 4);
}

/* The oldest tars have no mark, only the sum of their header, in which that field counts as spaces.
 */
static bool starts_as_tar(const file_sample *head) {
    if (head->size < HEAD_SIZE) {
        return false;
    }
    char field[TAR_SUM_SIZE + 1] = {0};
    memcpy(field, head->bytes + TAR_SUM_OFFSET, TAR_SUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < HEAD_SIZE; i++) {
        const bool is_in_field = i >= TAR_SUM_OFFSET && i < TAR_SUM_OFFSET + TAR_SUM_SIZE;
        sum += is_in_field ? ' ' : head->bytes[i];
    }
    return strtoul(field, NULL, 8) == sum;
}

htch_status htch__format_identify(const archive_storage *storage, const char **extension) {
    *extension = NULL;
    file_sample head;
    htch_status status = take_sample(storage, 0, &head);
    if (status != HTCH_OK || starts_as_zip(&head)) {
        return status;
    }
    /* A tar starts with the name of its first file, such as PACKAGE, which can look like a mark. */
    if (starts_as_tar(&head)) {
        return refuse("a tar archive");
    }
    *extension = find_mark(&head, foreign_marks, COUNT_OF(foreign_marks));
    if (*extension != NULL) {
        return HTCH_OK;
    }
    const char *refused = find_mark(&head, refused_marks, COUNT_OF(refused_marks));
    if (refused != NULL) {
        return refuse(refused);
    }
    file_sample descriptor;
    status = take_sample(storage, ISO_MARK_OFFSET, &descriptor);
    *extension = status == HTCH_OK && has_bytes(&descriptor, 0, "CD001\1", 6) ? "iso" : NULL;
    return status;
}

static bool has_unreal_footer(const file_sample *tail) {
    for (size_t i = 0; i < tail->size; i++) {
        if (has_bytes(tail, i, "\xE1\x12\x6F\x5A", 4)) {
            return true;
        }
    }
    return false;
}

htch_status htch__format_refuse_unknown(const archive_storage *storage) {
    file_sample head;
    file_sample tail;
    const uint64_t footer =
        storage->size > UNREAL_FOOTER_MAX ? storage->size - UNREAL_FOOTER_MAX : 0;
    htch_status status = take_sample(storage, 0, &head);
    if (status == HTCH_OK) {
        status = take_sample(storage, footer, &tail);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (has_unreal_footer(&tail)) {
        return refuse("an Unreal Engine pak");
    }
    status = htch__refuse_placeholder(head.bytes, head.size);
    if (status != HTCH_OK) {
        return status;
    }
    return FAILURE(HTCH_BAD_DATA, "it is not an archive (zip, 7z, PAK, WAD, GRP or ISO), or it is "
                                  "damaged or cut short; to load a loose file, mount its folder");
}

static bool is_built_in(const char *extension) {
    static const char *const others[] = {"zip", "iso", "slb", "csm"};
    for (size_t i = 0; i < COUNT_OF(foreign_marks) + COUNT_OF(others); i++) {
        const char *known =
            i < COUNT_OF(others) ? others[i] : foreign_marks[i - COUNT_OF(others)].name;
        if (PHYSFS_utf8stricmp(extension, known) == 0) {
            return true;
        }
    }
    return false;
}

const char *htch__host_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    if (dot == NULL || is_built_in(dot + 1)) {
        return NULL;
    }
    for (const PHYSFS_ArchiveInfo **info = PHYSFS_supportedArchiveTypes(); *info != NULL; info++) {
        if (PHYSFS_utf8stricmp((*info)->extension, dot + 1) == 0) {
            return dot + 1;
        }
    }
    return NULL;
}
