#include "tools/confirm.h"

#include <glob.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "io/fs/attributes.h"
#include "io/fs/paths.h"
#include "tools/text.h"

/* Shells sort by the locale, by bytes, or without regard to case. */
static bool in_order(const char *a, const char *b)
{
    if (strcmp(a, b) < 0 || strcasecmp(a, b) < 0)
        return true;
    locale_t locale = newlocale(LC_COLLATE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    const bool before = strcoll_l(a, b, locale) < 0;
    freelocale(locale);
    return before;
}

static bool same_directory_and_extension(const char *a, const char *b)
{
    const char *name_a = gf_base_name(a), *name_b = gf_base_name(b);
    const char *dot_a = strrchr(name_a, '.'), *dot_b = strrchr(name_b, '.');
    return name_a - a == name_b - b && memcmp(a, b, name_a - a) == 0 && dot_a && dot_b &&
           strcasecmp(dot_a, dot_b) == 0;
}

static char *append_escaped(char *to, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[\\", text[i]))
            *to++ = '\\';
        *to++ = text[i];
    }
    *to = '\0';
    return to;
}

/* Whether a star, between the start and the end that they share, matches these files alone. */
static bool one_star_matches(char *const *files, int count)
{
    const char *first = files[0], *end = first + strlen(first);
    size_t head = end - first, tail = head;
    for (int i = 1; i < count; i++) {
        const size_t length = strlen(files[i]), shorter = GF_MIN(length, (size_t)(end - first));
        while (strncmp(first, files[i], head) != 0)
            head--;
        tail = GF_MIN(tail, shorter - head);
        while (strcmp(end - tail, files[i] + length - tail) != 0)
            tail--;
    }
    char pattern[2 * PATH_MAX + 2]; /* the files exist, so their paths are not too long */
    char *star = append_escaped(pattern, first, head);
    *star = '*';
    append_escaped(star + 1, end - tail, tail);

    glob_t found = {0};
    bool same = glob(pattern, GLOB_NOSORT, NULL, &found) == 0 && found.gl_pathc == (size_t)count;
    for (int i = 0; same && i < count; i++) {
        same = false;
        for (int k = 0; k < count; k++)
            same |= strcmp(found.gl_pathv[i], files[k]) == 0;
    }
    globfree(&found);
    return same;
}

static bool look_like_matches(char *const *files, int count)
{
    bool alike = true;
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (stat(files[i], &status) != 0 || !S_ISREG(status.st_mode) ||
            (i > 0 && !in_order(files[i - 1], files[i])))
            return false;
        alike &= same_directory_and_extension(files[0], files[i]);
    }
    return alike || one_star_matches(files, count);
}

static bool answer_is_yes(void)
{
    char line[256]; /* a terminal hands over a line at a time */
    const ssize_t size = read(STDIN_FILENO, line, sizeof line - 1);
    if (size <= 0) {
        fputc('\n', stderr);
        return false;
    }
    line[size] = '\0';
    line[strcspn(line, "\r\n")] = '\0';
    return strcasecmp(line, "y") == 0 || strcasecmp(line, "yes") == 0;
}

bool confirm_output(char *const *files, int count, gf_error *err)
{
    const char *output = files[count - 1];
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO) || !look_like_matches(files, count) ||
        gf_is_marked_output(output, NULL))
        return true;
    fputs("gpufilter: these look like a glob's matches, but the last is the output. Replace ",
          stderr);
    print_plain(stderr, output);
    fputs("? [y/N] ", stderr);
    fflush(stderr);
    return answer_is_yes() || gf_fail(err,
                                      "%s: not replaced; --overwrite skips the question, and "
                                      "-o DIR filters many files",
                                      output);
}
