#include "io/metadata/iptc.h"

#include "io/bytes.h"
#include "io/metadata/safe.h"

/* A resource is a signature, a number, a name of even size, and a size; its data is padded too. */
enum { ID_AT = 4, NAME_AT = 6, HEADER_BYTES = 12 };
enum { DATASET_MARK = 0x1C, DATASET_HEADER = 5, LONG_DATASET = 0x8000 };

bool gf_next_resource(const gf_buffer *resources, gf_resource *resource)
{
    const size_t start = resource->next, left = resources->size - start;
    if (left < HEADER_BYTES)
        return false;
    const uint8_t *bytes = resources->data + start;
    const size_t header = NAME_AT + GF_ROUND_UP(bytes[NAME_AT] + 1, 2) + 4;
    if (!bytes[0] || header > left || gf_load_be(bytes + header - 4, 4) > left - header)
        return false;
    const size_t size = gf_load_be(bytes + header - 4, 4);
    *resource = (gf_resource){(int)gf_load_be(bytes + ID_AT, 2), bytes + header, size, start,
                              start + GF_MIN(header + GF_ROUND_UP(size, 2), left)};
    return true;
}

static bool next_within(gf_dataset *d)
{
    const size_t left = d->within.size - d->next;
    if (d->within.id != GF_IPTC_RESOURCE || left < DATASET_HEADER)
        return false;
    const uint8_t *bytes = d->within.data + d->next;
    size_t header = DATASET_HEADER, size = gf_load_be(bytes + 3, 2);
    if (size >= LONG_DATASET) { /* then it counts the bytes of the real size */
        const int digits = (int)size - LONG_DATASET;
        if (digits > 4 || (header += digits) > left)
            return false;
        size = gf_load_be(bytes + DATASET_HEADER, digits);
    }
    if (bytes[0] != DATASET_MARK || size > left - header)
        return false;
    *d = (gf_dataset){
        d->within, bytes[1], bytes[2], bytes + header, size, d->next, d->next + header + size};
    return true;
}

bool gf_next_dataset(const gf_buffer *resources, gf_dataset *dataset)
{
    while (!next_within(dataset)) {
        if (!gf_next_resource(resources, &dataset->within))
            return false;
        dataset->next = 0;
    }
    return true;
}

static bool pad(gf_buffer *resources, gf_error *err)
{
    return gf_metadata_append(resources, "", resources->size % 2, err);
}

static bool append_record(gf_buffer *resources, const void *data, size_t size, gf_error *err)
{
    uint8_t header[HEADER_BYTES] = "8BIM";
    gf_store_be(header + ID_AT, 2, GF_IPTC_RESOURCE);
    gf_store_be(header + HEADER_BYTES - 4, 4, size);
    return gf_metadata_append(resources, header, sizeof header, err) &&
           gf_metadata_append(resources, data, size, err) && pad(resources, err);
}

/* TIFF pads a record with zeros, and often has it among the resources too. */
static bool has_record(const gf_buffer *resources, const uint8_t *data, size_t size)
{
    for (gf_resource r = {0}; gf_next_resource(resources, &r);)
        if (r.id == GF_IPTC_RESOURCE && r.size <= size && size - r.size < 4 &&
            memcmp(r.data, data, r.size) == 0)
            return true;
    return false;
}

bool gf_iptc_add(gf_metadata *metadata, const void *data, size_t size, gf_error *err)
{
    gf_buffer *resources = &metadata->iptc;
    const gf_buffer added = {(uint8_t *)data, size, size};
    if (size > 0 && added.data[0] == DATASET_MARK)
        return has_record(resources, data, size) || append_record(resources, data, size, err);
    gf_resource last = {0};
    while (gf_next_resource(&added, &last))
        continue;
    for (size_t at = last.next; at < size; at++)
        if (added.data[at])
            gf_metadata_omit(metadata, "damaged Photoshop resources");
    return gf_metadata_append(resources, data, last.next, err) && pad(resources, err);
}

static bool copy_datasets(gf_buffer *out, const gf_buffer *resources, bool (*keeps)(int, int),
                          gf_error *err)
{
    gf_buffer record = {0};
    bool ok = true, says_something = false;
    for (gf_dataset d = {0}; ok && gf_next_dataset(resources, &d);) {
        if (!keeps(d.record, d.number))
            continue;
        says_something |= d.record > 1 && d.number > 0;
        ok = gf_buffer_append(&record, d.within.data + d.start, d.next - d.start, err);
    }
    ok = ok && (!says_something || append_record(out, record.data, record.size, err));
    gf_buffer_free(&record);
    return ok;
}

bool gf_iptc_copy_safe(gf_buffer *out, const gf_buffer *resources, gf_error *err)
{
    return copy_datasets(out, resources, gf_is_safe_iptc_dataset, err);
}

static bool is_no_preview(int record, int number)
{
    enum { FIRST_OF_PREVIEW = 200, LAST_OF_PREVIEW = 202 };
    return record != 2 || number < FIRST_OF_PREVIEW || number > LAST_OF_PREVIEW;
}

bool gf_iptc_copy_without_previews(gf_buffer *out, const gf_buffer *resources, gf_error *err)
{
    enum { OLD_THUMBNAIL = 0x409, THUMBNAIL = 0x40C };
    bool has_preview = false;
    for (gf_dataset d = {0}; gf_next_dataset(resources, &d);)
        has_preview |= !is_no_preview(d.record, d.number);
    for (gf_resource r = {0}; gf_next_resource(resources, &r);) {
        const bool dropped =
            r.id == OLD_THUMBNAIL || r.id == THUMBNAIL || (r.id == GF_IPTC_RESOURCE && has_preview);
        if (!dropped && !gf_buffer_append(out, resources->data + r.start, r.next - r.start, err))
            return false;
    }
    return !has_preview || copy_datasets(out, resources, is_no_preview, err);
}
