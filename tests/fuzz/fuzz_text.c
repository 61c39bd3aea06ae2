/* Every parser of text. An input's first letter says which one gets the rest. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/hash.h"
#include "engine/chain/arguments.h"
#include "engine/chain/tee.h"
#include "engine/chain/template.h"
#include "io/fs/globs.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/formulas.h"
#include "tests/support/kernel_rules.h"
#include "workflows/batch/state.h"
#include "workflows/regress/accept_list.h"
#include "workflows/regress/settings.h"

/* It gets `size` bytes and a NUL, which it may change. False if a rule is broken. */
typedef bool checker(char *text, size_t size, gf_error *err);

/* In the current directory, which scripts/fuzz makes an empty one. */
static const char SCRATCH_FILE[] = "a.records";

/* One descriptor serves every input, since making files is slower than parsing them. */
static bool fill_scratch_file(const char *text, size_t size, gf_error *err)
{
    static int fd = -1;
    if (fd < 0)
        fd = open(SCRATCH_FILE, O_WRONLY | O_CREAT, 0600);
    return (pwrite(fd, text, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0) ||
           gf_fail_errno(err, SCRATCH_FILE);
}

static bool check_chain(char *text, size_t size, gf_error *err)
{
    (void)size;
    return try_chain(text, &(bool){0}, err);
}

static bool check_formula(char *text, size_t size, gf_error *err)
{
    (void)size;
    return try_formula(text, &(bool){0}, err);
}

static bool check_kernel(char *text, size_t size, gf_error *err)
{
    return check_kernel_text(text, size, &(bool){0}, err);
}

/* The kinds of option that no operation has. */
static bool check_options(char *text, size_t size, gf_error *err)
{
    (void)size;
    static const gf_param params[] = {
        {"background", .type = GF_PARAM_COLOR},
        {"include", GF_PARAM_TEXT, .repeats = true},
        {"verbose", .type = GF_PARAM_FLAG},
        {0},
    };
    gf_options options;
    gf_options_init(&options, params);
    gf_words words;
    int count = 0;
    if (gf_split_words(&words, text, err))
        while (words.list[count])
            count++;
    const int left = gf_parse_arguments(words.list, count, (gf_options *[]){&options, NULL}, err);
    bool ok = left <= count;
    for (int c = 0; c < 3 && left >= 0; c++)
        ok &= options.values[0].list[c] >= 0 && options.values[0].list[c] <= 1;
    gf_words_free(&words);

    gf_shard shard;
    size_t memory;
    ok &= !gf_parse_memory(text, &memory, err) || memory >= 1 << 20;
    gf_parse_choice(text, &(gf_choice){0}, err);
    ok &= !gf_parse_shard(text, &shard, err) || (shard.index >= 0 && shard.index < shard.count);
    return ok || gf_fail(err, "a value out of range was accepted");
}

/* No list leads outside the source. */
static bool check_list(char *text, size_t size, gf_error *err)
{
    const gf_batch batch = {.list = SCRATCH_FILE, .separator = size % 4 ? '\n' : '\0'};
    gf_batch_state s = {.batch = &batch, .roots = {"src", "dst", .real_source = {"/home/src"}}};
    bool ok = fill_scratch_file(text, size, err);
    gf_read_list(&s, &(gf_error){0});
    for (int i = 0; i < s.count; i++) {
        const char *input = s.entries[i].input;
        if (s.entries[i].status == GF_PLANNED && (*input == '/' || gf_has_component(input, "..")))
            ok = gf_fail(err, "%s was taken", input);
        gf_entry_free(&s.entries[i]);
    }
    free(s.entries);
    return ok;
}

/* A glob, and a directory on the next line. What matches a directory matches all in it. */
static bool check_glob(char *text, size_t size, gf_error *err)
{
    char *directory = strchr(text, '\n');
    if (!directory || size > PATH_MAX / 2) /* joining would cut a longer path short */
        return true;
    *directory++ = '\0';
    gf_tidy_path(directory);
    gf_path file;
    const char *const globs[] = {text, NULL};
    return !gf_globs_match(globs, directory) ||
           gf_globs_match(globs, gf_join(&file, directory, "a.png")) ||
           gf_fail(err, "a directory matches, but its file does not");
}

static bool survives_printing(const gf_record *record, gf_error *err)
{
    gf_buffer line = {0};
    if (!gf_record_print(record, &line, err))
        return false;
    line.data[line.size - 1] = '\0';
    gf_record again;
    const bool same = gf_record_parse(&again, (char *)line.data) &&
                      memcmp(&again, record, offsetof(gf_record, input)) == 0 &&
                      strcmp(again.input, record->input) == 0 &&
                      strcmp(again.output, record->output) == 0;
    gf_buffer_free(&line);
    return same || gf_fail(err, "a record changed on being printed and read");
}

/* A line that starts with 16 bytes and a tab gets its checksum there. */
static void repair_checksums(char *text, size_t size)
{
    for (char *end; (end = memchr(text, '\n', size)); size -= end + 1 - text, text = end + 1) {
        if (end - text > 16 && text[16] == '\t') {
            snprintf(text, 17, "%016" PRIx64, gf_hash(text + 17, end - text - 17));
            text[16] = '\t';
        }
    }
}

static bool check_records(char *text, size_t size, gf_error *err)
{
    repair_checksums(text, size);
    bool ok = fill_scratch_file(text, size, err);
    gf_records records = {0};
    const bool read =
        ok && gf_journals_read(&records.journals, ".", "", err) && gf_records_index(&records, err);
    for (size_t i = 0; read && ok && i < records.by_content.count; i++)
        ok = gf_records_find_content(&records, records.by_content.items[i].record) ||
             gf_fail(err, "a record was not found by its content");
    for (char *end; read && ok && (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        const ptrdiff_t length = end - text;
        gf_record record;
        if (gf_record_parse(&record, text))
            ok = survives_printing(&record, err) &&
                 (!*record.output || length > 4L * PATH_MAX ||
                  gf_records_of(&records, record.output).count > 0 ||
                  gf_fail(err, "a whole record was not found"));
    }
    gf_records_free(&records);
    return ok;
}

/* Settings that open give options for any path, or say why not. */
static bool check_settings(char *text, size_t size, gf_error *err)
{
    gf_options given;
    gf_options_init(&given, gf_compare_params);
    if (!fill_scratch_file(text, size, err))
        return false;
    err->text[0] = '\0';
    gf_settings *settings = gf_settings_open(SCRATCH_FILE, &given, err);
    const bool ok = settings && gf_settings_for(settings, "a/b.png", &(gf_compare_options){0}, err);
    gf_settings_close(settings);
    return ok || err->text[0] || gf_fail(err, "refused without a message");
}

static bool survives_formatting(const gf_accepted *item, gf_error *err)
{
    gf_accept_line line;
    gf_format_accepted(&line, *item);
    gf_accept_list again = {0};
    const bool same =
        !strpbrk(line.text, "'\\\n") && fill_scratch_file(line.text, strlen(line.text), err) &&
        gf_accept_list_read(&again, SCRATCH_FILE, err) && gf_accept_list_has(&again, item->path) &&
        memcmp(&again.items->fingerprint, &item->fingerprint, sizeof item->fingerprint) == 0;
    gf_accept_list_free(&again);
    return same || gf_fail(err, "an accepted image changed on being printed and read");
}

static bool check_accept_list(char *text, size_t size, gf_error *err)
{
    gf_accept_list list = {0};
    bool ok = fill_scratch_file(text, size, err);
    const bool read = ok && gf_accept_list_read(&list, SCRATCH_FILE, err);
    for (int i = 0; read && ok && i < list.count; i++)
        ok = survives_formatting(&list.items[i], err);
    gf_accept_list_free(&list);
    return ok;
}

/* Fields that stand for themselves give the text back, unless it has an escape. */
static bool check_template(char *text, size_t size, gf_error *err)
{
    (void)size;
    const gf_field fields[] = {{"name", "{name}", 6}, {"x", "{x}", 3}, {0}};
    gf_path path;
    gf_chain chain;
    if (gf_chain_parse_with_tees(&chain, text, err) && gf_count_tees(&chain) > 0)
        gf_tee_path(gf_nth_tee(&chain, 0)->path, text, &path, err);
    gf_chain_free(&chain);
    gf_check_template(text, fields, err);
    if (!gf_fill_template(path.text, sizeof path.text, text, fields, err))
        return strlen(text) >= sizeof path.text;
    return strstr(text, "{{") ||
           (strcmp(path.text, text) == 0 &&
            gf_template_has(text, "x") == (strstr(text, "{x}") != NULL)) ||
           gf_fail(err, "a template changed");
}

static checker *const checkers[256] = {
    ['a'] = check_accept_list, ['c'] = check_chain,    ['f'] = check_formula, ['g'] = check_glob,
    ['k'] = check_kernel,      ['l'] = check_list,     ['o'] = check_options, ['r'] = check_records,
    ['s'] = check_settings,    ['t'] = check_template,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || !checkers[*data])
        return 0;

    gf_error err;
    char *text = gf_alloc_zero(size, &err);
    require(text, &err);
    memcpy(text, data + 1, size - 1);
    require(checkers[*data](text, size - 1, &err), &err);
    free(text);
    return 0;
}
