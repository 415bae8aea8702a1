#include "codec/deflate.h"
#include "support/check_main.h"
#include "support/track.h"

START_TEST(the_crc_continues_across_pieces) {
    const uint32_t start = htch__crc32(htch__crc32(0, "1234", 4), NULL, 0);
    ck_assert_uint_eq(htch__crc32(start, "56789", 5), 0xCBF43926);
}
END_TEST

/* Large pieces take another path than single bytes do. */
START_TEST(the_crc_is_the_same_for_pieces_of_any_size) {
    static uint8_t bytes[3000];
    fill_with_noise(bytes, sizeof bytes);
    uint32_t by_bytes = htch__crc32(0, bytes, 1);
    const uint32_t of_first = by_bytes;
    for (size_t size = 1; size < sizeof bytes; size++) {
        by_bytes = htch__crc32(by_bytes, bytes + size, 1);
        ck_assert_uint_eq(htch__crc32(of_first, bytes + 1, size), by_bytes);
    }
}
END_TEST

START_TEST(a_stream_inflates_only_to_its_own_size) {
    static const char text[] = "the quick brown fox, the quick brown fox, the quick brown fox, "
                               "the quick brown fox, the quick brown fox, the quick brown fox";
    uint8_t stream[sizeof text];
    char out[sizeof text + 1];
    size_t size = 0;
    assert_ok(htch__deflate(text, sizeof text, stream, 4, &size));
    ck_assert_uint_eq(size, 0);
    assert_ok(htch__deflate(text, sizeof text, stream, sizeof stream, &size));

    assert_ok(htch__inflate(stream, size, out, sizeof text));
    ck_assert_str_eq(out, text);
    assert_status(htch__inflate(stream, size, out, sizeof text - 1), HTCH_BAD_DATA);
    assert_status(htch__inflate(stream, size, out, sizeof text + 1), HTCH_BAD_DATA);
    assert_status(htch__inflate(stream, size / 2, out, sizeof text), HTCH_BAD_DATA);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_crc_continues_across_pieces);
    tcase_add_test(tests, the_crc_is_the_same_for_pieces_of_any_size);
    tcase_add_test(tests, a_stream_inflates_only_to_its_own_size);
}
