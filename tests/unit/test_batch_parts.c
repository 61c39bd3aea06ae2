/* Globs, and what a batch stores or agrees on with other processes, which can never change. */
#include "core/hash.h"
#include "engine/batch/records.h"
#include "engine/batch/shard.h"
#include "engine/globs.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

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

#define LINE                                                                                       \
    "4910435e6e73ea0c\t18a0000000000000\t0123456789abcdef\t0000000000000064\t00000000000000c8\t"   \
    "000000000000012c\t0000000000000190\t00000000000001f4\td/a%0a%25.jpg\td/a%0a%25.png\n"

static const char journal[] = "gpufilter-records 1\n" LINE;
static const gf_record pinned = {
    0x18a0000000000000, 0x0123456789abcdef, {100, 200, 300},
    {400, 500, 0},      "d/a\n%.jpg",       "d/a\n%.png",
};

static bool holds_pinned(const char *text, size_t size)
{
    gf_error err;
    save_bytes("a.records", text, size);
    gf_records *records = gf_records_open(".", &err);
    assert_ok(records);
    const gf_record *found = gf_records_find(records, pinned.output, pinned.output_stamp);
    if (found) {
        assert_memory_equal(found, &pinned, offsetof(gf_record, input));
        assert_string_equal(found->input, pinned.input);
    }
    assert_null(gf_records_find(records, pinned.output, (gf_stamp){400, 501, 0}));
    gf_records_close(records);
    return found != NULL;
}

static void version_1_is_pinned(void **state)
{
    (void)state;
    gf_error err;
    gf_buffer line = {0};
    assert_ok(gf_record_print(&pinned, &line, &err));
    assert_int_equal(line.size, strlen(LINE));
    assert_memory_equal(line.data, LINE, line.size);
    gf_buffer_free(&line);
    assert_true(holds_pinned(journal, strlen(journal)));
}

static void damage_loses_only_its_own_line(void **state)
{
    (void)state;
    for (size_t size = 0; size < strlen(journal); size++)
        assert_false(holds_pinned(journal, size));
    rng r = {test_seed()};
    for (size_t at = strlen(GF_RECORDS_HEADER); at < strlen(journal) - 1; at++) {
        char text[] = GF_RECORDS_HEADER LINE LINE;
        text[at] = (char)(text[at] ^ random_int(&r, 1, 255));
        assert_false(holds_pinned(text, strlen(journal)));
        assert_true(holds_pinned(text, sizeof text - 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs),
        cmocka_unit_test(the_shard_hash_is_pinned),
        cmocka_unit_test(version_1_is_pinned),
        cmocka_unit_test(damage_loses_only_its_own_line),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
