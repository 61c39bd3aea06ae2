#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/fs/output.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

static gf_draft draft; /* every test runs with both kinds */

static bool put(const char *path, const char *text, gf_error *err)
{
    gf_output out;
    const bool ok = gf_output_open(&out, path, draft, err) &&
                    gf_output_write(&out, text, strlen(text), err) &&
                    gf_output_commit(&out, false, err);
    gf_output_close(&out);
    return ok;
}

static void assert_holds(const char *path, const char *text)
{
    gf_buffer bytes = load_bytes(path);
    assert_int_equal(bytes.size, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.size);
    gf_buffer_free(&bytes);
}

static int count_files(void)
{
    DIR *directory = opendir(".");
    int count = -2;
    while (directory && readdir(directory))
        count++;
    assert_true(directory && closedir(directory) == 0);
    return count;
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void the_old_file_stays_until_the_commit(void **state)
{
    (void)state;
    gf_error err;
    save_literal("a", "old");
    for (int commit = 0; commit < 2; commit++) {
        gf_output out;
        assert_ok(gf_output_open(&out, "a", draft, &err) && gf_output_write(&out, "new!", 4, &err));
        assert_holds("a", "old");
        assert_ok(!commit || gf_output_commit(&out, true, &err));
        gf_output_close(&out);
        assert_holds("a", commit ? "new!" : "old");
        assert_int_equal(count_files(), 1);
    }
}

static void a_killed_process_harms_nothing(void **state)
{
    (void)state;
    save_literal("a", "old");
    const pid_t child = fork();
    if (child == 0) {
        gf_error err;
        gf_output out;
        if (gf_output_open(&out, "a", draft, &err) && gf_output_write(&out, "new", 3, &err))
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_holds("a", "old");

    const int probe = open(".", O_WRONLY | O_TMPFILE, 0600);
    assert_int_equal(count_files(), draft == GF_DRAFT_UNNAMED && probe >= 0 ? 1 : 2);
    close(probe);
}

static void links_are_followed_even_if_they_dangle(void **state)
{
    (void)state;
    gf_error err;
    assert_int_equal(mkdir("d", 0700) | symlink("d/second", "first"), 0);
    assert_int_equal(symlink("target", "d/second") | symlink("loop", "loop"), 0);
    assert_ok(put("first", "one", &err));
    assert_ok(put("first", "two", &err));
    assert_holds("d/target", "two");
    assert_true(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("d/second")));
    assert_fails_with(put("loop", "", &err), "symbolic links");
}

static void permissions_are_kept_and_respected(void **state)
{
    (void)state;
    gf_error err;
    const mode_t mask = umask(027);
    assert_ok(put("a", "one", &err));
    assert_int_equal(mode_of("a") & 0777, 0640);
    chmod("a", 0606);
    assert_ok(put("a", "two", &err));
    assert_int_equal(mode_of("a") & 0777, 0606);
    chmod("a", 0444);
    assert_fails_with(put("a", "three", &err), "Permission denied");
    assert_holds("a", "two");
    umask(mask);
}

static void any_legal_name_works(void **state)
{
    (void)state;
    gf_error err;
    char name[NAME_MAX + 2] = "";
    memset(name, 'n', NAME_MAX);
    assert_ok(put(name, "one", &err) && put(name, "two", &err));
    assert_holds(name, "two");
    name[NAME_MAX] = 'n';
    assert_fails_with(put(name, "", &err), "too long");
    assert_fails_with(put("missing/a", "", &err), "No such file");
    assert_fails_with(put(".", "", &err), "Is a directory");
    assert_int_equal(count_files(), 1);
}

static void a_fifo_is_written_in_place_until_it_closes(void **state)
{
    (void)state;
    gf_error err;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    const int far_end = open("fifo", O_RDONLY | O_NONBLOCK);
    gf_output out;
    assert_ok(gf_output_open(&out, "fifo", draft, &err) && gf_output_write(&out, "abc", 3, &err));
    char got[4] = "";
    assert_int_equal(read(far_end, got, 3), 3);
    assert_string_equal(got, "abc");
    close(far_end);
    assert_fails_with(gf_output_write(&out, "d", 1, &err), "Broken pipe");
    gf_output_close(&out);
    assert_true(S_ISFIFO(mode_of("fifo")));
}

static void an_open_descriptor_keeps_its_file(void **state)
{
    (void)state;
    gf_error err;
    const int fd = open("a", O_RDWR | O_CREAT, 0600);
    char path[32], got[4] = "";
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    assert_ok(put(path, "abc", &err));
    assert_int_equal(read(fd, got, 3), 3);
    assert_string_equal(got, "abc");
    close(fd);
}

static void running_out_of_room_keeps_the_old_file(void **state)
{
    (void)state;
    gf_error err;
    save_literal("a", "old");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    const bool written = put("a", "more than four bytes", &err);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails_with(written, "File too large");
    assert_holds("a", "old");
    assert_int_equal(count_files(), 1);
    assert_fails_with(put("/dev/full", "a", &err), "No space left");
}

#define in_scratch(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, enter_scratch_directory, leave_scratch_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(the_old_file_stays_until_the_commit),
        in_scratch(a_killed_process_harms_nothing),
        in_scratch(links_are_followed_even_if_they_dangle),
        in_scratch(permissions_are_kept_and_respected),
        in_scratch(any_legal_name_works),
        in_scratch(a_fifo_is_written_in_place_until_it_closes),
        in_scratch(an_open_descriptor_keeps_its_file),
        in_scratch(running_out_of_room_keeps_the_old_file),
    };
    const int failures = cmocka_run_group_tests_name("unnamed drafts", tests, NULL, NULL);
    draft = GF_DRAFT_NAMED;
    return failures + cmocka_run_group_tests_name("named drafts", tests, NULL, NULL);
}
