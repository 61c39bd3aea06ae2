#include "workflows/split/grid.h"

#include <stdio.h>

#include "core/hash.h"
#include "engine/chain/template.h"
#include "io/fs/attributes.h"
#include "io/fs/tree.h"

enum { MAX_TILES = 10000000 };

bool gf_tile_path(const gf_split *split, gf_patch tile, gf_path *path, gf_error *err)
{
    char x[16], y[16];
    const gf_path_fields input = gf_fields_of_path(split->job.input);
    const gf_field fields[] = {{"x", x, snprintf(x, sizeof x, "%d", tile.x.start)},
                               {"y", y, snprintf(y, sizeof y, "%d", tile.y.start)},
                               input.list[0],
                               input.list[1],
                               input.list[2],
                               {0}};
    return (gf_check_template(split->job.output, fields, err) &&
            gf_fill_template(path->text, PATH_MAX, split->job.output, fields, err)) ||
           gf_fail_in(err, "%s", split->job.output);
}

static bool refuse_template(const gf_split *split, gf_error *err)
{
    gf_error_set(err, "each tile needs a name of its own, as in 'tiles/{x}-{y}.png'");
    return gf_fail_in(err, "%s", split->job.output);
}

bool gf_check_tile_template(const gf_split *split, gf_error *err)
{
    const char *text = split->job.output;
    return gf_template_has(text, "x") || gf_template_has(text, "y") || refuse_template(split, err);
}

/* The last tile is the first that reaches the edge. */
static int count_along(int length, int side, int overlap)
{
    return 1 + GF_DIV_UP(GF_MAX(length - side, 0), side - overlap);
}

gf_patch gf_grid_tile(const gf_grid *grid, int index)
{
    const gf_split *s = grid->split;
    const int x = index % grid->columns * (s->width - s->overlap);
    const int y = index / grid->columns * (s->height - s->overlap);
    return (gf_patch){{x, GF_MIN(x + s->width, grid->image.width)},
                      {y, GF_MIN(y + s->height, grid->image.height)}};
}

static bool check_name_is_free(const gf_split *split, const char *path, gf_error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (gf_same_file(split->job.input, path))
        gf_error_set(err, "a tile would replace the input");
    else if (!split->overwrite && !gf_is_marked_output(path, NULL))
        gf_error_set(err,
                     "it exists, and is not as gpufilter wrote it; add --overwrite to replace it");
    else
        return true;
    return gf_fail_in(err, "%s", path);
}

static int ascending(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static bool check_names(const gf_grid *grid, uint64_t *hashes, int count, gf_error *err)
{
    for (int i = 0; i < count; i++) {
        gf_path path;
        if (!gf_tile_path(grid->split, gf_grid_tile(grid, i), &path, err) ||
            !check_name_is_free(grid->split, path.text, err))
            return false;
        hashes[i] = gf_hash_text(path.text);
    }
    qsort(hashes, count, sizeof *hashes, ascending);
    for (int i = 1; i < count; i++)
        if (hashes[i] == hashes[i - 1])
            return refuse_template(grid->split, err);
    return true;
}

bool gf_grid_make(gf_grid *grid, const gf_split *split, gf_shape image, gf_error *err)
{
    *grid = (gf_grid){split, image, count_along(image.width, split->width, split->overlap),
                      count_along(image.height, split->height, split->overlap)};
    const int64_t count = (int64_t)grid->columns * grid->rows;
    if (count > MAX_TILES) {
        gf_error_set(err, "it would make %jd tiles, and the most is %d", (intmax_t)count,
                     MAX_TILES);
        return gf_fail_in(err, "%s", split->job.input);
    }
    uint64_t *hashes = gf_alloc(count * sizeof *hashes, err);
    const bool ok = hashes && check_names(grid, hashes, (int)count, err);
    free(hashes);
    return ok;
}
