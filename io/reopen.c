/* Further readers of a file that is open: for its next frame, or for other bands. */
#include <fcntl.h>
#include <unistd.h>

#include "io/decoder.h"

/* The reader that has the file: a picker's source. */
static gf_reader *innermost(const gf_reader *reader)
{
    return reader->source ? reader->source : (gf_reader *)reader;
}

static bool open_span(gf_input *in, const gf_span *span, gf_error *err)
{
    *in = span->data ? gf_input_borrow(span->data, span->size)
                     : (gf_input){.fd = fcntl(span->fd, F_DUPFD_CLOEXEC, 0)};
    return span->data || (in->fd >= 0 && lseek(in->fd, (off_t)span->start, SEEK_SET) >= 0) ||
           gf_fail(err, "%m");
}

/* Starts `*reader` on the other's file, or with its player. Close it even after an error. */
static bool start_beside(gf_reader **reader, const gf_reader *other, gf_error *err)
{
    gf_reader *own = *reader;
    const gf_reader *inner = innermost(other);
    own->whole = inner->whole;
    if ((other->info.name && !(own->info.name = gf_copy_text(other->info.name, err))) ||
        (!own->player && !open_span(&own->input, &inner->whole, err)) ||
        !gf_reader_start(reader, err))
        return false;
    own->file = (*reader)->file = inner->file;
    return true;
}

bool gf_reader_can_reopen(const gf_reader *reader)
{
    return innermost(reader)->whole.size > 0;
}

gf_reader *gf_reader_reopen(const gf_reader *reader, const gf_read_options *options, gf_error *err)
{
    const gf_span *whole = &innermost(reader)->whole;
    gf_reader *other = gf_reader_create(options, err);
    if (other && !whole->data)
        other->resume_at = lseek(whole->fd, 0, SEEK_CUR);
    if (other && start_beside(&other, reader, err))
        return other;
    gf_error_prefix(err, "%s", reader->info.name);
    gf_reader_close(other);
    return NULL;
}

/* Whatever keeps the file within reach goes from one frame's reader to the next one's. */
static void hand_over(gf_reader *from, gf_reader *to)
{
    gf_input *owner = from->held.fd >= 0 || from->held.next ? &from->held : &from->input;
    to->held = *owner;
    *owner = gf_input_borrow(NULL, 0);
    to->whole = from->whole;
    to->resume_at = from->resume_at;
    from->resume_at = -1;
}

static gf_reader *open_next(gf_reader *reader, gf_error *err)
{
    gf_reader *inner = innermost(reader);
    gf_read_options options = reader->options;
    options.frame++;
    options.bookmark = reader->info.next_frame;
    options.stream = true; /* so that Netpbm's frames are not counted again for each */
    gf_reader *next = gf_reader_create(&options, err);
    if (!next)
        return NULL;
    next->format = inner->format;
    next->decoder = inner->decoder;
    next->player = inner->player;
    inner->player = NULL;
    if (start_beside(&next, reader, err)) {
        hand_over(inner, innermost(next));
        return next;
    }
    gf_reader_close(next);
    return NULL;
}

bool gf_reader_advance(gf_reader **reader, bool *found, gf_error *err)
{
    const gf_file_info *info = &(*reader)->info;
    if ((*reader)->continues)
        return gf_reader_next(*reader, found, err);
    if (!(*found = info->frame + 1 < info->frames))
        return true;
    if (!gf_reader_can_reopen(*reader))
        return gf_fail(err,
                       "%s: its %d frames cannot all be read from a pipe; save it to a file, or "
                       "choose with --frame",
                       info->name, info->frames);
    gf_reader *next = open_next(*reader, err);
    if (!next)
        return gf_fail_in(err, "%s: frame %d", info->name, info->frame + 1);
    gf_reader_close(*reader);
    *reader = next;
    return true;
}

bool gf_reader_continues(const gf_reader *reader)
{
    return reader->continues;
}

bool gf_reader_has_wanted_frames(const gf_reader *reader)
{
    const gf_wanted_frames wanted = reader->options.wanted;
    return reader->info.frames > 1 && (wanted == GF_ALL_FRAMES || (wanted == GF_ANIMATED_FRAMES &&
                                                                   reader->info.timing.animated));
}

const gf_read_options *gf_reader_options(const gf_reader *reader)
{
    return &reader->options;
}
