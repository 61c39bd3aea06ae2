/* OpenEXR's picture is its display window, and its parts are frames. */
#include <stdio.h>
#include <string.h>

#include "io/decoder.h"
#include "io/exr/channels.h"

/* Threads take whole blocks, if those are small and many. Otherwise bands would be vast. */
enum { CONCURRENT_BYTES = 32 << 20, CONCURRENT_BLOCKS = 4, MAX_NAME = 255 };

typedef struct exr_state {
    const gf_exr_module *module;
    gf_exr_source source;
    gf_exr_header header;     /* its pointers are only for opening */
    gf_exr_channel *channels; /* sorted, and likewise */
    gf_exr_picture picture;
    gf_exr_selection selection;
    char chroma_layer[MAX_NAME + 1], unread[320];

    pthread_mutex_t lock;
    gf_buffer idle; /* of handles */
} exr_state;

static gf_exr_handle *take_handle(exr_state *s, gf_error *err)
{
    gf_exr_handle *handle = NULL;
    pthread_mutex_lock(&s->lock);
    if (s->idle.size > 0) {
        s->idle.size -= sizeof(gf_exr_handle *);
        memcpy(&handle, s->idle.data + s->idle.size, sizeof(gf_exr_handle *));
    }
    pthread_mutex_unlock(&s->lock);
    return handle ? handle : s->module->open(&s->source, &(gf_exr_header){0}, err);
}

static bool give_handle(exr_state *s, gf_exr_handle *handle, gf_error *err)
{
    pthread_mutex_lock(&s->lock);
    const bool kept = gf_buffer_append(&s->idle, &handle, sizeof(gf_exr_handle *), err);
    pthread_mutex_unlock(&s->lock);
    if (!kept)
        s->module->close(handle);
    return kept;
}

static int64_t width_of(gf_exr_window window)
{
    return (int64_t)window.right - window.left + 1;
}

static int64_t height_of(gf_exr_window window)
{
    return (int64_t)window.bottom - window.top + 1;
}

/* OpenEXR holds a block of every channel, so a pixel of many channels counts as several. */
static bool check_header(const gf_reader *reader, const exr_state *s, gf_error *err)
{
    const gf_exr_header *h = &s->header;
    if (h->deep)
        return gf_fail(err, "deep OpenEXR files cannot be read");
    if (h->channel_count == 0)
        return gf_fail(err, "the OpenEXR file has no channels");
    const int64_t width = GF_MAX(width_of(h->data), h->tile_width), height = height_of(h->data);
    const uint64_t size = s->source.file.size;
    return gf_check_size(width_of(h->data), height, reader->options.max_pixels, err) &&
           (reader->options.header_only ||
            (gf_check_canvas(width, height, size, err) &&
             gf_check_canvas(width * GF_DIV_UP(h->channel_count, 4), h->block_rows, size, err)));
}

static bool list_bands(gf_bands *bands, exr_state *s, gf_error *err)
{
    bands->count = s->header.channel_count;
    const size_t size = bands->count * sizeof *s->channels;
    if (!(s->channels = gf_alloc(size, err)) ||
        !(bands->types = gf_alloc(bands->count * sizeof *bands->types, err)))
        return false;
    gf_exr_sort_channels(memcpy(s->channels, s->header.channels, size), bands->count);
    for (int i = 0; i < bands->count; i++) {
        bands->types[i] = s->channels[i].type;
        if (!gf_bands_set_name(bands, i, s->channels[i].name, strlen(s->channels[i].name), err))
            return false;
    }
    s->picture = gf_exr_find_picture(s->channels, bands->count);
    bands->derived = s->picture.chroma;
    for (int c = 0; c < gf_channels(s->picture.layout); c++)
        if (s->picture.channel[c] >= 0)
            bands->delivered[bands->delivered_count++] = s->picture.channel[c];
    return true;
}

/* OpenEXR restores colours only in the arrangement that it writes them in itself. */
static bool select_chroma(exr_state *s, gf_error *err)
{
    static const char *const names[] = {"Y", "RY", "BY"};
    const size_t size = gf_exr_layer_size(s->channels[s->picture.channel[0]].name);
    bool usual = s->source.part == 0;
    for (int c = 0; c < GF_COUNT(names); c++) {
        const gf_exr_channel *channel = &s->channels[s->picture.channel[c]];
        const int sampling = c == 0 ? 1 : 2;
        usual &= channel->x_sampling == sampling && channel->y_sampling == sampling &&
                 strcmp(channel->name + size, names[c]) == 0;
    }
    snprintf(s->chroma_layer, sizeof s->chroma_layer, "%.*s", size ? (int)size - 1 : 0,
             s->channels[s->picture.channel[0]].name);
    s->selection.chroma_layer = s->chroma_layer;
    return usual || gf_fail(err, "OpenEXR's chroma is read only at 2x2 in the first part; "
                                 "--channels LIST reads what is stored");
}

/* Channels of different types all fit in floats. */
static gf_sample_type common_type(const gf_bands *bands, const gf_exr_channel *channels)
{
    const gf_sample_type type = channels[bands->delivered[0]].type;
    for (int i = 1; i < bands->delivered_count; i++)
        if (channels[bands->delivered[i]].type != type)
            return GF_SAMPLES_AS_HELD;
    return type;
}

static bool select_channels(gf_reader *reader, exr_state *s, gf_error *err)
{
    gf_file_info *info = &reader->info;
    gf_exr_picture *picture = &s->picture;
    if (!gf_reader_pick_bands(reader, gf_colors(picture->layout), err))
        return false;
    if (info->picked) {
        *picture = (gf_exr_picture){.layout = gf_bands_layout(&reader->bands)};
        memcpy(picture->channel, reader->bands.delivered, sizeof picture->channel);
    }
    const int count = gf_channels(picture->layout);
    for (int c = 0; c < count; c++)
        if (picture->channel[c] >= 0)
            s->selection.names[c] = reader->bands.names[picture->channel[c]];
    info->sample_type = common_type(&reader->bands, s->channels);
    if (gf_has_alpha(picture->layout)) {
        const gf_exr_channel *last = &s->channels[picture->channel[count - 1]];
        const bool covers = gf_exr_is_alpha(last->name) && last->type != GF_SAMPLES_UINT32;
        info->alpha = covers ? GF_ALPHA_DIVIDED_OUT : GF_ALPHA_PREMULTIPLIED;
    }
    return !picture->chroma || select_chroma(s, err);
}

static void note_unread(exr_state *s, bool present, const char *what, const char *detail)
{
    const size_t at = strlen(s->unread);
    if (present)
        snprintf(s->unread + at, sizeof s->unread - at, "%s%s%.150s", at ? ", " : "", what, detail);
}

static const char *find_unread(const gf_file_info *info, gf_bands *bands, exr_state *s)
{
    const gf_exr_header *h = &s->header;
    const char *letters = gf_layout_letters(s->picture.layout);
    bool renamed = false, retyped = false, complete = true;
    for (int c = 0; letters[c]; c++) {
        const char *name = s->selection.names[c];
        complete &= name != NULL;
        renamed |= !name || name[0] != letters[c] || name[1];
        if (name) {
            const gf_exr_channel *channel = &s->channels[s->picture.channel[c]];
            retyped |= channel->type != info->sample_type ||
                       GF_MAX(channel->x_sampling, channel->y_sampling) > 1;
        }
    }
    /* Such channels are written with their names and types, but their values pass through floats.
     */
    bands->unusual = (renamed || retyped) && complete && !s->picture.chroma && !info->picked;
    if (bands->unusual)
        renamed = retyped = false;
    for (int i = 0; (bands->unusual || info->bands > 0) && i < h->channel_count; i++)
        retyped |= s->channels[i].type == GF_SAMPLES_UINT32 ||
                   GF_MAX(s->channels[i].x_sampling, s->channels[i].y_sampling) > 1;
    const bool plain =
        memcmp(&h->data, &h->display, sizeof h->data) == 0 && h->data.left == 0 && h->data.top == 0;
    note_unread(s, h->parts > 1, "other parts", "");
    note_unread(s, h->has_levels, "mipmaps", "");
    note_unread(s, !plain, "data and display windows", "");
    note_unread(s, renamed && !info->picked, "channel names", "");
    note_unread(s, retyped, "channel types", "");
    note_unread(s, h->attributes[0], "attributes ", h->attributes);
    for (char *c = s->unread; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return s->unread[0] ? s->unread : NULL;
}

static bool read_header(gf_reader *reader, exr_state *s, gf_error *err)
{
    const gf_exr_header *h = &s->header;
    gf_file_info *info = &reader->info;
    if (!check_header(reader, s, err) || !list_bands(&reader->bands, s, err) ||
        !select_channels(reader, s, err) ||
        !gf_reader_set_shape(reader, width_of(h->display), height_of(h->display), s->picture.layout,
                             GF_F32, err))
        return false;
    info->codec = "OpenEXR";
    info->frames = h->parts;
    reader->fills_planes = !s->picture.chroma;
    info->chromaticities = h->chromaticities;
    info->unread = find_unread(info, &reader->bands, s);
    reader->concurrent = !s->picture.chroma &&
                         h->block_rows <= info->shape.height / CONCURRENT_BLOCKS &&
                         h->block_rows * gf_row_bytes(info->shape) <= CONCURRENT_BYTES;
    if (reader->concurrent)
        info->granule = info->band_rows = h->block_rows;
    return true;
}

static bool exr_open(gf_reader *reader, gf_error *err)
{
    exr_state *s = reader->state;
    pthread_mutex_init(&s->lock, NULL);
    if (!(s->module = gf_exr_load(err)) || !gf_reader_hold(reader, err))
        return false;
    s->source = (gf_exr_source){reader->whole, gf_span_read, reader->options.frame};
    gf_exr_handle *handle = s->module->open(&s->source, &s->header, err);
    return handle && give_handle(s, handle, err) && read_header(reader, s, err) &&
           (reader->options.header_only || s->module->check(handle, err));
}

/* Light under zero alpha stays, so that it can be written again. */
static void divide_by_alpha(const gf_view *band)
{
    const int channels = gf_channels(band->shape.layout);
    for (int y = band->top; y < band->bottom; y++) {
        float *pixel = (float *)gf_row(band, y);
        for (int x = 0; x < band->shape.width; x++, pixel += channels)
            for (int c = 0; c < channels - 1 && gf_alpha_divides(pixel[channels - 1]); c++)
                pixel[c] /= pixel[channels - 1];
    }
}

static void clear(const gf_view *image, const gf_view *band)
{
    for (int y = band->top; image->data && y < band->bottom; y++)
        memset(gf_row(image, y), 0, gf_row_bytes(image->shape));
}

static bool exr_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    exr_state *s = reader->state;
    gf_exr_handle *handle = take_handle(s, err);
    if (!handle)
        return false;
    gf_exr_selection selection = s->selection;
    selection.planes = reader->planes;
    selection.plane_names = reader->bands.names;
    selection.plane_count = reader->planes ? reader->bands.count : 0;
    clear(band, band);
    for (int i = 0; i < selection.plane_count; i++)
        clear(&selection.planes[i], band);
    const bool ok = s->module->read(handle, &selection, band, err);
    if (ok && reader->info.alpha == GF_ALPHA_DIVIDED_OUT)
        divide_by_alpha(band);
    return give_handle(s, handle, err) && ok;
}

static void exr_close(gf_reader *reader)
{
    exr_state *s = reader->state;
    while (s->idle.size > 0)
        s->module->close(take_handle(s, NULL));
    gf_buffer_free(&s->idle);
    free(s->channels);
    pthread_mutex_destroy(&s->lock);
}

const gf_decoder gf_exr_decoder = {
    .state_size = sizeof(exr_state),
    .open = exr_open,
    .read = exr_read,
    .close = exr_close,
    .list_contents = gf_exr_contents,
};
