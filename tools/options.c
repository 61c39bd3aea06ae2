#include "tools/options.h"

#include "core/scan.h"
#include "engine/chain/writing.h"
#include "filters/gravity.h"

#include <stdlib.h>

#include "core/hash.h"
#include "tools/text.h"
#include "workflows/batch/recipe.h"
#include "workflows/compare/options.h"

static const gf_param general[] = {
    [OPT_HELP] = {"help", GF_PARAM_FLAG, .help = "Show help (-h)."},
    [OPT_VERSION] = {"version", GF_PARAM_FLAG, .help = "Show the version."},
    [OPT_VERBOSE] = {"verbose", GF_PARAM_FLAG,
                     .help = "Say which device was chosen, why, and where the time went (-v)."},
    {0},
};

static const gf_param destination[] = {
    [OPT_OUTPUT] = {"output", GF_PARAM_TEXT, "DIR",
                    .help = "Take all files for inputs, and write them into DIR as a batch (-o)."},
    {0},
};

static const gf_param selecting[] = {
    [OPT_FILES] = {"files", GF_PARAM_TEXT, "LIST",
                   .help = "Take only these paths under SRC, one a line; - is standard input."},
    [OPT_NULL] = {"null", GF_PARAM_FLAG, .help = "The list's paths end with NULs (-0)."},
    [OPT_INCLUDE] = {"include", GF_PARAM_TEXT, "GLOB",
                     "Take only what matches, such as '*.jpg' or '2024/**/best'. May repeat.",
                     .repeats = true},
    [OPT_EXCLUDE] = {"exclude", GF_PARAM_TEXT, "GLOB", "Leave out what matches. May repeat.",
                     .repeats = true},
    {0},
};

static const gf_param batching[] = {
    [OPT_FORCE] = {"force", GF_PARAM_FLAG, .help = "In a batch, redo even what is up to date."},
    [OPT_IN_PLACE] = {"in-place", GF_PARAM_FLAG,
                      .help = "Let a batch write into its inputs' directory."},
    [OPT_DRY_RUN] = {"dry-run", GF_PARAM_FLAG, .help = "List a batch's plan, and write nothing."},
    [OPT_SHARD] =
        {"shard", GF_PARAM_TEXT, "I/N|auto",
         .help = "Do only share I, from 0, of a batch's N. auto reads them from Slurm or MPI."},
    {0},
};

static const gf_param splitting[] = {
    [OPT_TILE_SIZE] = {"size", GF_PARAM_TEXT, "WxH|N", "A tile's size; N is NxN.",
                       .required = true},
    [OPT_OVERLAP] = {"overlap", GF_PARAM_INTEGER, "N", "How many pixels neighbours share.", "0",
                     .max = GF_MAX_SIDE},
    {0},
};

static const gf_param arranging[] = {
    [OPT_SHEET] = {"output", GF_PARAM_TEXT, "FILE", "The image to write (-o).", .required = true},
    [OPT_COLUMNS] = {"columns", GF_PARAM_INTEGER, "N",
                     "How many images a row has. By default, the grid is about square.", .min = 1,
                     .max = GF_MAX_SIDE},
    [OPT_CELL] = {"cell", GF_PARAM_TEXT, "WxH|N",
                  .help = "Resize each image to fit a cell of this size; N is NxN."},
    [OPT_GAP] = {"gap", GF_PARAM_INTEGER, "N", "Pixels between cells.", "0", .max = GF_MAX_SIDE},
    [OPT_GRAVITY] = GF_GRAVITY_PARAM("center", "Where an image lies in a larger cell."),
    [OPT_LABELS] = {"labels", GF_PARAM_FLAG, .help = "Write each file's name below its cell."},
    {0},
};

static const gf_param joining[] = {
    [OPT_JOINED] = {"output", GF_PARAM_TEXT, "FILE", "The file to write (-o).", .required = true},
    [OPT_DELAY] = {"delay", GF_PARAM_INTEGER, "MS",
                   "How long each frame is shown. By default an animation's frames keep their own, "
                   "and others get 100.",
                   .max = 655350},
    {0},
};

static const gf_param regressing[] = {
    [OPT_REPORT] = {"report", GF_PARAM_TEXT, "DIR",
                    .help = "Write DIR/index.html, with pictures of what fails."},
    [OPT_JUNIT] = {"junit", GF_PARAM_TEXT, "FILE",
                   .help = "Write the results as JUnit XML; - is standard output."},
    [OPT_MARKDOWN] = {"markdown", GF_PARAM_TEXT, "FILE",
                      .help = "Write a summary for a pull request; - is standard output."},
    [OPT_CONFIG] = {"config", GF_PARAM_TEXT, "FILE",
                    .help = "Read options for each glob from JSON."},
    [OPT_UPDATE] = {"update", GF_PARAM_FLAG,
                    .help = "Accept ACTUAL: copy what is changed or added into BASELINE."},
    [OPT_ACCEPT] = {"accept", GF_PARAM_TEXT, "LIST",
                    .help = "With --update, take only the images that this file lists, and only "
                            "as they were reviewed; - is standard input."},
    [OPT_PRUNE] = {"prune", GF_PARAM_FLAG,
                   .help = "With --update, also remove the baselines that ACTUAL lacks."},
    [OPT_ALLOW_MISSING] = {"allow-missing", GF_PARAM_FLAG,
                           .help =
                               "Pass even if ACTUAL lacks some images, as after a partial run."},
    [OPT_SUITE_INCLUDE] = {"include", GF_PARAM_TEXT, "GLOB", "Take only what matches. May repeat.",
                           .repeats = true},
    [OPT_SUITE_EXCLUDE] = {"exclude", GF_PARAM_TEXT, "GLOB", "Leave out what matches. May repeat.",
                           .repeats = true},
    {0},
};

static const gf_param checking[] = {
    [OPT_CHECK] = {"check", GF_PARAM_FLAG,
                   .help = "Decode every frame, and fail on any damage. Nothing is written."},
    {0},
};

static const gf_param reporting[] = {
    [OPT_JSON] = {"json", GF_PARAM_FLAG, .help = "Report in JSON."},
    {0},
};

enum { DEVICE_NAME, GPU_MEMORY };

static const gf_param device[] = {
    [DEVICE_NAME] =
        {"device", GF_PARAM_TEXT, "NAME",
         .help = "auto, cpu, ref, cuda or cuda:N. All give the same pixels. The default is "
                 "GPUFILTER_DEVICE, or else auto, which takes the one predicted to finish first."},
    [GPU_MEMORY] = {"gpu-memory", GF_PARAM_TEXT, "SIZE",
                    .help = "The most to use of each GPU's memory, such as 512M or 2G."},
    {0},
};

static const gf_param threading[] = {
    {"threads", GF_PARAM_INTEGER, "N",
     "How many CPU threads to use. By default, as many as affinity and cgroup allow.", .min = 1,
     .max = 1024},
    {0},
};

enum { CODEC, NO_ORIENT, SRGB, INDICES, CHANNELS, FRAME, MAX_PIXELS };

static const gf_param reading[] = {
    [CODEC] = {"codec", GF_PARAM_CHOICE,
               .help = "opencv reads and writes through OpenCV even where a direct codec exists.",
               .fallback = "auto", .choices = (const char *const[]){"auto", "opencv", NULL}},
    [NO_ORIENT] = {"no-orient", GF_PARAM_FLAG,
                   .help = "Leave images as stored, whatever their orientation tags."},
    [SRGB] = {"srgb", GF_PARAM_FLAG, .help = "Convert colours to sRGB on reading."},
    [INDICES] = {"indices", GF_PARAM_FLAG, .help = "Read a palette file's indices, as grey."},
    [CHANNELS] = {"channels", GF_PARAM_TEXT, "LIST",
                  .help = "Read up to four bands, by number from 0 or by name, such as 3,0,1."},
    [FRAME] = {"frame", GF_PARAM_INTEGER, "N", "Which frame or page of a file to read, from 0.",
               "0", .min = 0, .max = 1e9},
    [MAX_PIXELS] = {"max-pixels", GF_PARAM_INTEGER, "N", "Larger images are refused.", "1073741824",
                    .min = 1, .max = 1e14},
    {0},
};

static const gf_param headerless[] = {
    {"raw", GF_PARAM_TEXT, "WxH:LAYOUT[:DEPTH]",
     .help = "The input is frames with no header, such as 1920x1080:bgr or 640x480:gray:16. "
             "--format raw writes them."},
    {0},
};

static const gf_param overwriting[] = {
    [OPT_OVERWRITE] =
        {"overwrite", GF_PARAM_FLAG,
         .help = "Replace files that gpufilter did not write, without refusing or asking."},
    {0},
};

const gf_param *const group_params[GROUP_COUNT] = {
    [GENERAL] = general,
    [BATCHING] = batching,
    [REGRESSING] = regressing,
    [REPORTING] = reporting,
    [DEVICE] = device,
    [THREADING] = threading,
    [READING] = reading,
    [WRITING] = gf_writing_params,
    [COMPARING] = gf_compare_params,
    [HEADERLESS] = headerless,
    [CHECKING] = checking,
    [OVERWRITING] = overwriting,
    [DESTINATION] = destination,
    [SELECTING] = selecting,
    [SPLITTING] = splitting,
    [ARRANGING] = arranging,
    [JOINING] = joining,
};

const gf_param *first_given(const gf_options *options)
{
    for (int i = 0; options->params[i].name; i++)
        if (options->values[i].given)
            return &options->params[i];
    return NULL;
}

bool parse_box(const gf_options *options, int index, int *width, int *height, gf_error *err)
{
    const char *text = options->values[index].text, *at = text;
    int64_t w = 0, h = 0;
    if (!strchr(text, 'x') && gf_scan_integer(&at, &w))
        h = w;
    else
        gf_scan_size(&at, &w, &h);
    *width = (int)w;
    *height = (int)h;
    return (!*at && GF_MIN(w, h) >= 1 && GF_MAX(w, h) <= GF_MAX_SIDE) ||
           gf_fail(err, "--%s must be WxH or N, with sides of 1 to %d, not '%.100s'",
                   options->params[index].name, GF_MAX_SIDE, text);
}

bool open_context(const gf_options *groups, gf_context *context, gf_error *err)
{
    return gf_context_open(context, (int)groups[THREADING].values[0].integer, err);
}

bool chosen_device(const gf_options *groups, gf_choice *choice, gf_error *err)
{
    const gf_value *name = &groups[DEVICE].values[DEVICE_NAME];
    const gf_value *memory = &groups[DEVICE].values[GPU_MEMORY];
    const char *text = name->given ? name->text : getenv("GPUFILTER_DEVICE");
    gf_error cause;
    if (!gf_parse_choice(text && *text ? text : "auto", choice, &cause))
        return gf_fail(err, "%s %s", name->given ? "--device" : "GPUFILTER_DEVICE", cause.text);
    return !memory->given || gf_parse_memory(memory->text, &choice->memory, &cause) ||
           gf_fail(err, "--gpu-memory %s", cause.text);
}

static void say_warning(const gf_error *warning)
{
    say("warning: %s", warning->text);
}

gf_input_options input_options(const gf_options *groups, int threads)
{
    const gf_value *values = groups[READING].values;
    return (gf_input_options){
        .read = {.opencv = values[CODEC].integer == 1,
                 .max_pixels = values[MAX_PIXELS].integer,
                 .threads = threads,
                 .srgb = values[SRGB].given,
                 .indices = values[INDICES].given,
                 .channels = values[CHANNELS].text,
                 .raw = groups[HEADERLESS].values[0].text,
                 .frame = (int)values[FRAME].integer,
                 .frame_given = values[FRAME].given,
                 .warn = say_warning},
        .encode_light = values[SRGB].given,
        .orient = !values[NO_ORIENT].given,
    };
}

uint64_t hash_file_options(const gf_options *groups)
{
    gf_options reads = groups[READING], writes = groups[WRITING];
    reads.values[MAX_PIXELS].text = NULL;           /* it only refuses */
    writes.values[GF_WRITE_ALLOW_LOSS].text = NULL; /* without it, a file is only refused */
    writes.values[GF_WRITE_FORMAT].text = NULL;     /* the output's name tells it */
    /* Even at its default, a quality that is given makes a lossless WebP lossy, and --keep
     * drops what an input's successor would have. */
    const uint64_t hash = GF_HASH_START + writes.values[GF_WRITE_QUALITY].given +
                          2 * writes.values[GF_WRITE_KEEP].given;
    return gf_hash_options(gf_hash_options(hash, &reads), &writes);
}

bool configure_job(const gf_options *groups, int threads, gf_job *job, gf_error *err)
{
    job->reading = input_options(groups, threads);
    job->writing = (gf_write_options){.opencv = job->reading.read.opencv, .threads = threads};
    gf_job_take_writing(job, &groups[WRITING], true);
    return gf_check_writing(&groups[WRITING], err) && chosen_device(groups, &job->device, err);
}
