"""TIFF, BMP and GIF files built from their specifications, in kinds that Pillow cannot write."""

import struct
import zlib

import numpy as np

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC = 256, 257, 258, 259, 262
SUBFILE_TYPE, ORIENTATION, SAMPLES, PLANAR, COLOR_MAP = 254, 274, 277, 284, 320
SUB_IFDS, EXTRA_SAMPLES, SAMPLE_FORMAT, SUBSAMPLING = 330, 338, 339, 530
LONG_TAGS = {SUBFILE_TYPE, WIDTH, HEIGHT, 273, 278, 279, 322, 323, 324, 325, SUB_IFDS}


def packed(rows, bits):
    """Each row's samples from the high bit down, padded to a whole byte."""
    planes = rows.reshape(len(rows), -1, 1).astype(np.uint32) >> np.arange(bits)[::-1] & 1
    return np.packbits(planes.reshape(len(rows), -1).astype(np.uint8), axis=1)


def tiff_page(samples, photometric, bits=None, tile=None, rows=3, planar=False, tags=None):
    """Tags, and blocks of samples, for an array of height x width x samples."""
    height, width, count = samples.shape
    across, down = tile or (width, rows)
    if tile:
        samples = np.pad(samples, [(0, -height % down), (0, -width % across), (0, 0)])
    planes = np.split(samples, count, axis=2) if planar else [samples]
    blocks = [
        plane[y : y + down, x : x + across]
        for plane in planes
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    bits = bits or 8 * samples.itemsize
    if bits != 8 * samples.itemsize:
        blocks = [packed(block, bits) for block in blocks]
    layout = {322: [across], 323: [down]} if tile else {278: [down]}
    kind = {"u": 1, "i": 2, "f": 3}[samples.dtype.kind]
    basics = {WIDTH: [width], HEIGHT: [height], BITS: [bits] * count, PHOTOMETRIC: [photometric]}
    basics |= {SAMPLES: [count], PLANAR: [1 + planar], SAMPLE_FORMAT: [kind] * count}
    return basics | layout | (tags or {}), blocks


def tiff(*pages, order="<", big=False, deflate=False):
    """Each page's pixels come last, so that any cut loses some."""
    word, count = ("Q", "Q") if big else ("I", "H")
    size = struct.calcsize(word)
    file = bytearray(b"II" if order == "<" else b"MM")
    file += struct.pack(order + "HHHQ", 43, 8, 0, 16) if big else struct.pack(order + "HI", 42, 8)
    for number, (tags, arrays) in enumerate(pages, 1):
        blocks = [array.astype(array.dtype.newbyteorder(order)).tobytes() for array in arrays]
        blocks = [zlib.compress(block) for block in blocks] if deflate else blocks
        offsets, sizes = (324, 325) if 322 in tags else (273, 279)
        lengths = [len(block) for block in blocks]
        tags = {COMPRESSION: [8 if deflate else 1], sizes: lengths, offsets: lengths} | tags
        values_at = len(file) + struct.calcsize(count) + len(tags) * (4 + 2 * size) + size
        pixels_at = values_at + 4 * sum(len(values) for values in tags.values())
        tags[offsets] = pixels_at + np.cumsum([0, *lengths[:-1]])

        file += struct.pack(order + count, len(tags))
        spilled = b""
        for tag, values in sorted(tags.items()):
            code, kind = ("I", 4) if tag in LONG_TAGS else ("H", 3)
            data = struct.pack(f"{order}{len(values)}{code}", *values)
            if len(data) > size:
                data, spilled = struct.pack(order + word, values_at + len(spilled)), spilled + data
            file += struct.pack(order + "HH" + word, tag, kind, len(values))
            file += data.ljust(size, b"\0")
        file += struct.pack(order + word, (pixels_at + sum(lengths)) * (number < len(pages)))
        file += spilled.ljust(pixels_at - values_at, b"\0") + b"".join(blocks)
    return bytes(file)


def bmp(width, height, bits, pixels, compression=0, header=40, masks=(), palette=(), icc=b""):
    """`pixels` are bytes, or rows of bytes in the file's order, which this pads."""
    if not isinstance(pixels, bytes):
        pixels = b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in pixels)
    if header == 12:
        info = struct.pack("<IHHHH", header, width, height, 1, bits)
    else:
        info = struct.pack(
            "<IiiHHI12xI4x", header, width, height, 1, bits, compression, len(palette)
        )
        info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    colors = b"".join(bytes(color[::-1]) + bytes(header > 12) for color in palette)
    start = 14 + len(info) + len(colors)
    if icc:
        place = struct.pack("<II4x", start - 14 + len(pixels), len(icc))
        info = info[:56] + b"DEBM" + info[60:112] + place
    return b"BM" + struct.pack("<I4xI", start + len(pixels), start) + info + colors + pixels + icc


def sub_blocks(data):
    pieces = [data[at : at + 255] for at in range(0, len(data), 255)]
    return b"".join(bytes([len(piece)]) + piece for piece in pieces) + b"\0"


def gif_frame(indices, at=(0, 0), disposal=1, transparent=None, interlaced=False, palette=None):
    """Palettes have 128 colours. The LZW codes are all literal, so each is one byte."""
    flags = disposal << 2 | (transparent is not None)
    control = b"!\xf9" + sub_blocks(struct.pack("<BHB", flags, 1, transparent or 0))
    flags = interlaced << 6 | (0x86 if palette is not None else 0)
    description = b"," + struct.pack("<4HB", *at, *indices.shape[::-1], flags)
    if interlaced:
        indices = np.concatenate([indices[::8], indices[4::8], indices[2::4], indices[1::2]])
    data = indices.astype(np.uint8).tobytes()
    codes = b"".join(b"\x80" + data[i : i + 100] for i in range(0, len(data), 100)) + b"\x81"
    colors = palette.tobytes() if palette is not None else b""
    return control + description + colors + b"\7" + sub_blocks(codes)


def gif(width, height, palette, *parts, background=0):
    screen = struct.pack("<HHBBB", width, height, 0xF6, background, 0)
    return b"GIF89a" + screen + palette.tobytes() + b"".join(parts) + b";"
