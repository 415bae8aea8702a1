/* Music: libvorbisfile decodes a stream on an audio thread, and loops it. In place of a sound card,
 * the thread tells the pitch of each second. A music/theme.ogg in the archive is played instead.
 *
 *     build/examples/music build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <errno.h>
#include <stdio.h>
#include <uv.h>
#define OV_EXCLUDE_STATIC_CALLBACKS
#include <vorbis/vorbisfile.h>

#define SECONDS_TO_PLAY 5

/* --- A stream, as the decoder wants it: like fread, fseek and ftell --- */

static size_t read_bytes(void *buffer, size_t size, size_t count, void *stream) {
    size_t got = 0;
    const htch_status status = htch_stream_read(stream, buffer, size * count, &got);
    errno = status == HTCH_OK ? 0 : EIO; /* how the decoder tells a failure from the end */
    return got / size;
}

static int seek_bytes(void *stream, ogg_int64_t offset, int whence) {
    const uint64_t origin = whence == SEEK_END   ? htch_stream_size(stream)
                            : whence == SEEK_CUR ? htch_stream_tell(stream)
                                                 : 0;
    return htch_stream_seek(stream, origin + (uint64_t)offset) == HTCH_OK ? 0 : -1;
}

static long tell_bytes(void *stream) {
    return (long)htch_stream_tell(stream);
}

/* --- The audio thread --- */

typedef struct music {
    htch_stream *stream;
    bool has_played;
} music;

/* Decodes one second, and counts the waves of its first channel. Negative after a failure. */
static long play_second(OggVorbis_File *decoder) {
    long waves = 0;
    float previous = 0;
    for (long wanted = ov_info(decoder, -1)->rate; wanted > 0;) {
        float **channels = NULL;
        const long count = ov_read_float(decoder, &channels, (int)wanted, NULL);
        const bool loops = count == 0 && ov_pcm_total(decoder, -1) > 0;
        if (count <= 0 && (!loops || ov_pcm_seek(decoder, 0) != 0)) {
            return -1;
        }
        for (long i = 0; i < count; i++) {
            waves += previous < 0 && channels[0][i] >= 0;
            previous = channels[0][i];
        }
        wanted -= count;
    }
    return waves;
}

static void play(void *user) {
    music *theme = user;
    const ov_callbacks callbacks = {read_bytes, seek_bytes, NULL, tell_bytes};
    OggVorbis_File decoder;
    theme->has_played = ov_open_callbacks(theme->stream, &decoder, NULL, 0, callbacks) == 0;
    if (theme->has_played) {
        printf("the track lasts %.1f s\n", ov_time_total(&decoder, -1));
        for (int second = 0; theme->has_played && second < SECONDS_TO_PLAY; second++) {
            const long waves = play_second(&decoder);
            theme->has_played = waves >= 0;
            if (theme->has_played) {
                printf("%d s: about %ld Hz\n", second, (waves + 5) / 10 * 10);
            }
        }
        ov_clear(&decoder);
    }
    if (!theme->has_played) {
        /* Each thread has its own last error, which is empty if the stream was not at fault. */
        const char *cause = htch_last_error();
        (void)fprintf(stderr, "%s\n",
                      cause[0] != '\0' ? cause : "the track is damaged, or is not Ogg Vorbis");
    }
}

/* --- The game's thread --- */

int main(int argc, char **argv) {
    htch_assets *assets = NULL;
    music theme = {0};
    const bool is_open = htch_assets_create(NULL, &assets) == HTCH_OK &&
                         htch_mount(assets, EXAMPLE_DATA, NULL) == HTCH_OK &&
                         (argc < 2 || htch_mount(assets, argv[1], NULL) == HTCH_OK) &&
                         htch_stream_open(assets, "music/theme.ogg", &theme.stream) == HTCH_OK;
    uv_thread_t audio;
    if (!is_open) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    } else if (uv_thread_create(&audio, play, &theme) == 0) {
        /* A game would go on with its frames here. */
        uv_thread_join(&audio);
    }
    htch_stream_close(theme.stream);
    htch_assets_destroy(assets);
    return theme.has_played ? 0 : 1;
}
