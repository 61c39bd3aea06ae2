#include "workflows/batch/records.h"

#include <unistd.h>

#include "core/hash.h"
#include "workflows/batch/roots.h"

bool gf_records_read(gf_records *records, const char *root, gf_error *err)
{
    gf_path path;
    return gf_journals_read(&records->journals, gf_join(&path, root, GF_RECORDS_DIRECTORY), "",
                            err);
}

/* Not those that we may not see, nor those that a stranger left in a place like /tmp. */
static bool read_if_usable(gf_records *records, const char *directory, const char *prefix,
                           gf_error *err)
{
    gf_path path;
    struct stat own, parent;
    if (stat(gf_join(&path, directory, GF_RECORDS_DIRECTORY), &own) != 0 || !S_ISDIR(own.st_mode) ||
        access(path.text, R_OK | X_OK) != 0 || stat(directory, &parent) != 0 ||
        (parent.st_mode & S_ISVTX && own.st_uid != geteuid()))
        return true;
    return gf_journals_read(&records->journals, path.text, prefix, err);
}

bool gf_records_read_below(gf_records *records, const char *root, const char *below, gf_error *err)
{
    gf_path path;
    return read_if_usable(records, gf_join(&path, root, below), below, err);
}

static void strip_directory(gf_journal *j, const char *directory)
{
    for (gf_record *record = j->records; record && record < j->records + j->count; record++) {
        const char *rest = gf_below(directory, record->output);
        record->output = rest ? rest : "";
    }
}

bool gf_records_read_above(gf_records *records, const char *real_root, gf_error *err)
{
    for (const char *slash = strchr(real_root, '/'); slash && slash[1];
         slash = strchr(slash + 1, '/')) {
        gf_path above;
        gf_join(&above, real_root, "");
        above.text[slash + 1 - real_root] = '\0';
        const gf_journal *end = records->journals;
        if (!read_if_usable(records, above.text, "", err))
            return false;
        for (gf_journal *j = records->journals; j != end; j = j->next)
            strip_directory(j, slash + 1);
    }
    return true;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_path(const void *first, const void *second)
{
    const gf_indexed *a = first, *b = second;
    int order = compare(a->key, b->key);
    order = order ? order : strcmp(a->record->output, b->record->output);
    return order ? order : compare(b->record->written, a->record->written);
}

static uint64_t content_of(const gf_record *record)
{
    return record->flags & GF_RECORD_VERSION_1 ? record->output_stamp.modified : record->checksum;
}

/* The key is the size. */
static int by_content(const void *first, const void *second)
{
    const gf_indexed *a = first, *b = second;
    if (a->key != b->key)
        return compare(a->key, b->key);
    const gf_record *x = a->record, *y = b->record;
    const uint64_t recognised = x->flags & GF_RECORD_RECOGNISED;
    int order = compare(content_of(x), content_of(y));
    order = order ? order : compare(x->recipe, y->recipe);
    order = order ? order : compare(y->flags & GF_RECORD_RECOGNISED, recognised);
    return order ? order : compare(x->written, y->written) * (recognised ? -1 : 1);
}

bool gf_records_index(gf_records *records, gf_error *err)
{
    size_t count = 0;
    for (const gf_journal *j = records->journals; j; j = j->next)
        count += j->count;
    if (count == 0)
        return true;
    gf_record_list *paths = &records->by_path, *contents = &records->by_content;
    if (!(paths->items = gf_alloc_zero(count * sizeof(gf_indexed), err)) ||
        !(contents->items = gf_alloc_zero(count * sizeof(gf_indexed), err)))
        return false;
    for (const gf_journal *j = records->journals; j; j = j->next) {
        for (size_t i = 0; i < j->count; i++) {
            const gf_record *r = &j->records[i];
            if (*r->output)
                paths->items[paths->count++] = (gf_indexed){gf_hash_text(r->output), r, j};
            if (r->flags & (GF_RECORD_IN_PLACE | GF_RECORD_VERSION_1))
                contents->items[contents->count++] = (gf_indexed){r->output_stamp.size, r, j};
        }
    }
    qsort(paths->items, paths->count, sizeof(gf_indexed), by_path);
    qsort(contents->items, contents->count, sizeof(gf_indexed), by_content);
    return true;
}

void gf_records_free(gf_records *records)
{
    gf_journals_free(records->journals);
    free(records->by_path.items);
    free(records->by_content.items);
    *records = (gf_records){0};
}

/* The position of the first item that is not before `wanted`. */
static size_t search(gf_record_list span, gf_indexed wanted,
                     int (*order)(const void *, const void *))
{
    size_t low = 0;
    for (size_t high = span.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (order(&span.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gf_record_list gf_records_of(const gf_records *records, const char *output)
{
    const gf_record_list all = records->by_path;
    const gf_record latest = {.written = UINT64_MAX, .output = output};
    const size_t first =
        search(all, (gf_indexed){gf_hash_text(output), .record = &latest}, by_path);
    size_t end = first;
    while (end < all.count && strcmp(all.items[end].record->output, output) == 0)
        end++;
    return (gf_record_list){end > first ? all.items + first : NULL, end - first};
}

/* The first record that has the size, and is not before this content and recipe. */
static const gf_record *search_contents(const gf_records *records, uint64_t size, uint64_t content,
                                        uint64_t recipe)
{
    const gf_record_list all = records->by_content;
    const gf_record first = {UINT64_MAX, recipe, .checksum = content,
                             .flags = GF_RECORD_RECOGNISED};
    const size_t at = search(all, (gf_indexed){size, .record = &first}, by_content);
    return at < all.count && all.items[at].key == size ? all.items[at].record : NULL;
}

bool gf_records_have_size(const gf_records *records, uint64_t size)
{
    return search_contents(records, size, 0, 0) != NULL;
}

const gf_record *gf_records_find_content(const gf_records *records, const gf_record *like)
{
    const uint64_t size = like->output_stamp.size, content = content_of(like);
    const gf_record *found = search_contents(records, size, content, like->recipe);
    if (!found || content_of(found) != content || found->recipe != like->recipe)
        found = search_contents(records, size, content, 0);
    return found && content_of(found) == content ? found : NULL;
}
