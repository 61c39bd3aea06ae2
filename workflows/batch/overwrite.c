/* Which files in the destination a batch may replace without --overwrite. */
#include <unistd.h>

#include "io/fs/attributes.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

static bool refuse(const gf_batch_state *s, const gf_entry *entry, const char *why, gf_error *err)
{
    gf_path path;
    return gf_fail(err, "%.400s %s; add --overwrite to replace it",
                   gf_join(&path, s->roots.destination, entry->output), why);
}

/* An output can outlive its record, if the power failed before the journal reached the disk. */
static bool lost_its_record(const gf_batch_state *s, const gf_entry *entry, const char *path)
{
    const uint64_t origin = gf_entry_origin(s, entry);
    return s->resuming && (entry->output_stamp.size == 0 || gf_is_marked_output(path, &origin));
}

static bool fails_to_decode(const gf_batch_state *s, const char *path)
{
    const gf_read_options options = {.max_pixels = s->batch->job.reading.read.max_pixels,
                                     .threads = 1};
    gf_error err = {0};
    gf_view image = {0};
    gf_reader *reader = gf_reader_open(path, &options, &err);
    const bool whole = reader && gf_image_alloc(&image, gf_reader_info(reader)->shape, &err) &&
                       gf_reader_read(reader, &image, &err);
    gf_image_free(&image);
    gf_reader_close(reader);
    return !whole && err.kind == GF_OTHER_ERROR;
}

/*
 * Tells what is left of an output from a picture that someone has edited or put there. Version 1
 * cannot show that an output was only touched or copied, so the right size is enough.
 */
static bool is_damaged(const gf_batch_state *s, const gf_entry *entry, const char *path)
{
    const gf_stamp now = entry->output_stamp, then = entry->record->output_stamp;
    if (gf_same_size_and_time(now, then) ||
        (entry->record->flags & GF_RECORD_VERSION_1 && now.size == then.size))
        return true;
    if (now.size > then.size || entry->format == gf_raw_format() || access(path, R_OK) != 0)
        return false;
    const gf_format *format = gf_format_of_file(path);
    return !format || (format->decoder == entry->format->decoder && fails_to_decode(s, path));
}

/* Source and destination were swapped, if the input was made from what it would replace. */
static bool was_made_from_output(const gf_batch_state *s, const gf_entry *entry)
{
    const gf_record_list history = gf_records_of(&s->source_records, entry->input);
    for (size_t i = 0; i < history.count; i++)
        if (gf_same_size_and_time(history.items[i].record->input_stamp, entry->output_stamp))
            return true;
    return false;
}

/* Such as a/x.png's for b/x.png, where outputs do not mirror the inputs' directories. */
static bool belongs_to_namesake(const gf_batch_state *s, const gf_entry *entry)
{
    gf_path theirs, ours;
    gf_join(&theirs, s->roots.source, entry->record->input);
    return (s->batch->names || entry->tee) && access(theirs.text, F_OK) == 0 &&
           !gf_same_file(theirs.text, gf_join(&ours, s->roots.source, entry->input));
}

/* Such as a.jpg's for a.ppm, where globs or a list keep the two from meeting in one run. */
static bool belongs_to_other_input(const gf_batch_state *s, const gf_entry *entry)
{
    const gf_record *record = entry->record;
    const bool renamed = strcmp(gf_base_name(record->output), gf_base_name(entry->output)) != 0;
    if (gf_record_names_input(record, entry->input))
        return renamed && record->input_stamp.size != entry->input_stamp.size;
    gf_path directory, sibling;
    gf_join(&directory, s->roots.source, entry->input);
    directory.text[gf_base_name(directory.text) - directory.text] = '\0';
    return s->roots.same ||
           access(gf_join(&sibling, directory.text, gf_base_name(record->input)), F_OK) == 0;
}

/* A tee's output may be all that is left of an input that was then filtered in place. */
static bool outlived_its_input(const gf_batch_state *s, const gf_entry *entry)
{
    if (!(entry->record->flags & GF_RECORD_TEE) ||
        gf_same_size_and_time(entry->record->input_stamp, entry->input_stamp))
        return false;
    const gf_record_list history = gf_records_of(&s->records, entry->input);
    for (size_t i = 0; i < history.count; i++)
        if (history.items[i].record->flags & GF_RECORD_ORIGINAL)
            return true;
    return false;
}

/*
 * A source may be moved or copied, its files edited and the chain changed, but not all at once.
 * Named files come from anywhere, so the chain says nothing of where.
 */
static bool continues_batch(const gf_batch_state *s, const gf_entry *entry)
{
    const gf_record *record = entry->record;
    return record->origin == gf_entry_origin(s, entry) ||
           (((record->recipe == s->recipe && !s->batch->names) ||
             record->input_stamp.size == entry->input_stamp.size) &&
            !was_made_from_output(s, entry));
}

bool gf_overwrite_is_checked(const gf_batch_state *s, const gf_entry *entry)
{
    return entry->status == GF_PLANNED && entry->match != GF_ABSENT && !s->batch->overwrite &&
           !gf_replaces_input(s, entry);
}

bool gf_check_overwrite(const gf_batch_state *s, const gf_entry *entry, gf_error *err)
{
    gf_path path;
    gf_join(&path, s->roots.destination, entry->output);
    if (entry->match == GF_UNLISTED)
        return lost_its_record(s, entry, path.text) ||
               refuse(s, entry, "exists, and no batch's records list it", err);
    if (entry->record->flags & GF_RECORD_ORIGINAL)
        return refuse(s, entry, "is an original that was filtered in place", err);
    if (outlived_its_input(s, entry))
        return refuse(s, entry, "was made from an original that is gone", err);
    if (belongs_to_other_input(s, entry) || belongs_to_namesake(s, entry))
        return refuse(s, entry, "is the output of another input", err);
    if (!continues_batch(s, entry))
        return refuse(s, entry, "was made by another batch, from another source", err);
    return entry->match != GF_ALTERED || lost_its_record(s, entry, path.text) ||
           is_damaged(s, entry, path.text) ||
           refuse(s, entry, "has changed since a batch wrote it", err);
}

bool gf_recheck_overwrite(const gf_batch_state *s, const gf_entry *entry, gf_error *err)
{
    gf_path path;
    struct stat now;
    const uint64_t origin = gf_entry_origin(s, entry);
    return s->batch->overwrite ||
           lstat(gf_join(&path, s->roots.destination, entry->output), &now) != 0 ||
           gf_same_size_and_time(gf_stamp_of(&now), entry->output_stamp) ||
           gf_is_marked_output(path.text, &origin) ||
           refuse(s, entry, "was written by something else during the run", err);
}
