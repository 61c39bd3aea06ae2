/* A block has the size of each tag's values, and then those, all in the host's byte order. */
#include "io/tiff/geotiff.h"

#include <math.h>

#include "io/bytes.h"
#include "io/metadata.h"
#include "io/tiff/directory.h"
#include "io/tiff/gdal.h"
#include "io/tiff/handle.h"

enum { SCALE, TIEPOINTS, MATRIX, RPC, KEYS, KEY_DOUBLES, KEY_TEXT, ITEMS, NODATA, TAG_COUNT };
enum { SCALE_COUNT = 3, TIEPOINT_COUNT = 6, MATRIX_COUNT = 16, RPC_COUNT = 92 };

#define ARRAY(id, type, name)                                                                      \
    {                                                                                              \
        id, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1, 1, name                         \
    }
#define TEXT(id, name)                                                                             \
    {                                                                                              \
        id, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII, FIELD_CUSTOM, 1, 0, name                     \
    }

static const TIFFFieldInfo fields[TAG_COUNT] = {
    [SCALE] = ARRAY(33550, TIFF_DOUBLE, "ModelPixelScale"),
    [TIEPOINTS] = ARRAY(33922, TIFF_DOUBLE, "ModelTiepoint"),
    [MATRIX] = ARRAY(34264, TIFF_DOUBLE, "ModelTransformation"),
    [RPC] = ARRAY(50844, TIFF_DOUBLE, "RPCCoefficient"),
    [KEYS] = ARRAY(34735, TIFF_SHORT, "GeoKeyDirectory"),
    [KEY_DOUBLES] = ARRAY(34736, TIFF_DOUBLE, "GeoDoubleParams"),
    [KEY_TEXT] = TEXT(34737, "GeoAsciiParams"),
    [ITEMS] = TEXT(GF_TAG_GDAL_METADATA, "GDALMetadata"),
    [NODATA] = TEXT(GF_TAG_GDAL_NODATA, "GDALNoData"),
};

bool gf_is_geotiff_tag(int id)
{
    for (int i = 0; i < TAG_COUNT; i++)
        if (fields[i].field_tag == (uint32_t)id)
            return true;
    return false;
}

/* Text ends with a NUL. */
typedef struct tags {
    gf_buffer of[TAG_COUNT];
} tags;

static void free_tags(tags *t)
{
    for (int i = 0; i < TAG_COUNT; i++)
        gf_buffer_free(&t->of[i]);
}

static bool pack(const tags *t, gf_buffer *block, gf_error *err)
{
    size_t sizes[TAG_COUNT], total = 0;
    for (int i = 0; i < TAG_COUNT; i++)
        total += sizes[i] = t->of[i].size;
    bool ok = total == 0 || gf_metadata_append(block, sizes, sizeof sizes, err);
    for (int i = 0; ok && i < TAG_COUNT; i++)
        ok = gf_metadata_append(block, t->of[i].data, sizes[i], err);
    return ok;
}

static bool unpack(const gf_buffer *block, tags *t, gf_error *err)
{
    size_t sizes[TAG_COUNT], at = sizeof sizes;
    memcpy(sizes, block->data, sizeof sizes);
    for (int i = 0; i < TAG_COUNT; at += sizes[i++])
        if (!gf_buffer_append(&t->of[i], block->data + at, sizes[i], err))
            return false;
    return true;
}

static bool read_tag(const gf_tiff_structure *file, uint64_t directory, const TIFFFieldInfo *field,
                     gf_buffer *values, gf_error *err)
{
    const gf_tiff_entry e = gf_tiff_find_entry(file, directory, (int)field->field_tag);
    if (e.size == 0 || e.type != (int)field->field_type)
        return true;
    if (e.size > GF_METADATA_LIMIT)
        return gf_fail_metadata_limit(err);
    if (!gf_span_load(file->bytes, e.offset, e.size, values, err))
        return false;
    gf_reorder_samples(values->data, e.size, gf_tiff_part_size(e.type), file->dialect.big_endian);
    return e.type != TIFF_ASCII || gf_buffer_append(values, "", 1, err);
}

bool gf_geotiff_read(const gf_span *file, uint64_t directory, const gf_bands *bands,
                     gf_buffer *block, gf_error *err)
{
    const gf_tiff_structure structure = gf_tiff_structure_of(file);
    tags t = {0};
    bool ok = true;
    for (int i = 0; ok && i < TAG_COUNT; i++)
        ok = read_tag(&structure, directory, &fields[i], &t.of[i], err);
    if (ok && bands->count > 0)
        ok = gf_gdal_keep_items(&t.of[ITEMS], bands, true, err);
    ok = ok && pack(&t, block, err);
    free_tags(&t);
    return ok;
}

static bool set_tag(gf_tiff *tiff, const TIFFFieldInfo *field, const gf_buffer *values)
{
    const uint32_t count = values->size / gf_tiff_part_size(field->field_type);
    if (field->field_type == TIFF_ASCII)
        return tiff->lib->TIFFSetField(tiff->file, field->field_tag, values->data);
    return tiff->lib->TIFFSetField(tiff->file, field->field_tag, count, values->data);
}

bool gf_geotiff_write(gf_tiff *tiff, const gf_buffer *block, gf_error *err)
{
    if (block->size == 0)
        return true;
    tags t = {0};
    bool ok =
        unpack(block, &t, err) &&
        gf_tiff_check(tiff, tiff->lib->TIFFMergeFieldInfo(tiff->file, fields, TAG_COUNT) == 0, err);
    for (int i = 0; ok && i < TAG_COUNT; i++)
        ok = t.of[i].size == 0 || gf_tiff_check(tiff, set_tag(tiff, &fields[i], &t.of[i]), err);
    free_tags(&t);
    return ok;
}

/* NULL unless the tag has at least so many. */
static double *doubles(const tags *t, int tag, size_t count)
{
    return t->of[tag].size >= count * sizeof(double) ? (double *)t->of[tag].data : NULL;
}

static bool pixel_is_point(const gf_buffer *directory)
{
    enum { KEY_SIZE = 4, RASTER_TYPE = 1025, PIXEL_IS_POINT = 2 };
    const uint16_t *keys = (const uint16_t *)directory->data;
    for (size_t at = KEY_SIZE; at + KEY_SIZE <= directory->size / sizeof *keys; at += KEY_SIZE)
        if (keys[at] == RASTER_TYPE)
            return keys[at + 1] == 0 && keys[at + 3] == PIXEL_IS_POINT;
    return false;
}

/* The same map, measured from the centre of the first pixel. */
static gf_axis_map from_centre(gf_axis_map map)
{
    return (gf_axis_map){map.origin + (map.scale - 1) / 2, map.scale};
}

static double in_output(gf_axis_map map, double at)
{
    return (at - map.origin) / map.scale;
}

/* Readers disagree about a negative pixel scale, so a flipped image gets a matrix. */
static bool turn_scale_into_matrix(tags *t, gf_error *err)
{
    const double *scale = doubles(t, SCALE, SCALE_COUNT);
    const double *tie = doubles(t, TIEPOINTS, TIEPOINT_COUNT);
    if (!scale || !tie)
        return true;
    double matrix[4][4] = {[3][3] = 1};
    for (int axis = 0; axis < 3; axis++) {
        matrix[axis][axis] = axis == 1 ? -scale[axis] : scale[axis];
        matrix[axis][3] = tie[3 + axis] - tie[axis] * matrix[axis][axis];
    }
    t->of[SCALE].size = t->of[TIEPOINTS].size = t->of[MATRIX].size = 0;
    return gf_buffer_append(&t->of[MATRIX], matrix, sizeof matrix, err);
}

static void move_model(const tags *t, int axis, gf_axis_map map)
{
    double *scale = doubles(t, SCALE, 2), *matrix = doubles(t, MATRIX, MATRIX_COUNT);
    double *ties = doubles(t, TIEPOINTS, TIEPOINT_COUNT);
    const size_t count = t->of[TIEPOINTS].size / sizeof(double) / TIEPOINT_COUNT;
    for (size_t i = 0; i < count; i++)
        ties[i * TIEPOINT_COUNT + axis] = in_output(map, ties[i * TIEPOINT_COUNT + axis]);
    if (scale)
        scale[axis] *= fabs(map.scale);
    if (scale && ties) { /* many readers take the tiepoint to be at the first pixel */
        ties[3 + axis] -= ties[axis] * (axis == 1 ? -scale[axis] : scale[axis]);
        ties[axis] = 0;
    }
    for (int row = 0; matrix && row < MATRIX_COUNT; row += 4) {
        matrix[row + 3] += matrix[row + axis] * map.origin;
        matrix[row + axis] *= map.scale;
    }
}

/* A camera model has an offset and a scale for lines and then for samples. */
static void move_camera(double *rpc, int axis, gf_axis_map map)
{
    enum { SAMPLE_OFFSET = 3, SAMPLE_SCALE = 8 };
    rpc[SAMPLE_OFFSET - axis] = in_output(map, rpc[SAMPLE_OFFSET - axis]);
    rpc[SAMPLE_SCALE - axis] /= map.scale;
}

static bool move(tags *t, const gf_raster_change *change, gf_error *err)
{
    if ((change->x.scale < 0 || change->y.scale < 0) && !turn_scale_into_matrix(t, err))
        return false;
    double *rpc = doubles(t, RPC, RPC_COUNT);
    for (int axis = 0; axis < 2; axis++) {
        const gf_axis_map map = axis == 0 ? change->x : change->y;
        if (map.origin == 0 && map.scale == 1)
            continue;
        move_model(t, axis, pixel_is_point(&t->of[KEYS]) ? from_centre(map) : map);
        if (rpc)
            move_camera(rpc, axis, from_centre(map));
    }
    return true;
}

static bool drop_position(tags *t)
{
    bool had = false;
    for (int i = SCALE; i <= KEY_TEXT; i++) {
        had |= t->of[i].size > 0;
        t->of[i].size = 0;
    }
    return had;
}

static bool drop_stale(tags *t, const gf_raster_change *change, gf_error *err)
{
    gf_buffer *nodata = &t->of[NODATA];
    if (change->other_depth && nodata->size > 0 && strcmp((char *)nodata->data, "0") != 0)
        nodata->size = 0;
    const gf_bands *none = &(gf_bands){0};
    return gf_gdal_keep_items(&t->of[ITEMS],
                              change->other_colours || change->other_depth ? none : NULL,
                              !change->other_values, err);
}

bool gf_geotiff_adjust(const gf_buffer *in, const gf_raster_change *change, gf_buffer *out,
                       bool *dropped, gf_error *err)
{
    *dropped = false;
    if (in->size == 0)
        return true;
    tags t = {0};
    bool ok = unpack(in, &t, err);
    *dropped = change->other_geometry && drop_position(&t);
    ok = ok && move(&t, change, err) && drop_stale(&t, change, err) && pack(&t, out, err);
    free_tags(&t);
    return ok;
}
