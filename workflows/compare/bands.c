#include "workflows/compare/bands.h"

#include <stdio.h>

#include "io/planes.h"
#include "workflows/compare/channels.h"

/* Bands of one file, by number. */
typedef struct band_list {
    const gf_reader *reader;
    int *bands, count;
    bool named; /* every one of them is */
} band_list;

static bool all_named(const gf_reader *reader)
{
    for (int band = 0; band < gf_reader_band_count(reader); band++)
        if (!*gf_reader_band_name(reader, band))
            return false;
    return true;
}

static bool has_more_bands(const gf_cursor files[2])
{
    return gf_cursor_bands(&files[0]) > 0 || gf_cursor_bands(&files[1]) > 0;
}

bool gf_bands_pair_by_number(const gf_cursor files[2])
{
    const gf_reader *a = files[0].reader, *b = files[1].reader;
    const int count = gf_reader_band_count(a);
    if (!has_more_bands(files) || count != gf_reader_band_count(b) ||
        (all_named(a) && all_named(b)))
        return false;
    for (int band = 0; band < count; band++)
        if (gf_reader_delivers_band(a, band) != gf_reader_delivers_band(b, band))
            return true;
    return false;
}

static bool list_bands(band_list *list, const gf_reader *reader, bool all, gf_error *err)
{
    const int total = gf_reader_band_count(reader);
    *list = (band_list){reader, gf_alloc(total * sizeof(int), err), .named = true};
    for (int band = 0; list->bands && band < total; band++) {
        if (all || !gf_reader_delivers_band(reader, band)) {
            list->bands[list->count++] = band;
            list->named &= *gf_reader_band_name(reader, band) != '\0';
        }
    }
    return list->bands != NULL;
}

static const char *name_at(const band_list *list, int i)
{
    return gf_reader_band_name(list->reader, list->bands[i]);
}

static void move_back(band_list *list, int from, int to)
{
    const int band = list->bands[from];
    memmove(&list->bands[to + 1], &list->bands[to], (from - to) * sizeof band);
    list->bands[to] = band;
}

/* Puts the bands that both have first, in one order, and returns how many they are. */
static int pair_by_name(band_list *a, band_list *b)
{
    int paired = 0;
    for (int i = 0; i < a->count; i++) {
        int k = paired;
        while (k < b->count && strcmp(name_at(a, i), name_at(b, k)) != 0)
            k++;
        if (k < b->count) {
            move_back(a, i, paired);
            move_back(b, k, paired++);
        }
    }
    return paired;
}

static void add_change(gf_comparison *r, gf_band_change change)
{
    if (r->band_count < GF_MAX_LISTED_BANDS)
        r->bands[r->band_count] = change;
    r->band_count++;
}

static void note_change(gf_comparison *r, const band_list *list, int i, bool in_a, bool in_b)
{
    gf_band_change change = {.present = {in_a, in_b}};
    if (*name_at(list, i))
        snprintf(change.name, sizeof change.name, "%s", name_at(list, i));
    else
        snprintf(change.name, sizeof change.name, "%d", list->bands[i]);
    add_change(r, change);
}

static bool compare_group(gf_frame *f, gf_cursor files[2], const band_list lists[2], int first,
                          int count, gf_error *err)
{
    const int *const bands[] = {lists[0].bands + first, lists[1].bands + first};
    bool *differs = gf_alloc_zero(count * sizeof *differs, err);
    const bool ok = differs && gf_compare_planes(f, files, bands, count, differs, err);
    for (int i = 0; ok && i < count; i++)
        if (differs[i])
            note_change(&f->result, &lists[!*name_at(&lists[0], first + i)], first + i, true, true);
    free(differs);
    return ok;
}

static bool compare_lists(gf_frame *f, gf_cursor files[2], band_list lists[2], gf_error *err)
{
    const int paired = lists[0].named && lists[1].named ? pair_by_name(&lists[0], &lists[1])
                                                        : GF_MIN(lists[0].count, lists[1].count);
    for (int side = 0; side < 2; side++)
        for (int i = paired; i < lists[side].count; i++)
            note_change(&f->result, &lists[side], i, side == 0, side == 1);
    f->lacks_band = f->result.band_count > 0;
    const int most = GF_MIN(gf_reader_bands_per_pass(files[0].reader),
                            gf_reader_bands_per_pass(files[1].reader));
    for (int i = 0; i < paired; i += most)
        if (!compare_group(f, files, lists, i, GF_MIN(paired - i, most), err))
            return false;
    return true;
}

static bool compare_mask(gf_frame *f, gf_cursor files[2], gf_error *err)
{
    bool differs = false;
    if ((gf_cursor_has_mask(&files[0]) || gf_cursor_has_mask(&files[1])) &&
        !gf_compare_masks(f, files, &differs, err))
        return false;
    if (differs)
        add_change(&f->result, (gf_band_change){.name = "mask", .present = {true, true}});
    return true;
}

static bool compare_further_bands(gf_frame *f, gf_cursor files[2], gf_error *err)
{
    if (!has_more_bands(files))
        return true;
    const bool all = gf_bands_pair_by_number(files);
    band_list lists[2] = {0};
    const bool ok = list_bands(&lists[0], files[0].reader, all, err) &&
                    list_bands(&lists[1], files[1].reader, all, err) &&
                    compare_lists(f, files, lists, err);
    free(lists[0].bands);
    free(lists[1].bands);
    return ok;
}

bool gf_compare_bands(gf_frame *f, gf_cursor files[2], gf_error *err)
{
    return compare_further_bands(f, files, err) && compare_mask(f, files, err);
}
