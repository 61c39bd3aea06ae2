#include "io/tiff/pages.h"

#include "io/bytes.h"
#include "io/encoder.h"
#include "io/tiff/copy.h"
#include "io/tiff/handle.h"

static bool flush(gf_writer *writer, gf_buffer *bytes, gf_error *err)
{
    const size_t size = bytes->size;
    bytes->size = 0;
    return gf_output_write(&writer->output, bytes->data, size, err);
}

/* Where a directory has the offset of the next. */
static uint64_t link_of(const gf_tiff_structure *file, uint64_t directory)
{
    return directory + gf_tiff_entry_offset(file->dialect, gf_tiff_entry_count(file, directory));
}

static bool set_offset(gf_writer *writer, uint64_t at, int word, uint64_t offset, gf_error *err)
{
    uint8_t bytes[8];
    gf_store_ordered(bytes, word, GF_HOST_IS_BIG, offset);
    return gf_writer_patch(writer, at, bytes, word, err);
}

static bool append_directory(gf_writer *writer, gf_tiff_dialect dialect, uint64_t directory,
                             gf_error *err)
{
    gf_tiff_pages *pages = writer->file_state;
    const gf_span written = gf_writer_written(writer);
    const uint64_t at = pages->last ? link_of(&(gf_tiff_structure){&written, dialect}, pages->last)
                                    : (uint64_t)dialect.word;
    pages->last = directory;
    return set_offset(writer, at, dialect.word, directory, err);
}

static bool any_tag(const gf_tiff_structure *from, const gf_tiff_entry *entry, int parent)
{
    (void)from, (void)entry, (void)parent;
    return true;
}

/* Copies the directories so far as BigTIFF's, so that only a file which needs to be one is. */
static bool widen(gf_writer *writer, const uint8_t *header, gf_buffer *bytes, gf_error *err)
{
    gf_span written = gf_writer_written(writer);
    const gf_tiff_structure classic = gf_tiff_structure_of(&written);
    const gf_tiff_dialect big = {GF_HOST_IS_BIG, 8};
    uint64_t directory = gf_tiff_first_directory(&classic);
    ((gf_tiff_pages *)writer->file_state)->last = 0;
    bool ok = gf_writer_patch(writer, 0, header, GF_TIFF_HEADER_SIZE, err);
    while (ok && directory) {
        written = gf_writer_written(writer);
        const uint64_t next = gf_tiff_number_at(&classic, link_of(&classic, directory), 4);
        uint64_t copy;
        ok = gf_tiff_copy_directory(&(gf_tiff_copy){classic, any_tag, bytes, written.size, big},
                                    directory, 0, &copy, err) &&
             flush(writer, bytes, err) && append_directory(writer, big, copy, err);
        directory = next;
    }
    return ok;
}

bool gf_tiff_link_page(gf_writer *writer, const uint8_t *header, gf_buffer *bytes, gf_error *err)
{
    gf_tiff_pages *pages = writer->file_state;
    if (!flush(writer, bytes, err))
        return false;
    const gf_span written = gf_writer_written(writer),
                  own = {GF_TIFF_HEADER_SIZE, header, .fd = -1};
    const gf_tiff_structure file = gf_tiff_structure_of(&written),
                            page = gf_tiff_structure_of(&own);
    if (!pages->last)
        pages->last = gf_tiff_first_directory(&file);
    return (file.dialect.word == page.dialect.word || widen(writer, header, bytes, err)) &&
           append_directory(writer, page.dialect, gf_tiff_first_directory(&page), err);
}
