/* What the engine runs: a plan, from a source to a sink, with taps to further sinks on the way. */
#ifndef GF_ENGINE_EXEC_TASK_H
#define GF_ENGINE_EXEC_TASK_H

#include "filters/plan.h"
#include "io/reader.h"
#include "io/writer.h"

GF_BEGIN_C

/* A file, or else a whole image. A source for a step that reads nothing is all zero. */
typedef struct gf_source {
    gf_reader *reader;
    gf_view image;
    bool on_device;
} gf_source;

typedef struct gf_sink {
    gf_writer *writer;
    gf_view image;
    bool on_device;
} gf_sink;

/* The image after some steps also goes through a plan of its own, to a sink of its own. */
typedef struct gf_tap {
    int position; /* that many; the main plan is `sealed` there before it is fused */
    gf_plan *plan;
    gf_sink sink;
} gf_tap;

typedef enum gf_placement {
    GF_ANY_DEVICE,
    GF_GPU_FOR_CODECS, /* the steps are light: a GPU only if it has an image, or would code one */
    GF_CPU_ONLY,
} gf_placement;

typedef struct gf_task {
    gf_plan *plan;
    gf_source source;
    gf_sink sink;
    const gf_tap *taps; /* in order of position */
    int tap_count;

    gf_placement placement;
    double skipped; /* the share of the steps' cost that this image will not incur */

    /* Optional. Once the taps' sinks are complete, whether the task's own is still wanted. */
    bool (*wants_result)(void *arg);

    /* Optional. Opens the files afresh and fills in the task again, for another try. */
    bool (*restart)(struct gf_task *task, gf_error *err);
    void *arg;
} gf_task;

/* Where a task ran, and what that took. Seconds add up over tasks. */
typedef struct gf_usage {
    char device[128], reason[160];
    double start_up;   /* seconds to open the device */
    gf_shape uploaded; /* the source's, if its pixels went to a GPU; or else it has no rows */
    bool gpu_decoded, gpu_encoded;
    gf_times times;
} gf_usage;

/* A task in a group (group.h). */
typedef struct gf_member {
    gf_task *task;
    gf_usage *usage;
    bool done;
} gf_member;

enum { GF_MOST_MEMBERS = 64 };

static inline gf_shape gf_source_shape(const gf_source *source)
{
    return source->reader ? gf_reader_info(source->reader)->shape : source->image.shape;
}

GF_END_C

#endif
