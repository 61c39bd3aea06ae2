/*
 * gpufilter: image filters that give the same pixels on the CPU and on an NVIDIA GPU.
 *
 * Stability. Programs built against this header work with every later libgpufilter.so.1, with or
 * without CUDA in it. Operations are named in text, so new ones add nothing here. Structures grow
 * only at their ends: start from all zeros, which gives the defaults, and set `size` to the sizeof.
 * An older library refuses a structure in which a field that it does not know is set.
 *
 * Failure. A function that can fail returns false or NULL, and says why in its last argument, which
 * may be NULL. It leaks nothing, and its handles stay usable. The library never prints or exits.
 *
 * Ownership. Text, options and pixels are only borrowed until a call returns, unless it says so.
 *
 * Threads. Any number may use one context and one chain at once, as long as none destroys it, and
 * none writes pixels that another is using. A context does not survive fork(): in the child, calls
 * on it fail, and destroying it does nothing.
 */
#ifndef GPUFILTER_H
#define GPUFILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GF_API __attribute__((visibility("default")))

/* The library's release, such as "0.2.0". The text is never freed. */
GF_API const char *gf_version(void);

typedef enum gf_failure_code {
    GF_FAILED_ARGUMENT = 1, /* a structure, an option or a chain's text is wrong */
    GF_FAILED_IMAGE = 2,  /* it is damaged, unsupported or too large, or does not suit the chain */
    GF_FAILED_FILE = 3,   /* the system would not open, read or write one */
    GF_FAILED_MEMORY = 4, /* on the host or the GPU */
    GF_FAILED_DEVICE = 5,
    GF_FAILED_INTERRUPTED = 6,
    GF_FAILED_FORKED = 7
} gf_failure_code;

/* Success leaves it as it was. */
typedef struct gf_failure {
    char message[1023]; /* one line for a person, worded as the gpufilter program words it */
    uint8_t code;       /* a gf_failure_code; later releases may add more */
} gf_failure;

/*
 * The calling thread's later calls ask `interrupted` between bands of rows, and fail once it
 * returns true. They ask on any of their threads, and on several at once. NULL ends that.
 */
GF_API void gf_set_interrupt(bool (*interrupted)(void *arg), void *arg);

/* Contexts ------------------------------------------------------------------------------------ */

/* A pool of threads and a device. One is enough for most programs. */
typedef struct gf_context gf_context;

typedef struct gf_context_options {
    size_t size;
    const char *device; /* "cpu" (the default), "cuda", "cuda:N", or "ref" for the plain loops */
    int threads;        /* the caller's included; by default, the CPUs that the process may use */
    int64_t max_pixels; /* larger files and results are refused; by default 2^30 */
} gf_context_options;

/*
 * `options` may be NULL. "cuda" starts the driver, which takes some tenths of a second, and fails
 * if there is no such GPU: it never falls back. Calls on such a context may leave its GPU as the
 * calling thread's current CUDA device.
 */
GF_API gf_context *gf_context_create(const gf_context_options *options, gf_failure *why);

/* Destroy its chains, and release what it allocated in CUDA memory, first. NULL is allowed. */
GF_API void gf_context_destroy(gf_context *context);

/* Images -------------------------------------------------------------------------------------- */

/* The order of a pixel's samples in memory. It never changes the colours that come out. */
typedef enum gf_pixel_layout {
    GF_LAYOUT_ANY = 0, /* only for an output that has no data yet */
    GF_LAYOUT_GRAY = 1,
    GF_LAYOUT_GRAYA = 2,
    GF_LAYOUT_RGB = 3,
    GF_LAYOUT_RGBA = 4,
    GF_LAYOUT_BGR = 5,
    GF_LAYOUT_BGRA = 6
} gf_pixel_layout;

typedef enum gf_memory {
    GF_MEMORY_HOST = 0,
    GF_MEMORY_CUDA = 1 /* device or managed memory of the context's GPU */
} gf_memory;

/*
 * A view of pixels, which count as sRGB with straight alpha. Only the bytes of its rows are read or
 * written, so it can be a region of something larger. Neither `data` nor `stride` need be aligned.
 *
 * CUDA memory is read and written on `stream`, after the work already queued there, so the caller
 * need not synchronise first. All calls but gf_chain_enqueue() return with their result complete.
 *
 * As an OUTPUT, an image is either of these:
 *  - It has `data`. Its width and height must be the result's, which is converted to its layout and
 *    depth; alpha that must go is flattened onto white. A failure may leave it partly written.
 *  - It has no `data`. The library allocates that kind of `memory`, with no gaps between the rows,
 *    and fills in the rest; gf_image_release() frees it. A layout or a depth that is set is
 *    converted to. A failure changes nothing.
 */
typedef struct gf_image {
    size_t size;
    void *data;       /* the first byte of the top row */
    ptrdiff_t stride; /* bytes from a row to the next; negative for bottom-up, 0 for no gaps */
    int width, height;
    gf_pixel_layout layout;
    int depth; /* 8, 16, or 32 for float, nominally 0 to 1; all in the host's byte order */
    gf_memory memory;
    void *stream;     /* a cudaStream_t; NULL is CUDA's legacy default stream */
    void *allocation; /* set by the library if the memory is its own */
} gf_image;

/*
 * Frees the pixels if the library allocated them, and zeroes all but `size`. NULL is allowed.
 * Freeing CUDA memory waits for the GPU, as cudaFree() does. The context keeps up to 1 GiB of it
 * for later results, until its last chain is destroyed.
 */
GF_API void gf_image_release(gf_image *image);

/* Files --------------------------------------------------------------------------------------- */

typedef struct gf_load_options {
    size_t size;
    int frame;         /* which of the file's frames or pages, from 0 */
    int no_orient;     /* if set, the image is not turned upright as its tags say */
    int stored_colors; /* if set, colours are not converted from the file's profile to sRGB */
    int reserved;      /* must be 0 */

    /*
     * If set, the image is this chain's result, made as the file is decoded. One that starts with
     * thumbnail then decodes a JPEG at a smaller scale. It must be of the same context.
     */
    const struct gf_chain *chain;
} gf_load_options;

/*
 * Decodes a file of any known format into the output `image`. "-" is standard input. Damage that
 * would invent pixels is a failure. Metadata is not kept. `options` may be NULL.
 */
GF_API bool gf_image_load(gf_context *context, const char *path, gf_image *image,
                          const gf_load_options *options, gf_failure *why);

/* The same for a file in memory. */
GF_API bool gf_image_decode(gf_context *context, const void *bytes, size_t byte_count,
                            gf_image *image, const gf_load_options *options, gf_failure *why);

typedef struct gf_save_options {
    size_t size;
    const char *format; /* such as "png"; by default, that of the extension */
    int quality;        /* JPEG and WebP: 1 to 100; by default 90 */
    int subsampling;    /* JPEG: 420 (the default), 422 or 444 */
    int compression;    /* PNG and TIFF: 1 (the default, and the fastest) to 9, or -1 for none */
    int lossless;       /* WebP: if set, nothing is lost */
} gf_save_options;

/*
 * Encodes an image, in the nearest layout and depth that the format has. "-" is standard output.
 * The file appears whole or not at all: a failure leaves an old one as it was. `options` may be
 * NULL.
 */
GF_API bool gf_image_save(gf_context *context, const char *path, const gf_image *image,
                          const gf_save_options *options, gf_failure *why);

/* A file in memory of the library's own. */
typedef struct gf_bytes {
    void *data;
    size_t count;
} gf_bytes;

/* The same into memory. The options must name a format. A failure leaves `file` as it was. */
GF_API bool gf_image_encode(gf_context *context, const gf_image *image,
                            const gf_save_options *options, gf_bytes *file, gf_failure *why);

/* Frees them, and zeroes the structure. NULL is allowed. */
GF_API void gf_bytes_release(gf_bytes *file);

/* Chains -------------------------------------------------------------------------------------- */

/* Operations with their options, to be run on any number of images of any shape. */
typedef struct gf_chain gf_chain;

/*
 * Parses text such as "gray | box --radius 2 | sobel", as `gpufilter run` does; `gpufilter help`
 * lists the operations. Images that it names with --with are loaded now. Since it can name files,
 * treat it as you would a path. On a GPU, runs keep their buffers while any chain exists.
 */
GF_API gf_chain *gf_chain_create(gf_context *context, const char *text, gf_failure *why);

/* It may wait for work that gf_chain_enqueue() has queued. NULL is allowed. */
GF_API void gf_chain_destroy(gf_chain *chain);

/*
 * Sets the width, height, layout and depth of `out` to those of the result for `in`, so that the
 * caller can allocate it. Neither needs data. It fails wherever the chain does not suit `in`, or
 * has a faulty formula or kernel.
 */
GF_API bool gf_chain_describe(const gf_chain *chain, const gf_image *in, gf_image *out,
                              gf_failure *why);

/*
 * Runs the chain on the context's device, into the output `out`. The two may be in different kinds
 * of memory, and may overlap or be one, at the cost of a copy. `in` is NULL if the chain starts
 * with `field`, whose values themselves go to an output that is given a depth of 32.
 */
GF_API bool gf_chain_run(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why);

/*
 * The same, but where both images have data in CUDA memory, and one stream, it only queues the work
 * there, as a kernel's launch does. Their pixels are then borrowed until the stream has done it,
 * and a fault of the GPU shows in a later CUDA call.
 *
 * The first call for a size plans the chain, and reads a kernel's @file; the chain keeps its latest
 * 64 plans. Giving one up may wait for the GPU. The call waits as gf_chain_run() does if the chain
 * must look at the pixels, as trim and equalize do, or an image is over 1 GiB or 65,535 rows.
 */
GF_API bool gf_chain_enqueue(const gf_chain *chain, const gf_image *in, gf_image *out,
                             gf_failure *why);

/* Tensors ------------------------------------------------------------------------------------- */

typedef enum gf_element { GF_ELEMENT_U8 = 0, GF_ELEMENT_F16 = 1, GF_ELEMENT_F32 = 2 } gf_element;

/*
 * Images of one size, with no gaps: N x H x W x C, or N x C x H x W if it is `planar`. It is an
 * output, as a gf_image is. With `data`, its height, width and channels must be the results'.
 */
typedef struct gf_tensor {
    size_t size;
    void *data;
    int height, width, channels;
    gf_element element;
    int planar;
    gf_memory memory;
    void *stream;
    void *allocation;
} gf_tensor;

/* As gf_image_release(). */
GF_API void gf_tensor_release(gf_tensor *tensor);

/* One file of a tensor. All items of an array have the same `size`. */
typedef struct gf_tensor_item {
    size_t size;
    const char *path; /* with `bytes`, it is only a name for messages, and may be NULL */
    const void *bytes;
    size_t byte_count;

    /* The part to take; what lies beyond the image is black. One of no width is filled in: with a
     * random box if the options have ranges, and otherwise with the whole image. */
    int x, y, width, height;
    uint64_t seed; /* of that random box */
    int flip;      /* if set, left and right are swapped */

    gf_failure failure; /* set by the library; its code is 0 after a success */
} gf_tensor_item;

typedef struct gf_tensor_options {
    size_t size;
    double box_scale[2], box_ratio[2]; /* RandomResizedCrop's ranges, or all zero */

    int shorter_side;  /* resize to that, and keep the shape... */
    int width, height; /* ...or resize to exactly this */
    int crop_width, crop_height;
    int no_orient;
    const char *filter; /* "linear" (the default), "nearest", "area", "cubic" or "lanczos3" */

    const gf_chain *chain; /* of the same context; its result is brought to 8 bits */

    /* For each channel, floats are (sample / 255 - mean) / deviation. A deviation of 0 is 1. */
    float mean[4], deviation[4];
} gf_tensor_options;

/*
 * Decodes many files into one tensor. Each is turned upright, made RGB, cut to its box, resized,
 * cropped around its centre, flipped and run through the chain. Up to the chain, the bytes are
 * those of Pillow's convert("RGB") and torchvision's transforms: alpha is dropped, and profiles are
 * ignored. Where the options leave the size open, the first file that can be read settles it.
 *
 * A file that fails has zeros in the tensor and a failure in its item, and the call still succeeds,
 * unless no file was left to settle the size. `options` may be NULL.
 */
GF_API bool gf_tensor_load(gf_context *context, gf_tensor_item *items, int count,
                           const gf_tensor_options *options, gf_tensor *tensor, gf_failure *why);

/* Comparing ----------------------------------------------------------------------------------- */

typedef struct gf_diff_options {
    size_t size;

    /* The options of `gpufilter diff` that judge, such as "--metric yiq --ignore 50x20+0+0". By
     * default, any difference fails. */
    const char *rules;

    /* If set, a diff image is written to this file when the two differ. When they pass, one that an
     * earlier comparison left there is removed. */
    const char *picture;
} gf_diff_options;

typedef struct gf_difference {
    size_t size;
    bool same; /* the verdict; different sizes fail, unless --max-size-diff allows them */
    int64_t compared_pixels, diff_pixels;
    double max_delta; /* in 8-bit levels */
    double psnr;      /* infinite if they are equal */
    double ssim;      /* NaN unless the rules ask for it */

    /* Boxes around the differing pixels, from the top down. */
    int64_t region_count;
    struct {
        int x, y, width, height;
    } regions[100];
} gf_difference;

/*
 * Compares what is seen: layout, depth and colour under zero alpha do not count. False is a
 * failure, and never a verdict. Set the `size` of `result` first. `options` may be NULL.
 */
GF_API bool gf_image_compare(gf_context *context, const gf_image *a, const gf_image *b,
                             const gf_diff_options *options, gf_difference *result,
                             gf_failure *why);

/*
 * The same for two files, with all their frames and bands, as `gpufilter diff` compares them. The
 * diff image replaces no file but an earlier one.
 */
GF_API bool gf_file_compare(gf_context *context, const char *a, const char *b,
                            const gf_diff_options *options, gf_difference *result, gf_failure *why);

#ifdef __cplusplus
}
#endif

#endif
