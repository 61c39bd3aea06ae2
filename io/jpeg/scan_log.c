#include "io/jpeg/scan_log.h"

#include "io/jpeg/padding.h"

typedef struct entry {
    gf_jpeg_coding coding;
    int component; /* the first */
    size_t offset, units, restart_interval;
} entry;

bool gf_jpeg_log_scan(gf_jpeg_scan_log *log, const struct jpeg_decompress_struct *jpeg,
                      size_t offset, gf_error *err)
{
    entry scan = {
        .component = jpeg->cur_comp_info[0]->component_index,
        .offset = offset,
        .units = (size_t)jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan,
        .restart_interval = jpeg->restart_interval ? jpeg->restart_interval : SIZE_MAX,
    };
    gf_jpeg_coding_init(&scan.coding, jpeg);
    log->count++;
    return gf_buffer_append(&log->entries, &scan, sizeof scan, err);
}

/* `nonzero` has a word for each unit, or is NULL if the scan needs none. */
static bool check_scan(const entry *scan, const uint8_t *data, size_t size, uint64_t *nonzero,
                       gf_error *err)
{
    gf_jpeg_gap gap = {.end = data + scan->offset};
    int padded = 0;
    for (size_t unit = 0, interval = 0; unit < scan->units; interval++) {
        if (interval > 0 && gap.marker != JPEG_RST0 + (int)(interval - 1) % 8)
            return gf_fail_jpeg_restart(err);
        gf_jpeg_skimmer s = {.start = gap.end, .next = gap.end, .end = data + size};
        for (size_t i = 0; i < scan->restart_interval && unit < scan->units; i++, unit++)
            if (!gf_jpeg_skim_unit(&s, &scan->coding, nonzero ? &nonzero[unit] : &(uint64_t){0}))
                return gf_fail_jpeg_surplus(err);
        if (s.empty_blocks > 0)
            return gf_fail_jpeg_surplus(err);
        if (!gf_jpeg_pass_padding(&s, &scan->coding, &gap, err))
            return false;
        padded += unit < scan->units && gap.nonzero > 0;
    }
    /* Damage shows least in a refining scan. It hits one interval, where a writer pads many. */
    const bool lone = padded == 1 && GF_DIV_UP(scan->units, scan->restart_interval) > 2;
    return !(lone && scan->coding.refines) || gf_fail_jpeg_surplus(err);
}

bool gf_jpeg_check_scans(const gf_jpeg_scan_log *log, const struct jpeg_decompress_struct *jpeg,
                         const uint8_t *data, size_t size, gf_error *err)
{
    const entry *scans = (const entry *)log->entries.data;
    bool ok = true;
    for (int c = 0; ok && c < jpeg->num_components; c++) {
        uint64_t *nonzero = NULL;
        for (const entry *scan = scans; ok && scan < scans + log->count; scan++) {
            const bool of_ac = scan->coding.first > 0;
            if (scan->component != c)
                continue;
            if (of_ac && !nonzero && !(nonzero = gf_alloc_zero(scan->units * sizeof *nonzero, err)))
                return false;
            ok = check_scan(scan, data, size, of_ac ? nonzero : NULL, err);
        }
        free(nonzero);
    }
    return ok;
}
