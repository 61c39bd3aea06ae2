/*
 * A step is one planned pass over an image, and the only thing that a device runs.
 *
 * Its kernels fill a band of output rows from a band of input rows. They neither allocate, fail nor
 * start threads, and give the same bytes however the image is cut into bands.
 */
#ifndef GF_CORE_STEP_H
#define GF_CORE_STEP_H

#include "core/cpu.h"
#include "core/pixel.h"
#include "core/stats.h"

GF_BEGIN_C

typedef struct gf_step gf_step;
typedef struct gf_range_check gf_range_check; /* filters/range/range.h */
typedef struct gf_inspector gf_inspector;     /* filters/plan.h */
typedef struct gf_tile gf_tile;               /* filters/tile.h */

/*
 * On the host, a kernel touches only the bytes of its rows, and a stride may be anything. On a GPU,
 * rows start at multiples of GF_GPU_ALIGN bytes and may be written up to the next; GF_GPU_SLACK
 * bytes around each row may be read; and a band has at most GF_GPU_ROWS rows, as a grid does.
 */
enum { GF_GPU_ALIGN = 16, GF_GPU_SLACK = 256, GF_GPU_ROWS = 65535 };

/* One run of a kernel. Its views, table and scratch are in the device's memory. */
typedef struct gf_call {
    const gf_step *step;
    gf_view in;        /* at least the rows of gf_step_reads() */
    gf_view with;      /* all of the second input, if there is one */
    gf_view out;       /* the rows to fill */
    const void *table; /* the step's */
    void *scratch;     /* uninitialised, and aligned to a cache line */
    void *stream;      /* the cudaStream_t to launch on */
    void *prepared;    /* what the kernels' prepare() gave, if it was called */
    void *group;       /* if set, it shares launches with other calls; see device/launch.cuh */
} gf_call;

typedef void gf_kernel(const gf_call *call);

typedef enum gf_tier { GF_TIER_REF, GF_TIER_CPU, GF_TIER_CUDA } gf_tier;

/* Runs the phases of a step that takes the whole image, on the device that has it. */
typedef struct gf_runner {
    /* Runs a kernel on all the rows of `out`, in bands that share the scratch, and waits. */
    bool (*run)(struct gf_runner *runner, const gf_call *call, gf_error *err);

    /* Copies some bytes from the device's memory, such as a count or a flag. */
    bool (*fetch)(struct gf_runner *runner, void *to, const void *from, size_t size, gf_error *err);
} gf_runner;

/* Where a step's output lies in its input, for the metadata that describes positions. */
typedef struct gf_step_map {
    double x, y;   /* of the output's top left corner */
    double dx, dy; /* input pixels for each output pixel; negative if that axis is mirrored */
    bool transposed;
    bool crops;     /* a pixel or more of the input is left out */
    bool exact;     /* it is a crop, a flip or a right angle */
    bool irregular; /* these fields do not describe it */
} gf_step_map;

typedef struct gf_kernels {
    gf_kernel *ref;
    gf_kernel *cpu[GF_ISA_COUNT];
    gf_kernel *cuda;

    /* Bytes of scratch that a band of up to `rows` needs; NULL for none. */
    size_t (*scratch)(const gf_step *step, gf_tier tier, int rows);

    /* The input rows behind some output rows; NULL for the same rows and the halo. Neither end may
     * move up as the output rows move down. */
    gf_rows (*reads)(const gf_step *step, gf_rows out);

    /* The same for a rectangle, where rows are too large for a GPU; see filters/tile.h. */
    bool (*tile)(gf_tile *tile, gf_error *err);

    /* NULL if every pixel stays where it is. */
    gf_step_map (*map)(const gf_step *step);

    /*
     * Instead of kernels, for a step whose output cannot be made in bands. The call has both images
     * whole, and its scratch is the workspace. It may run any kernels, any number of times.
     */
    bool (*run_whole)(const gf_call *call, gf_runner *runner, gf_error *err);

    /*
     * Optional work before a step runs on a GPU, which is then the thread's current one. It may
     * allocate, and gives NULL rather than fail: the kernel must also work unprepared. The result
     * serves all steps with this table and these layouts and depths, and `out` is as tall as all
     * their images so far, so that the work can be weighed against what it saves.
     */
    void *(*prepare)(const gf_step *step);
    void (*release)(void *prepared);
} gf_kernels;

/* Declares NAME_ref, NAME_cpu at each level and NAME_cuda; the other macro fills their slots. */
#define GF_DECLARE_KERNELS(name)                                                                   \
    gf_kernel name##_ref, name##_cuda;                                                             \
    GF_ISA_DECLARE(gf_kernel, name##_cpu)

#ifdef GF_HAVE_CUDA
#define GF_KERNELS(name) .ref = name##_ref, .cpu = GF_ISA_TABLE(name##_cpu), .cuda = name##_cuda
#else
#define GF_KERNELS(name) .ref = name##_ref, .cpu = GF_ISA_TABLE(name##_cpu)
#endif

struct gf_step {
    const gf_kernels *kernels;
    gf_shape in, out; /* a step that makes an image from nothing has an `in` of no rows */

    int halo; /* rows read above and below each output row */
    gf_border border;
    bool whole_input; /* any output row may read any input row */
    bool only_moves;  /* each output pixel is one of the input's */

    int band_rows; /* bands shorter than this waste work */
    float cost;    /* nanoseconds of one CPU core for each output sample */

    void *args;  /* the kernels' own parameters, which stay on the host */
    void *table; /* weights and the like, which are copied to the device */
    size_t table_size;

    /* If set, the engine first lets this inspect the step's whole input, and adjust the contents
     * of `args` and `table`. Until then they must still be valid. */
    bool (*adapt)(gf_step *step, gf_inspector *input, gf_error *err);

    gf_range_check *check; /* if set, the engine tallies the input's values on the way */

    const gf_view *with; /* a second input, borrowed... */
    gf_shape with_shape; /* ...and what the engine converts it to */
    uint64_t with_id;    /* if not 0, it stands for those pixels, so a device may keep its copy */
};

enum { GF_CHECK_SCRATCH = 3072 }; /* the least scratch of a step with a check */

/* What the kernels' reads() and scratch() say, or else their defaults. */
gf_rows gf_step_reads(const gf_step *step, gf_rows out);
size_t gf_step_scratch(const gf_step *step, gf_tier tier, int rows);

GF_END_C

#endif
