#include "engine/session/job.h"

#include "engine/chain/writing.h"
#include "filters/background.h"

/* OpenCV's encoders are not given these. */
static void take_size_options(gf_write_options *w, const gf_options *options)
{
    const gf_value *values = options->values;
    w->progressive |= values[GF_WRITE_PROGRESSIVE].given;
    w->optimize |= values[GF_WRITE_OPTIMIZE].given;
    if (values[GF_WRITE_MAX_BYTES].given || values[GF_WRITE_LOSSLESS].given)
        w->max_bytes = gf_max_bytes(options);
    w->opencv &= !w->progressive && !w->optimize && !w->max_bytes;
}

void gf_job_take_writing(gf_job *job, const gf_options *options, bool defaults)
{
    const gf_value *values = options->values;
    const gf_value *quality = &values[GF_WRITE_QUALITY], *keep = &values[GF_WRITE_KEEP];
    const bool strip = values[GF_WRITE_STRIP].given, lossless = values[GF_WRITE_LOSSLESS].given;
    gf_write_options *w = &job->writing;
    if (defaults || quality->given || lossless) {
        w->quality = (int)quality->integer;
        w->max_quality = quality->given ? w->quality : 100;
        w->lossless = job->given.lossless = lossless;
        job->given.quality = quality->given;
    }
    if (defaults || keep->given || strip) {
        w->keep = (gf_keep)keep->integer;
        w->strip = strip;
        job->given.keep = keep->given;
    }
    if (defaults || values[GF_WRITE_SUBSAMPLING].given) {
        w->subsampling = (gf_subsampling)values[GF_WRITE_SUBSAMPLING].integer;
        job->given.subsampling = values[GF_WRITE_SUBSAMPLING].given;
    }
    if (defaults || values[GF_WRITE_COMPRESSION].given) {
        w->compression = (int)values[GF_WRITE_COMPRESSION].integer;
        job->given.compression = values[GF_WRITE_COMPRESSION].given;
    }
    if (values[GF_WRITE_MAX_BYTES].given) /* a tee's, which outranks its command's --lossless */
        w->lossless = job->given.lossless = false;
    take_size_options(w, options);
    job->format = values[GF_WRITE_FORMAT].text;
    job->allow_loss = values[GF_WRITE_ALLOW_LOSS].given;
    *(defaults ? &job->background : &job->matte) =
        gf_background_of(&values[GF_WRITE_BACKGROUND], (gf_background){0});
}
