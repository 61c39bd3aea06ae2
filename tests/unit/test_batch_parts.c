/* Globs, and what a batch stores or agrees on with other processes, which can never change. */
#include "core/hash.h"
#include "io/fs/globs.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "workflows/batch/records.h"
#include "workflows/batch/roots.h"
#include "workflows/batch/shard.h"

static void globs(void **state)
{
    (void)state;
    static const struct {
        const char *glob, *matched, *unmatched;
    } cases[] = {
        {"*.png", "a/b/.c.png", "a/b.PNG"},
        {"*.[pP][nN][gG]", "b.PNG", "b.jpg"},
        {"old", "a/old/b.png", "a/older/b.png"},
        {"old/", "a/old/", "a/old"},
        {"/a.png", "a.png", "d/a.png"},
        {"./a.png", "a.png", "d/a.png"},
        {"a/*.png", "a/b.png", "a/b/c.png"},
        {"a/b", "a/b/c.png", "x/a/b/c.png"},
        {"a/**/c.png", "a/c.png", "b/c.png"},
        {"**/a/b/**/c?", "a/a/b/x/y/c1", "a/x/b/c1"},
        {"a/**", "a/b/c", "a"},
        {"\\*", "*", "a"},
    };
    for (int i = 0; i < GF_COUNT(cases); i++) {
        const char *const list[] = {"nothing", cases[i].glob, NULL};
        if (!gf_globs_match(list, cases[i].matched) || gf_globs_match(list, cases[i].unmatched))
            fail_test("%s", cases[i].glob);
    }
}

static void the_shard_hash_is_pinned(void **state)
{
    (void)state;
    assert_int_equal(gf_hash_text("a.png"), 0x770c064753fcca9e);
    assert_true(gf_shard_owns((gf_shard){798, 1000}, "a.png"));
    assert_true(gf_shard_owns((gf_shard){532, 1000}, "photos/2024/IMG_0001.JPG"));
    assert_true(gf_shard_owns((gf_shard){209, 1000}, "\xC3\xA9.png"));
    assert_false(gf_shard_owns((gf_shard){799, 1000}, "a.png"));
}

#define LINE_1                                                                                     \
    "4910435e6e73ea0c\t18a0000000000000\t0123456789abcdef\t0000000000000064\t00000000000000c8\t"   \
    "000000000000012c\t0000000000000190\t00000000000001f4\td/a%0a%25.jpg\td/a%0a%25.png\n"

#define LINE_2                                                                                     \
    "e5944f80e8290aaf\t18a0000000000000\t0123456789abcdef\t0000000000000064\t00000000000000c8\t"   \
    "000000000000012c\t0000000000000190\t00000000000001f4\t0000000000000258\t00000000000002bc\t"   \
    "0000000000000320\t0000000000000384\t0000000000000001\td/a%0a%25.jpg\td/a%0a%25.png\n"
#define HEADER_2 "gpufilter-records 2\n"

#define SHARED_FIELDS                                                                              \
    0x18a0000000000000, 0x0123456789abcdef, {100, 200, 300}, .input = "d/a\n%.jpg",                \
                                                             .output = "d/a\n%.png"

static const gf_record version_1 = {SHARED_FIELDS, .output_stamp = {400, 500, 0},
                                    .flags = GF_RECORD_VERSION_1};
static const gf_record version_2 = {
    SHARED_FIELDS, .output_stamp = {400, 500, 600}, 700, 800, 900, GF_RECORD_IN_PLACE};

static bool holds(const gf_record *pinned, const char *text, size_t size)
{
    gf_error err;
    mkdir(GF_RECORDS_DIRECTORY, 0777);
    save_bytes(GF_RECORDS_DIRECTORY "/a.records", text, size);
    gf_records records = {0};
    assert_ok(gf_records_read(&records, ".", &err) && gf_records_index(&records, &err));
    const gf_record_list found = gf_records_of(&records, pinned->output);
    if (found.count > 0) {
        assert_memory_equal(found.items->record, pinned, offsetof(gf_record, input));
        assert_string_equal(found.items->record->input, pinned->input);
        assert_ptr_equal(gf_records_find_content(&records, pinned), found.items->record);
    }
    assert_int_equal(gf_records_of(&records, "d/a").count, 0);
    gf_records_free(&records);
    return found.count > 0;
}

static void both_versions_are_pinned(void **state)
{
    (void)state;
    gf_error err;
    gf_buffer line = {0};
    assert_ok(gf_record_print(&version_2, &line, &err));
    assert_int_equal(line.size, strlen(LINE_2));
    assert_memory_equal(line.data, LINE_2, line.size);
    gf_buffer_free(&line);
    static const char first[] = "gpufilter-records 1\n" LINE_1, second[] = HEADER_2 LINE_2;
    assert_true(holds(&version_1, first, strlen(first)));
    assert_true(holds(&version_2, second, strlen(second)));
}

static void damage_loses_only_its_own_line(void **state)
{
    (void)state;
    static const char journal[] = HEADER_2 LINE_2;
    for (size_t size = 0; size < strlen(journal); size++)
        assert_false(holds(&version_2, journal, size));
    rng r = {test_seed()};
    for (size_t at = strlen(HEADER_2); at < strlen(journal) - 1; at++) {
        char text[] = HEADER_2 LINE_2 LINE_2;
        text[at] = (char)(text[at] ^ random_int(&r, 1, 255));
        assert_false(holds(&version_2, text, strlen(journal)));
        assert_true(holds(&version_2, text, sizeof text - 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs),
        cmocka_unit_test(the_shard_hash_is_pinned),
        cmocka_unit_test(both_versions_are_pinned),
        cmocka_unit_test(damage_loses_only_its_own_line),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
