#include "io/jpeg/padding.h"

#include "io/failure.h"

enum { FEW_BYTES = 8 }; /* too few to tell anything from, and many cameras leave as many */

typedef struct surplus {
    size_t bytes, nonzero;
} surplus;

/* Fill bytes may come before a marker, and a zero comes after each 0xFF of data. */
static surplus find_marker(const gf_jpeg_skimmer *at, gf_jpeg_gap *gap)
{
    surplus s = {0};
    *gap = (gf_jpeg_gap){.end = at->next};
    for (bool escaped = false; gap->end < at->end; escaped = gap->end[-1] == 0xFF) {
        const uint8_t byte = *gap->end++;
        if (byte == 0xFF)
            continue;
        if (escaped && (gap->marker = byte))
            break;
        s.bytes++;
        s.nonzero += escaped || byte != 0;
    }
    return s;
}

static bool is_filled_with_ones(const gf_jpeg_skimmer *at)
{
    return (~at->bits & ((1u << at->count) - 1)) == 0;
}

/* How many of the data's last bytes equal the first that is left over. */
static int run_before(const gf_jpeg_skimmer *at)
{
    const int most = (int)GF_MIN(at->next - at->start, GF_JPEG_LOOK_BACK);
    int run = 0;
    while (run < most && at->next[-1 - run] == *at->next)
        run++;
    const bool escape = run > 0 && run < most && *at->next == 0 && at->next[-1 - run] == 0xFF;
    return run - escape;
}

static bool reads_as_units(gf_jpeg_skimmer s, const gf_jpeg_coding *coding)
{
    gf_jpeg_skimmer last = s;
    while (gf_jpeg_skim_unit(&s, coding, &(uint64_t){0}))
        last = s;
    return s.ran_out && s.next == last.next && is_filled_with_ones(&last);
}

static bool is_padding(const gf_jpeg_skimmer *at, const gf_jpeg_coding *coding, surplus s,
                       bool marked)
{
    const bool filled = is_filled_with_ones(at);
    if (!coding->progressive && s.bytes <= FEW_BYTES)
        return true;
    /* Some cameras fill the last byte with zeros too, and a flat picture's data may be all zeros.
     */
    if (!coding->progressive && s.nonzero <= FEW_BYTES && marked)
        return filled || run_before(at) < GF_JPEG_LOOK_BACK;
    /* One equal byte may be chance, which is given the benefit only if a marker follows. */
    const bool overwritten = s.bytes > 1 && at->next[0] == at->next[1] && run_before(at) > marked;
    if (!filled || overwritten)
        return false;
    /* A progressive scan's units are so short that much padding would read as some. */
    return s.nonzero == 0 || coding->progressive || !reads_as_units(*at, coding);
}

bool gf_jpeg_pass_padding(const gf_jpeg_skimmer *at, const gf_jpeg_coding *coding, gf_jpeg_gap *gap,
                          gf_error *err)
{
    const surplus s = find_marker(at, gap);
    gap->nonzero = s.nonzero;
    if (s.bytes == 0 || is_padding(at, coding, s, gap->marker))
        return true;
    /* Zeros decode as blocks, so zeros with no marker after them are an unfinished download. */
    return gap->marker || s.nonzero > FEW_BYTES ? gf_fail_jpeg_surplus(err) : gf_fail_cut_off(err);
}
