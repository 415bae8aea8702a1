/* The archives that the benchmark loads. Each is made when first asked for, in a temporary folder
 * that goes at exit. NULL, after a note on stderr, says that its data is absent. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include <stddef.h>

#include <hatchery/assets.h>

/* A name in that folder. */
const char *new_path(void);

/* The PNGs under the folder HATCHERY_BENCH_PNGS; under --smoke, the sample art. */
const char *png_zip(void);
const char *cooked_png_zip(void);
/* The zip HATCHERY_BENCH_JPEGS, as it is. */
const char *jpeg_zip(void);

/* Mounts `zip` so many times, each in a folder of its own. */
void mount_copies(htch_assets *assets, const char *zip, size_t copies);
/* A new zip of the same. */
const char *zip_of_copies(const char *zip, size_t copies);

/* A zip of small prefabs, each a variant of one of ten bases. */
const char *prefab_zip(size_t count);

/* A zip of empty files, a thousand to a folder, among which is CROWDED_ZIP_KEY. */
const char *crowded_zip(size_t entries);
#define CROWDED_ZIP_KEY "levels/area0/object0.txt"

/* A file that Deflate cannot shrink, as with music: loose in a folder, and stored in a zip. */
typedef struct music_files {
    const char *path, *folder, *zip;
    const char *key; /* in both */
} music_files;

music_files music_of_size(size_t size);

#endif
