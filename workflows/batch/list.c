/* Takes a batch's files from a list. */
#include <unistd.h>

#include "core/text.h"
#include "io/fs/globs.h"
#include "io/fs/input.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

#define BLANKS " \t"

/*
 * A path is relative to the source. So that `find SRC` can make the list, it may start with the
 * source instead. NULL if it leads elsewhere.
 */
static const char *relative_to_source(const gf_roots *roots, const char *path)
{
    gf_path source, joined;
    gf_join(&source, roots->source, "");
    gf_tidy_path(source.text);
    const char *rest = gf_below(source.text, path);
    if (*path == '/')
        rest = rest ? rest : gf_below(roots->real_source.text, path);
    else if (!rest || (!gf_has_component(path, "..") &&
                       access(gf_join(&joined, roots->source, path), F_OK) == 0))
        rest = path;
    return rest && !gf_has_component(rest, "..") ? rest : NULL;
}

static bool refuse(gf_batch_state *s, const char *path, gf_error *err)
{
    gf_entry *entry = gf_entry_add(s, path, err);
    if (!entry)
        return false;
    gf_error cause;
    gf_error_set(&cause, "a listed path must be inside %.300s, and have no '..'", s->roots.source);
    gf_error_prefix(&cause, "%s", path);
    gf_entry_fail(entry, &cause);
    return true;
}

static bool take(gf_batch_state *s, char *path, gf_error *err)
{
    gf_tidy_path(path);
    const char *input = relative_to_source(&s->roots, path);
    if (!input)
        return refuse(s, path, err);
    return !*input || gf_is_reserved_path(input) || gf_roots_hide(&s->roots, input) ||
           !gf_globs_select(s->batch->include, s->batch->exclude, input) ||
           gf_entry_add(s, input, err);
}

static bool names_something(const gf_roots *roots, const char *line)
{
    gf_path path, joined;
    gf_join(&path, "", line);
    gf_tidy_path(path.text);
    const char *input = relative_to_source(roots, path.text);
    struct stat status;
    return input && lstat(gf_join(&joined, roots->source, input), &status) == 0;
}

/* A byte order mark and blanks around a name are dropped, unless a file's name really has them. */
static bool take_line(gf_batch_state *s, char *line, gf_error *err)
{
    char *end = line + strlen(line);
    if (end > line && end[-1] == '\r')
        *--end = '\0';
    char *start = line + (gf_after_bom(line) - line);
    start += strspn(start, BLANKS);
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    if (start == end)
        return true;
    if ((start > line || *end) && names_something(&s->roots, line))
        return take(s, line, err);
    *end = '\0';
    return take(s, start, err);
}

static bool take_all(gf_batch_state *s, gf_input *in, gf_error *err)
{
    const char separator = s->batch->separator;
    for (;;) {
        gf_path path;
        if (!gf_input_fill(in, sizeof path.text, err))
            return false;
        if (in->available == 0)
            return true;
        const uint8_t *end = memchr(in->next, separator, in->available);
        size_t length = end ? (size_t)(end - in->next) : in->available;
        if (memchr(in->next, '\0', length))
            return gf_fail(err, "the list has NULs in it; add -0");
        if (length >= PATH_MAX)
            return gf_fail(err, "a path in the list is longer than %d bytes", PATH_MAX - 1);
        memcpy(path.text, in->next, length);
        gf_input_skip(in, length + (end != NULL));
        path.text[length] = '\0';
        if (!(separator == '\n' ? take_line : take)(s, path.text, err))
            return false;
    }
}

static bool take_decoded(gf_batch_state *s, gf_input *in, gf_error *err)
{
    if (!gf_input_fill(in, 2, err))
        return false;
    if (s->batch->separator != '\n' || !gf_is_utf16(in->next, in->available))
        return take_all(s, in, err);
    gf_buffer text = {0};
    bool ok =
        gf_input_fill(in, SIZE_MAX, err) && gf_decode_text(&text, in->next, in->available, err);
    gf_input decoded = gf_input_borrow(text.data, text.size);
    ok = ok && take_all(s, &decoded, err);
    gf_buffer_free(&text);
    return ok;
}

bool gf_read_list(gf_batch_state *s, gf_error *err)
{
    const char *list = s->batch->list;
    gf_input in;
    const bool ok = gf_input_open(&in, list, err) && take_decoded(s, &in, err);
    gf_input_close(&in);
    return ok || gf_fail_in(err, "%s", gf_is_standard(list) ? "standard input" : list);
}
