/*
 * One pass over the file counts the frames and learns the shape. When rows are wanted, a second
 * draws the frames up to the chosen one on a canvas.
 */
#include <gif_lib.h>
#include <string.h>

#include "io/decoder.h"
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
    gf_view canvas;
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
    return s->bytes.available ? gf_fail(err, "damaged GIF: a frame was expected")
                              : gf_fail_cut_off(err);
}

static const GifColorType *background_of(const gif_state *s)
{
    const ColorMapObject *palette = s->gif->SColorMap;
    const int index = s->gif->SBackGroundColor;
    const bool opaque = s->control.TransparentColor == NO_TRANSPARENT_COLOR;
    return opaque && palette && index < palette->ColorCount ? &palette->Colors[index] : NULL;
}

static bool survey(gf_reader *reader, gf_error *err)
{
    gif_state *s = reader->state;
    int width = s->gif->SWidth, height = s->gif->SHeight, frames = 0;
    bool alpha = false;
    for (bool found;; frames++) {
        if (!next_frame(s, &reader->info.metadata.icc, &found, err))
            return false;
        if (!found)
            break;
        const GifImageDesc *frame = &s->gif->Image;
        if (frames == 0) { /* as in browsers, the first frame may enlarge the screen */
            width = GF_MAX(width, frame->Left + frame->Width);
            height = GF_MAX(height, frame->Top + frame->Height);
            alpha = s->control.TransparentColor != NO_TRANSPARENT_COLOR ||
                    (!background_of(s) && (frame->Width < width || frame->Height < height ||
                                           s->control.DisposalMode == DISPOSE_PREVIOUS));
        }
        if (frames < reader->options.frame && s->control.DisposalMode == DISPOSE_BACKGROUND)
            alpha |= !background_of(s);
        if (!skip_pixels(s, err))
            return false;
    }
    reader->info.frames = frames;
    return check_end(s, frames, err) &&
           gf_reader_set_shape(reader, width, height, alpha ? GF_RGBA : GF_RGB, GF_U8, err) &&
           gf_check_canvas(width, height, reader->input.available, err);
}

static bool gif_open(gf_reader *reader, gf_error *err)
{
    static const char *const symbols[] = {FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"giflib", "libgif.so.7", symbols};
    gif_state *s = reader->state;
    reader->info.codec = "giflib";
    return gf_library_load(&library, &s->lib, err) &&
           gf_input_fill(&reader->input, SIZE_MAX, err) && start(s, &reader->input, err) &&
           survey(reader, err);
}

static const ColorMapObject *palette_of(const gif_state *s)
{
    return s->gif->Image.ColorMap ? s->gif->Image.ColorMap : s->gif->SColorMap;
}

static uint8_t *pixel_at(const gf_view *canvas, int x, int y)
{
    return gf_row(canvas, y) + x * gf_channels(canvas->shape.layout);
}

/* To the background colour, or if the frame has a transparent colour, to that. */
static void clear(const gif_state *s, area part)
{
    const ColorMapObject *palette = palette_of(s);
    const int hidden = s->control.TransparentColor, size = gf_channels(s->canvas.shape.layout);
    const GifColorType *color = background_of(s);
    uint8_t pixel[4] = {0, 0, 0, color ? UINT8_MAX : 0};
    if (hidden >= 0 && hidden < palette->ColorCount)
        color = &palette->Colors[hidden];
    if (color)
        memcpy(pixel, color, 3);
    for (int y = part.top; y < part.top + part.height; y++)
        for (int x = part.left; x < part.left + part.width; x++)
            memcpy(pixel_at(&s->canvas, x, y), pixel, size);
}

static bool draw_row(gif_state *s, area visible, int y, gf_error *err)
{
    const ColorMapObject *palette = palette_of(s);
    const uint8_t *indices = s->indices.data;
    if (!check(s, s->lib.DGifGetLine(s->gif, s->indices.data, s->gif->Image.Width), err))
        return false;
    for (int x = 0; y < visible.height && x < visible.width; x++) {
        if (indices[x] == s->control.TransparentColor)
            continue;
        if (indices[x] >= palette->ColorCount)
            return gf_fail(err, "damaged GIF: a colour is not in the palette");
        uint8_t *pixel = pixel_at(&s->canvas, visible.left + x, visible.top + y);
        memcpy(pixel, &palette->Colors[indices[x]], 3);
        if (gf_has_alpha(s->canvas.shape.layout))
            pixel[3] = UINT8_MAX;
    }
    return true;
}

static bool draw(gif_state *s, area visible, gf_error *err)
{
    static const int first_rows[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    const GifImageDesc *frame = &s->gif->Image;
    if (frame->Width == 0 || frame->Height == 0)
        return skip_pixels(s, err);
    if (!gf_buffer_reserve(&s->indices, frame->Width, err))
        return false;
    for (int pass = 0; pass < (frame->Interlace ? GF_COUNT(steps) : 1); pass++)
        for (int y = first_rows[pass]; y < frame->Height; y += frame->Interlace ? steps[pass] : 1)
            if (!draw_row(s, visible, y, err))
                return false;
    return true;
}

/* A frame that is disposed of before the last one is shown need not be drawn. */
static bool show(gif_state *s, bool last, gf_error *err)
{
    const GifImageDesc *frame = &s->gif->Image;
    const gf_shape shape = s->canvas.shape;
    const area visible = {frame->Left, frame->Top,
                          GF_CLAMP(shape.width - frame->Left, 0, frame->Width),
                          GF_CLAMP(shape.height - frame->Top, 0, frame->Height)};
    if (!last && s->control.DisposalMode == DISPOSE_PREVIOUS)
        return skip_pixels(s, err);
    if (last || s->control.DisposalMode != DISPOSE_BACKGROUND)
        return draw(s, visible, err);
    clear(s, visible);
    return skip_pixels(s, err);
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
        if (!palette_of(s))
            return gf_fail(err, "damaged GIF: there is no palette");
        if (i == 0)
            clear(s, (area){0, 0, shape.width, shape.height});
        if (!show(s, i == reader->options.frame, err))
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
    .close = gif_close,
};
