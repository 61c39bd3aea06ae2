/*
 * Decodes a group of PNG files of any sizes on a GPU, in four launches and with one wait.
 *
 * It takes only files that are sound in every detail, and gives the pixels of the CPU's reader. It
 * reports no damage: any other file is left for that reader, which alone judges it. Metadata and
 * the user's limits are the reader's too. Of an animation, it decodes the still image.
 */
#ifndef GF_IO_PNG_GPU_DECODE_H
#define GF_IO_PNG_GPU_DECODE_H

#include "device/device.h"
#include "io/png/gpu/decode_steps.h"

GF_BEGIN_C

enum { GF_PNG_MAX_FILE_BYTES = 2 * GF_PNG_MAX_BYTES };

typedef struct gf_png_file {
    const uint8_t *data;
    size_t size;
    size_t first_chunk; /* where the IDAT chunks start */
    uint32_t chunks;
    gf_png_image image; /* its `shape` is that of the pixels to come */
} gf_png_file;

/*
 * Walks the chunks, on any thread and without reading the pixels. False if the file is for the CPU:
 * interlaced, irregular, or beyond one of the GF_PNG_MAX limits. With `indices`, a palette
 * file is to be delivered as its indices, in grey.
 */
bool gf_png_parse(gf_png_file *file, const uint8_t *data, size_t size, bool indices);

/* At most this much of the device's memory is needed for the file, besides its image. */
size_t gf_png_device_bytes(const gf_png_file *file);

/* Holds one group at a time, and keeps its memory for the next. One thread uses it at a time. */
typedef struct gf_png_group gf_png_group;

gf_png_group *gf_png_group_open(gf_device *gpu, gf_error *err);
void gf_png_group_close(gf_png_group *group);

/*
 * Queues the decoding of one or more parsed files, each into a whole image of its shape. Those are
 * in the device's memory, aligned as for any kernel, and steps on them may be queued at once.
 *
 * The files' bytes lie in one block, best of GF_STAGING memory, which is uploaded from the first of
 * them to the last. Wait for the stream before changing those or calling again, even after a
 * failure.
 */
bool gf_png_group_decode(gf_png_group *group, gf_stream *stream, const gf_png_file *files,
                         const gf_view *images, int count, gf_error *err);

/* After that wait. If false, the file is for the CPU, and its image holds arbitrary bytes. */
bool gf_png_group_decoded(const gf_png_group *group, int index);

GF_END_C

#endif
