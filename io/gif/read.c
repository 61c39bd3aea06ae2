/* One pass over the file counts the frames. The player then comes back for each. */
#include <gif_lib.h>
#include <string.h>

#include "io/bytes.h"
#include "io/gif/metadata.h"
#include "io/indices.h"
#include "io/library.h"
#include "io/player.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(DGifOpen) X(DGifCloseFile) X(DGifGetRecordType) X(DGifGetImageHeader) X(DGifGetLine)         \
    X(DGifGetCode) X(DGifGetCodeNext) X(DGifGetExtension) X(DGifGetExtensionNext)                  \
    X(DGifExtensionToGCB) X(GifErrorString)
/* clang-format on */

typedef struct gif_state {
    gf_player player;
    struct {
        FUNCTIONS(GF_SYMBOL_POINTER)
    } lib;
    GifFileType *gif; /* between frames it keeps nothing, so `at` may move */
    uint64_t at, window_at;
    gf_buffer window; /* some of the file's bytes, since giflib asks for few at a time */
    gf_error failure; /* of reading them */
    bool loops;
    gf_buffer extension;
    GraphicsControlBlock control; /* of the frame that comes next */
    uint8_t colors[GF_PALETTE_MAX][4];
    int color_count;
    gf_buffer row;   /* of a frame's indices */
    gf_view indices; /* of the picture, if those are wanted */
} gif_state;

/* The next bytes, or NULL. */
static const uint8_t *peek(gif_state *s, size_t size)
{
    enum { WINDOW_BYTES = 16 << 10 };
    const gf_span *file = &s->player.file;
    if (s->at < s->window_at || s->at + size > s->window_at + s->window.size) {
        const size_t wanted = GF_MAX(GF_MIN(file->size - s->at, (uint64_t)WINDOW_BYTES), size);
        s->window_at = s->at;
        if (!gf_span_load(file, s->at, wanted, &s->window, &s->failure))
            return NULL;
    }
    return s->window.data + (s->at - s->window_at);
}

/* -1 at the end. */
static int next_byte(gif_state *s)
{
    const uint8_t *byte = s->at < s->player.file.size ? peek(s, 1) : NULL;
    return byte ? *byte : -1;
}

static int read_bytes(GifFileType *gif, GifByteType *to, int size)
{
    gif_state *s = gif->UserData;
    const uint8_t *bytes = peek(s, size);
    if (!bytes)
        return 0;
    memcpy(to, bytes, size);
    s->at += size;
    return size;
}

static bool explain(const gif_state *s, int code, gf_error *err)
{
    const char *cause = s->lib.GifErrorString(code);
    if (s->failure.text[0]) {
        *err = s->failure;
        return false;
    }
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return gf_fail_no_memory_in(err, "giflib");
    return gf_fail(err, "damaged GIF: %s", cause ? cause : "unknown cause");
}

static bool check(const gif_state *s, int result, gf_error *err)
{
    return result == GIF_OK || explain(s, s->gif->Error, err);
}

/* A block's first byte is its length. */
static bool block_is(const GifByteType *block, const char *text)
{
    return block && block[0] == strlen(text) && memcmp(block + 1, text, block[0]) == 0;
}

static bool take_extension(gif_state *s, uint64_t start, gf_metadata *metadata, gf_error *err)
{
    return (s->at - start <= GF_METADATA_LIMIT || gf_fail_metadata_limit(err)) &&
           gf_span_load(&s->player.file, start, s->at - start, &s->extension, err) &&
           gf_gif_take_extension(metadata, &s->extension, err);
}

/* Only the first pass is given `metadata`. */
static bool read_extension(gif_state *s, gf_metadata *metadata, gf_error *err)
{
    const uint64_t start = s->at;
    int code;
    GifByteType *block;
    if (!check(s, s->lib.DGifGetExtension(s->gif, &code, &block), err))
        return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block && block[0] >= 4)
        s->lib.DGifExtensionToGCB(4, block + 1, &s->control);
    const bool loops = block_is(block, "NETSCAPE2.0") || block_is(block, "ANIMEXTS1.0");
    s->loops |= loops;
    while (block) {
        if (!check(s, s->lib.DGifGetExtensionNext(s->gif, &block), err))
            return false;
        if (metadata && loops && block && block[0] >= 3 && block[1] == 1) {
            const uint32_t repeats = gf_load_le(block + 2, 2);
            s->player.plays = repeats ? repeats + 1 : 0;
        }
    }
    return !metadata || loops || code == GRAPHICS_EXT_FUNC_CODE ||
           take_extension(s, start, metadata, err);
}

/* Moves to the next frame's pixels, or else stops at the byte that ends the frames. */
static bool next_frame(gif_state *s, gf_metadata *metadata, bool *found, gf_error *err)
{
    s->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    for (*found = false; !*found;) {
        while (next_byte(s) == 0) /* some writers end blocks twice */
            s->at++;
        if (next_byte(s) != ',' && next_byte(s) != '!')
            return !s->failure.text[0] || explain(s, 0, err);
        GifRecordType type;
        if (!check(s, s->lib.DGifGetRecordType(s->gif, &type), err))
            return false;
        *found = type == IMAGE_DESC_RECORD_TYPE;
        if (*found ? !check(s, s->lib.DGifGetImageHeader(s->gif), err)
                   : !read_extension(s, metadata, err))
            return false;
    }
    return true;
}

static bool skip_pixels(gif_state *s, gf_error *err)
{
    int code_size;
    GifByteType *block;
    bool ok = check(s, s->lib.DGifGetCode(s->gif, &code_size, &block), err);
    while (ok && block)
        ok = check(s, s->lib.DGifGetCodeNext(s->gif, &block), err);
    return ok;
}

/* A still image may lack the trailer. An animation that does may have lost frames. */
static bool check_end(gif_state *s, int frames, gf_error *err)
{
    const bool trailer = next_byte(s) == ';';
    if (frames > 0 && (trailer || (frames == 1 && !s->loops)))
        return true;
    if (trailer)
        return gf_fail(err, "the GIF has no frames");
    return next_byte(s) >= 0 ? gf_fail(err, "damaged GIF: a frame was expected")
                             : gf_fail_cut_off(err);
}

/* Without any palette, GIF recommends one that starts with black and white. */
static void find_palette(const gif_state *s, gf_palette *palette)
{
    const ColorMapObject *map = s->gif->Image.ColorMap ? s->gif->Image.ColorMap : s->gif->SColorMap;
    const int hidden = s->control.TransparentColor, count = map ? map->ColorCount : GF_PALETTE_MAX;
    palette->count = 0;
    for (int i = 0; i < GF_MAX(count, hidden + 1); i++) {
        const uint8_t level = map ? 0 : i == 1 ? UINT8_MAX : i;
        const GifColorType gray = {level, level, level};
        gf_palette_add(palette, map && i < count ? &map->Colors[i] : &gray,
                       i == hidden ? 0 : UINT8_MAX);
    }
}

/* Leaves giflib at the frame's pixels, with what each of its indices puts on the canvas. */
static bool go_to(gif_state *s, gf_frame_place place, gf_error *err)
{
    bool found;
    s->at = place.offset;
    if (!next_frame(s, NULL, &found, err))
        return false;
    gf_palette palette;
    find_palette(s, &palette);
    s->color_count = palette.count;
    for (int i = 0; i < palette.count; i++)
        for (int c = 0; c < 4; c++)
            s->colors[i][c] = gf_palette_byte(&palette, i, c);
    return found || gf_fail(err, "it changed while it was read");
}

static bool read_frame_header(gf_player *player, gf_frame_header *f, gf_error *err)
{
    gif_state *s = (gif_state *)player;
    if (!go_to(s, f->place, err) || !skip_pixels(s, err))
        return false;
    const GifImageDesc *image = &s->gif->Image;
    const int disposal = s->control.DisposalMode, hidden = s->control.TransparentColor;
    f->next.offset = s->at;
    f->x = GF_MIN(image->Left, player->shape.width);
    f->y = GF_MIN(image->Top, player->shape.height);
    f->width = GF_MIN(image->Width, player->shape.width - f->x);
    f->height = GF_MIN(image->Height, player->shape.height - f->y);
    f->disposal = disposal == DISPOSE_BACKGROUND ? GF_CLEAR
                  : disposal == DISPOSE_PREVIOUS ? GF_RESTORE
                                                 : GF_LEAVE;
    f->timing = (gf_timing){.ticks = s->control.DelayTime, .ticks_a_second = 100};
    f->blended = hidden != NO_TRANSPARENT_COLOR;
    if (f->blended)
        memcpy(f->blank, s->colors[hidden], sizeof *s->colors);
    return true;
}

/* `to` may be NULL. A grey one gets the indices. */
static bool draw_row(gif_state *s, uint8_t *to, int width, bool gray, gf_error *err)
{
    const uint8_t *indices = s->row.data;
    const int hidden = s->control.TransparentColor, count = s->color_count;
    if (!check(s, s->lib.DGifGetLine(s->gif, s->row.data, s->gif->Image.Width), err))
        return false;
    if (gf_highest_index(indices, width) >= count)
        return gf_fail(err, "damaged GIF: a colour is not in the palette");
    if (to && gray)
        memcpy(to, indices, width);
    for (int x = 0; to && !gray && x < width; x++)
        if (indices[x] != hidden)
            memcpy(to + 4 * x, s->colors[indices[x]], 4);
    return true;
}

static bool draw(gf_player *player, const gf_frame_header *f, const gf_view *area, gf_error *err)
{
    static const int first_rows[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    gif_state *s = (gif_state *)player;
    const GifImageDesc *image = &s->gif->Image;
    if (!go_to(s, f->place, err) || !gf_buffer_reserve(&s->row, image->Width, err))
        return false;
    const bool gray = area && area->shape.layout == GF_GRAY;
    for (int pass = 0; image->Width > 0 && pass < (image->Interlace ? GF_COUNT(steps) : 1);
         pass++) {
        for (int y = first_rows[pass]; y < image->Height; y += image->Interlace ? steps[pass] : 1) {
            const int width = y < f->height ? f->width : 0;
            if (!draw_row(s, area && width ? gf_row(area, y) : NULL, width, gray, err))
                return false;
        }
    }
    return true;
}

/* An animation's frames are alike in their colours, but not in their indices. */
static bool describe(gf_player *player, gf_reader *reader, gf_error *err)
{
    gif_state *s = (gif_state *)player;
    const gf_frame_header *f = &player->now.frame;
    const bool covers = f->width == player->shape.width && f->height == player->shape.height;
    if (!player->now.alone || !(covers || f->blended))
        return !reader->options.indices ||
               gf_fail(err, "--indices cannot read frame %d, which does not fill the picture alone",
                       f->place.index);
    if (reader->options.indices || !gf_reader_has_wanted_frames(reader))
        find_palette(s, &reader->info.palette);
    return true;
}

static void close_player(gf_player *player)
{
    gif_state *s = (gif_state *)player;
    int ignored;
    if (s->gif)
        s->lib.DGifCloseFile(s->gif, &ignored);
    gf_buffer_free(&s->window);
    gf_buffer_free(&s->extension);
    gf_buffer_free(&s->row);
    gf_image_free(&s->indices);
}

static bool count_frames(gif_state *s, gf_error *err)
{
    gf_player *p = &s->player;
    const GifImageDesc *image = &s->gif->Image;
    p->shape = (gf_shape){s->gif->SWidth, s->gif->SHeight, GF_RGBA, GF_U8};
    p->plays = 1;
    for (bool found; p->frames < INT32_MAX; p->frames++) {
        if (!next_frame(s, &p->metadata, &found, err))
            return false;
        if (!found)
            break;
        if (p->frames == 0) { /* as in browsers, the first frame may enlarge the screen */
            p->shape.width = GF_MAX(p->shape.width, image->Left + image->Width);
            p->shape.height = GF_MAX(p->shape.height, image->Top + image->Height);
        }
        if (!skip_pixels(s, err))
            return false;
    }
    return check_end(s, p->frames, err);
}

static bool gif_open(gf_reader *reader, gf_error *err)
{
    static const char *const symbols[] = {FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"giflib", "libgif.so.7", symbols};
    static const gf_player_format format = {sizeof(gif_state), "giflib",    read_frame_header, draw,
                                            describe,          close_player};
    gif_state *s = (gif_state *)gf_player_create(reader, &format, err);
    int code = 0;
    if (!s || !gf_library_load(&library, &s->lib, err))
        return false;
    if (!(s->gif = s->lib.DGifOpen(s, read_bytes, &code)))
        return explain(s, code, err);
    const uint64_t first = s->at;
    return count_frames(s, err) && gf_player_start(reader, first, err);
}

static bool draw_indices(gif_state *s, gf_shape shape, gf_error *err)
{
    const gf_frame_header *f = &s->player.now.frame;
    if (!s->indices.data && !gf_image_alloc(&s->indices, shape, err))
        return false;
    memset(s->indices.data, s->control.TransparentColor, s->indices.stride * shape.height);
    const gf_view area = gf_frame_area(&s->indices, f);
    return draw(&s->player, f, &area, err);
}

static bool gif_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    gif_state *s = (gif_state *)reader->player;
    if (band->shape.layout != GF_GRAY)
        return gf_player_read(reader, band, err);
    if (band->top == 0 && !draw_indices(s, band->shape, err))
        return false;
    gf_copy_rows(band, &s->indices);
    return true;
}

const gf_decoder gf_gif_decoder = {
    .open = gif_open,
    .read = gif_read,
    .take_indices = gf_player_take_indices,
    .list_contents = gf_gif_contents,
};
