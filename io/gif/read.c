/*
 * One pass over the file counts the frames and learns the shape. When rows are wanted, a second
 * draws the frames up to the chosen one on a canvas. As in browsers, that is transparent where
 * no frame is shown, whatever background colour the file names.
 */
#include <gif_lib.h>
#include <string.h>

#include "io/decoder.h"
#include "io/indices.h"
#include "io/library.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(DGifOpen) X(DGifCloseFile) X(DGifGetRecordType) X(DGifGetImageDesc) X(DGifGetLine)           \
    X(DGifGetCode) X(DGifGetCodeNext) X(DGifGetExtension) X(DGifGetExtensionNext)                  \
    X(DGifExtensionToGCB) X(GifErrorString)
/* clang-format on */

typedef struct area {
    int left, top, width, height;
} area;

typedef struct gif_state {
    struct {
        FUNCTIONS(GF_SYMBOL_POINTER)
    } lib;
    GifFileType *gif;
    gf_input bytes;
    bool cut_off, loops;
    GraphicsControlBlock control; /* of the frame that comes next */
    int first_shown;              /* no frame before it can be seen in the chosen one */
    gf_view canvas;               /* grey if it holds indices */
    uint8_t colors[GF_PALETTE_MAX][4];
    int color_count;
    gf_buffer indices; /* a frame's row */
} gif_state;

static int read_bytes(GifFileType *gif, GifByteType *to, int size)
{
    gif_state *s = gif->UserData;
    gf_error ignored;
    s->cut_off |= !gf_input_read(&s->bytes, to, size, &ignored);
    return s->cut_off ? 0 : size;
}

static bool explain(const gif_state *s, int code, gf_error *err)
{
    const char *cause = s->lib.GifErrorString(code);
    if (s->cut_off)
        return gf_fail_cut_off(err);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return gf_fail_no_memory_in(err, "giflib");
    return gf_fail(err, "damaged GIF: %s", cause ? cause : "unknown cause");
}

static bool check(const gif_state *s, int result, gf_error *err)
{
    return result == GIF_OK || explain(s, s->gif->Error, err);
}

static void stop(gif_state *s)
{
    int ignored;
    if (s->gif)
        s->lib.DGifCloseFile(s->gif, &ignored);
    s->gif = NULL;
}

static bool start(gif_state *s, const gf_input *file, gf_error *err)
{
    int code = 0;
    stop(s);
    s->bytes = gf_input_borrow(file->next, file->available);
    s->gif = s->lib.DGifOpen(s, read_bytes, &code);
    return s->gif || explain(s, code, err);
}

/* A block's first byte is its length. */
static bool block_is(const GifByteType *block, const char *text)
{
    return block && block[0] == strlen(text) && memcmp(block + 1, text, block[0]) == 0;
}

static bool read_extension(gif_state *s, gf_buffer *icc, gf_error *err)
{
    int code;
    GifByteType *block;
    if (!check(s, s->lib.DGifGetExtension(s->gif, &code, &block), err))
        return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block && block[0] >= 4)
        s->lib.DGifExtensionToGCB(4, block + 1, &s->control);
    s->loops |= block_is(block, "NETSCAPE2.0");
    const bool profile = icc && icc->size == 0 && block_is(block, "ICCRGBG1012");
    while (block)
        if (!check(s, s->lib.DGifGetExtensionNext(s->gif, &block), err) ||
            (profile && block && !gf_metadata_append(icc, block + 1, block[0], err)))
            return false;
    return true;
}

/* Moves to the next frame's pixels, or else stops at the byte that ends the frames. */
static bool next_frame(gif_state *s, gf_buffer *icc, bool *found, gf_error *err)
{
    s->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    for (*found = false; !*found;) {
        while (s->bytes.available && *s->bytes.next == 0) /* some writers end blocks twice */
            gf_input_skip(&s->bytes, 1);
        if (!s->bytes.available || !strchr(",!", *s->bytes.next))
            return true;
        GifRecordType type;
        if (!check(s, s->lib.DGifGetRecordType(s->gif, &type), err))
            return false;
        *found = type == IMAGE_DESC_RECORD_TYPE;
        if (*found ? !check(s, s->lib.DGifGetImageDesc(s->gif), err) : !read_extension(s, icc, err))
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
static bool check_end(const gif_state *s, int frames, gf_error *err)
{
    const bool trailer = s->bytes.available && *s->bytes.next == ';';
    if (frames > 0 && (trailer || (frames == 1 && !s->loops)))
        return true;
    if (trailer)
        return gf_fail(err, "the GIF has no frames");
    return s->bytes.available ? gf_fail(err, "damaged GIF: a frame was expected")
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

/* What the frames so far have made of the canvas. */
typedef struct screen {
    int width, height;
    bool blank;   /* all of it is transparent */
    bool exposed; /* some of it may be */
    bool alpha;   /* some of that was seen */
} screen;

static void follow_frame(gf_reader *reader, screen *canvas, int number)
{
    gif_state *s = reader->state;
    const GifImageDesc *frame = &s->gif->Image;
    if (number == 0) { /* as in browsers, the first frame may enlarge the screen */
        canvas->width = GF_MAX(canvas->width, frame->Left + frame->Width);
        canvas->height = GF_MAX(canvas->height, frame->Top + frame->Height);
    }
    const bool keyed = s->control.TransparentColor != NO_TRANSPARENT_COLOR;
    const bool covers = frame->Left == 0 && frame->Top == 0 && frame->Width >= canvas->width &&
                        frame->Height >= canvas->height;
    const bool hides_all = covers && !keyed, chosen = number == reader->options.frame;
    const int disposal = s->control.DisposalMode;
    canvas->alpha |= canvas->exposed && !hides_all;
    if (canvas->blank || (hides_all && (chosen || disposal != DISPOSE_PREVIOUS)))
        s->first_shown = number;
    if (chosen && s->first_shown == number && (covers || keyed))
        find_palette(s, &reader->info.palette);
    if (disposal != DISPOSE_PREVIOUS) {
        canvas->exposed = disposal == DISPOSE_BACKGROUND;
        canvas->blank = canvas->exposed && (canvas->blank || covers);
    }
}

static bool scan_frames(gf_reader *reader, gf_error *err)
{
    gif_state *s = reader->state;
    screen canvas = {s->gif->SWidth, s->gif->SHeight, .blank = true, .exposed = true};
    int frames = 0;
    for (bool found;; frames++) {
        if (!next_frame(s, &reader->info.metadata.icc, &found, err))
            return false;
        if (!found)
            break;
        if (frames <= reader->options.frame)
            follow_frame(reader, &canvas, frames);
        if (!skip_pixels(s, err))
            return false;
    }
    reader->info.frames = frames;
    return check_end(s, frames, err) &&
           gf_reader_set_shape(reader, canvas.width, canvas.height, canvas.alpha ? GF_RGBA : GF_RGB,
                               GF_U8, err) &&
           gf_check_canvas(canvas.width, canvas.height, reader->input.available, err);
}

static bool check_indices(const gf_reader *reader, gf_error *err)
{
    const int frame = reader->options.frame;
    return !reader->options.indices || reader->info.palette.count > 0 ||
           frame >= reader->info.frames ||
           gf_fail(err, "--indices cannot read frame %d, which does not fill the picture alone",
                   frame);
}

static bool gif_open(gf_reader *reader, gf_error *err)
{
    static const char *const symbols[] = {FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"giflib", "libgif.so.7", symbols};
    gif_state *s = reader->state;
    reader->info.codec = "giflib";
    return gf_library_load(&library, &s->lib, err) &&
           gf_input_fill(&reader->input, SIZE_MAX, err) && start(s, &reader->input, err) &&
           scan_frames(reader, err) && check_indices(reader, err);
}

/* The canvas takes the bands' layout, which says all. */
static void gif_take_indices(gf_reader *reader)
{
    (void)reader;
}

/* What each of the current frame's indices puts on the canvas. */
static void prepare_colors(gif_state *s)
{
    gf_palette palette;
    find_palette(s, &palette);
    s->color_count = palette.count;
    for (int i = 0; i < palette.count; i++)
        for (int c = 0; c < 4; c++)
            s->colors[i][c] =
                s->canvas.shape.layout == GF_GRAY ? i : gf_palette_byte(&palette, i, c);
}

static uint8_t *pixel_at(const gf_view *canvas, int x, int y)
{
    return gf_row(canvas, y) + x * gf_channels(canvas->shape.layout);
}

/* To the frame's transparent colour, or else to transparent black. */
static void clear(const gif_state *s, area part)
{
    static const uint8_t nothing[4];
    const int hidden = s->control.TransparentColor, size = gf_channels(s->canvas.shape.layout);
    const uint8_t *pixel = hidden == NO_TRANSPARENT_COLOR ? nothing : s->colors[hidden];
    for (int y = part.top; y < part.top + part.height; y++)
        for (int x = part.left; x < part.left + part.width; x++)
            memcpy(pixel_at(&s->canvas, x, y), pixel, size);
}

static bool draw_row(gif_state *s, area visible, int y, bool shown, gf_error *err)
{
    const gf_layout layout = s->canvas.shape.layout;
    const uint8_t *indices = s->indices.data;
    if (!check(s, s->lib.DGifGetLine(s->gif, s->indices.data, s->gif->Image.Width), err))
        return false;
    for (int x = 0; y < visible.height && x < visible.width; x++) {
        if (indices[x] == s->control.TransparentColor)
            continue;
        if (indices[x] >= s->color_count)
            return gf_fail(err, "damaged GIF: a colour is not in the palette");
        if (!shown)
            continue;
        uint8_t *pixel = pixel_at(&s->canvas, visible.left + x, visible.top + y);
        if (layout == GF_RGBA)
            memcpy(pixel, s->colors[indices[x]], 4);
        else if (layout == GF_RGB)
            memcpy(pixel, s->colors[indices[x]], 3);
        else
            *pixel = indices[x];
    }
    return true;
}

static bool draw(gif_state *s, area visible, bool shown, gf_error *err)
{
    static const int first_rows[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    const GifImageDesc *frame = &s->gif->Image;
    if (frame->Width == 0 || frame->Height == 0)
        return skip_pixels(s, err);
    if (!gf_buffer_reserve(&s->indices, frame->Width, err))
        return false;
    for (int pass = 0; pass < (frame->Interlace ? GF_COUNT(steps) : 1); pass++)
        for (int y = first_rows[pass]; y < frame->Height; y += frame->Interlace ? steps[pass] : 1)
            if (!draw_row(s, visible, y, shown, err))
                return false;
    return true;
}

/* A frame that is covered or disposed of before the wanted one is shown need not be drawn. */
static bool show(gif_state *s, int index, const gf_read_options *options, gf_error *err)
{
    const GifImageDesc *frame = &s->gif->Image;
    const gf_shape shape = s->canvas.shape;
    const area visible = {frame->Left, frame->Top,
                          GF_CLAMP(shape.width - frame->Left, 0, frame->Width),
                          GF_CLAMP(shape.height - frame->Top, 0, frame->Height)};
    const int disposal = s->control.DisposalMode;
    const bool stays = disposal != DISPOSE_PREVIOUS && disposal != DISPOSE_BACKGROUND;
    if (index == options->frame || (index >= s->first_shown && stays))
        return draw(s, visible, true, err);
    if (index >= s->first_shown && disposal == DISPOSE_BACKGROUND)
        clear(s, visible);
    return options->check_earlier ? draw(s, visible, false, err) : skip_pixels(s, err);
}

static bool compose(gf_reader *reader, gf_shape shape, gf_error *err)
{
    gif_state *s = reader->state;
    if (!start(s, &reader->input, err) || !gf_image_alloc(&s->canvas, shape, err))
        return false;
    for (int i = 0; i <= reader->options.frame; i++) {
        bool found;
        if (!next_frame(s, NULL, &found, err))
            return false;
        if (i >= s->first_shown || reader->options.check_earlier)
            prepare_colors(s);
        if (i == s->first_shown)
            clear(s, (area){0, 0, shape.width, shape.height});
        if (!show(s, i, &reader->options, err))
            return false;
    }
    return true;
}

static bool gif_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    const gif_state *s = reader->state;
    if (band->top == 0 && !compose(reader, band->shape, err))
        return false;
    gf_copy_rows(band, &s->canvas);
    return true;
}

static void gif_close(gf_reader *reader)
{
    gif_state *s = reader->state;
    stop(s);
    gf_image_free(&s->canvas);
    gf_buffer_free(&s->indices);
}

const gf_decoder gf_gif_decoder = {
    .state_size = sizeof(gif_state),
    .open = gif_open,
    .read = gif_read,
    .take_indices = gif_take_indices,
    .close = gif_close,
    .list_contents = gf_gif_contents,
};
