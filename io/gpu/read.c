/* Sorts the files that are offered to a GPU by format, and gives each decoder its own together. */
#include "core/clock.h"
#include "io/decoder.h"

size_t gf_reader_gpu_samples(const gf_reader *reader)
{
    const gf_gpu_decoder *decoder = reader->decoder->gpu;
    return decoder ? decoder->samples(reader) : 0;
}

int gf_reader_gpu_slowdown(const gf_reader *reader)
{
    return reader->decoder->gpu ? reader->decoder->gpu->slowdown(reader) : 0;
}

size_t gf_reader_gpu_workspace(const gf_reader *reader)
{
    return reader->decoder->gpu ? reader->decoder->gpu->workspace(reader) : 0;
}

/* Moves the files that share the first one's decoder to the front, and counts them. */
static int gather_first_format(gf_gpu_file *files, int count)
{
    int alike = 1;
    for (int i = 1; i < count; i++) {
        const gf_gpu_file file = files[i];
        if (file.reader->decoder == files->reader->decoder) {
            files[i] = files[alike];
            files[alike++] = file;
        }
    }
    return alike;
}

bool gf_read_to_device(gf_device *gpu, gf_reader *const *readers, gf_view *images, int count,
                       const gf_idle_work *idle, gf_times *times, gf_error *err)
{
    const double start = gf_now();
    gf_gpu_file *files = gf_alloc_zero(count * sizeof *files, err);
    int offered = 0;
    for (int i = 0; i < count; i++) {
        const gf_shape shape = readers[i]->info.shape;
        images[i] = (gf_view){shape, 0, shape.height, NULL, gf_stride(shape)};
        if (files && gf_reader_gpu_samples(readers[i]) > 0)
            files[offered++] = (gf_gpu_file){readers[i], &images[i]};
    }
    bool ok = files != NULL;
    for (int first = 0, alike; ok && first < offered; first += alike) {
        alike = gather_first_format(files + first, offered - first);
        ok = files[first].reader->decoder->gpu->decode(gpu, files + first, alike, idle, err);
    }
    free(files);
    times->decode += gf_now() - start;
    return ok;
}
