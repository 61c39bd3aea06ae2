"""Writes the inputs that a fuzzer starts from: seeds.py TARGET DIRECTORY."""

import io
import os
import re
import struct
import sys
import zlib
from pathlib import Path

import cv2
import gain_maps
import heifs
import makers
import numpy as np
import pngs
import tags
from PIL import Image, PngImagePlugin, TiffImagePlugin
from profiles import GREY, WIDE, press

ROOT = Path(__file__).resolve().parents[2]
LARGEST = 8000


def text():
    reference = (ROOT / "docs/operations.md").read_text()
    for chain in re.findall(r"^ +gpufilter (.*?)(?: in\.png)? out\.png$", reference, re.MULTILINE):
        yield f"c{chain}".encode()
    record = "\t".join(["0123456789abcdef"] * 8)
    for seed in [
        'cgray | box --radius=2 --border wrap | \\\r\n threshold --level "otsu" -- ',
        "cconvert --layout bgra --depth 16 | resize --size 50% --fit cover --filter area",
        "ccrop --area 2x2+1+0 | blend --with b --at -1,1 --mode multiply --gravity south-east",
        "cpad --margin 1,2,3,4 --background '#1234' | rotate --angle -3.5 --keep-size | trim",
        "cwarp --matrix '.5,1,0; 0 2 -1;.1,.2,1' --size 9x7 | warp --corners 0,0,9,1,7,8,-1,5",
        "cresize --size 9 --fit contain --like pillow | crop --aspect 1.5:1 --gravity east",
        "cmix --with b --weights .5,2 | expr --formula 'v*w' --with b | thumbnail --size 3x2",
        "cfield x*y --size 3x2 --x -1:1 --range 0:1e3 | matrix --rows '1/2,0,0,1;0,1,0;0,5, 0, 1'",
        "f-x^2 + (r < g && !b || a != 1 ? clamp(v, 0, .5) : noise(x, y) % pi) / width",
        "fmandelbrot(x, y, 3 * 2) >= pow(v, 3)",
        "g**/a?/[b-d]*.png\nx/a1/c.png",
        "tgray | tee {dir}/{name}-{{name}}.{ext} --quality 80 | tee '{x} {y}.png'",
        "a0123456789ab-000000000000 a/b c.png\r\n\n BA9876543210-0123456789ab\t%20%27%0a\u00e9",
        "g./a/**/b/\na/x/y/b/c",
        "k1/9, -2e1, +.3; 4 5 6; 7,8,9",
        'k\ufeff# top\r\n"0.5";\u22122;3;\r\n\r\n4;\u00a05;6\r\n7;8;9',
        "l\ufeffa.png\r\n\n\t./src//b/c.png \n/home/src/d\n../e\n.gpufilter/f",
        "la\0b/.gpufilter-1-2.tmp\0/",
        "o--background '#f80' --background=0,.5,1 --include a -v --background red b",
        "ocuda:0,1",
        "o2/3",
        "o1.5 GiB",
        f"rgpufilter-records 1\n{record}\ta%09.png\tb.png\n{record}\tc\tb.png\n",
        f"rgpufilter-records 2\n{record}\t{record[:84]}\ta.jpg\ta.png\nend\n",
        's{"version": 1, "defaults": {"metric": "yiq", "threshold": 0.2, "ignore": ["4x3+2+1"]}}',
        's{"version": 1, "rules": [{"glob": ["a/*"], "mask": ".", "include-antialiasing": null}]}',
        's{"version": 1, "rules": [{"glob": "*", "metric": "exact", "tolerance": 2}]}',
    ]:
        yield seed.encode()
    yield b"k" + "1 2 3\r\n".encode("utf-16")
    yield b"l\xfe\xff" + "a\U0001d11e.png\r\nb".encode("utf-16-be")


def picture(mode):
    y, x = np.mgrid[:19, :35]
    pixels = np.dstack([x * 7, y * 13, x * y % 5 * 60, (x + y) % 3 * 127]).astype(np.uint8)
    return Image.fromarray(pixels).convert(mode)


def saved(kind, modes, *variants, mode="RGB"):
    """Pillow's files: a plain one in each of `modes`, and one in `mode` for each set of options."""
    for which, options in [(m, {}) for m in modes.split()] + [(mode, v) for v in variants]:
        file = io.BytesIO()
        picture(which).save(file, kind, **options)
        yield file.getvalue()


def real(*patterns):
    corpus = os.environ.get("GPUFILTER_CORPUS")
    for pattern in patterns if corpus else []:
        paths = sorted(Path(corpus).glob(pattern))
        yield from (path.read_bytes() for path in paths if path.stat().st_size <= LARGEST)


def exif():
    """Resolution, size, colour space, an interoperability directory and a thumbnail."""

    def directory(entries, following=0):
        packed = b"".join(struct.pack(">HHI4s", *entry) for entry in entries)
        return struct.pack(">H", len(entries)) + packed + struct.pack(">I", following)

    def long(tag, value, kind=4):
        return tag, kind, 1, struct.pack(">I", value)

    first = [long(0x100, 35), long(0x112, 6 << 16, 3), long(0x11A, 200, 5), long(0x11B, 208, 5)]
    block = b"MM\0*\0\0\0\x08" + directory([*first, long(0x8769, 74)], 134)
    block += directory([long(0xA001, 0xFFFF << 16, 3), long(0xA002, 35), long(0xA005, 116)])
    block += directory([(1, 2, 4, b"R03")]) + directory([long(0x201, 216), long(0x202, 4)])
    return block.ljust(200, b"\0") + struct.pack(">4I", 300, 1, 150, 1) + b"\xff\xd8\xff\xd9"


def xmp(attribute=b""):
    first = b"<rdf:Description tiff:Orientation=\"6\" exif:PixelXDimension='35' %s/>" % attribute
    second = b"<rdf:Description><xmp:Thumbnails>%s</xmp:Thumbnails></rdf:Description>" % (b"A" * 9)
    third = b"<rdf:Description><!-- --><dc:title>%s</dc:title></rdf:Description>" % (b"B" * 900)
    return b"<x:xmpmeta><rdf:RDF>%s</rdf:RDF></x:xmpmeta>" % (first + second + third)


def animated(kind, **options):
    frames = [picture("RGBA").rotate(angle) for angle in (90, 180)]
    return saved(kind, "", {"save_all": True, "append_images": frames, **options}, mode="RGBA")


def described():
    """EXIF with a preview in its maker's note, XMP in several namespaces, and IPTC."""
    preview = tags.jpeg(np.zeros((1, 1), np.uint8))
    photo = {0x927C: b"note" + preview, 0xA001: 65535, tags.INTEROP: {1: "R03"}}
    packet = tags.packet(
        ' p:CroppedAreaTopPixels="6" exif:GPSAltitude="1"><tiff:ImageWidth>3</tiff:ImageWidth>'
        "<dc:title><rdf:Alt><rdf:li xml:lang='en'>&lt;a</rdf:li></rdf:Alt></dc:title>",
        p="http://ns.google.com/photos/1.0/panorama/",
    )
    record = tags.iptc((1, 90, b"\x1b%G"), (25, b"a"), (90, b"b"), (116, b"c"), (202, b"d"))
    block = tags.exif_block({tags.GPS: {1: "N"}, tags.PHOTO: photo})
    return block, packet, record + tags.resource(0x40C, b"e")


def metadata():
    yield from [*described(), exif(), xmp()]


def png():
    block, packet, resources = described()
    chunks = {
        b"eXIf": block,
        b"iTXt": b"XML:com.adobe.xmp" + bytes(5) + packet,
        b"tEXt": b"Raw profile type iptc\0\niptc\n1\n" + resources.hex().encode(),
        b"zTXt": b"Author\0\0" + zlib.compress(b"Zo\xeb"),
        b"cICP": b"\x09\x10\0\1",
        b"bKGD": bytes(2),
    }
    yield pngs.png(np.zeros((2, 2), np.uint8), b"".join(pngs.chunk(*c) for c in chunks.items()))
    yield from saved("PNG", "1 L LA P I RGBA RGB", {"compress_level": 0}, {"compress_level": 1})
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", xmp(), zip=True)
    texts.add_text("Raw profile type exif", f"\nexif\n220\n{exif().hex()}")
    tags = {"exif": exif(), "icc_profile": WIDE.icc(), "dpi": (72, 96)}
    yield from saved("PNG", "", tags, {"pnginfo": texts})
    yield from animated("PNG", disposal=[1, 2, 0], blend=[0, 1, 1])
    yield from animated("PNG", default_image=True)
    yield from real("pngsuite/**/*.png")


def png_groups():
    return png()


def jpeg():
    yield tags.jpeg(np.zeros((8, 8), np.uint8), *described(), tags.segment(0xFE, b"a")) + b"ftyp"

    def app1(*parts):
        body = b"".join(parts)
        return b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body

    yield from saved("JPEG", "L CMYK RGB", {"progressive": True}, {"subsampling": 0})
    yield from saved("JPEG", "", {"exif": b"Exif\0\0" + exif()}, {"icc_profile": WIDE.icc()})
    yield from saved("JPEG", "", {"icc_profile": GREY.icc(), "optimize": True}, mode="L")
    yield from saved("JPEG", "", {"icc_profile": press()}, mode="CMYK")
    (plain,), digest = saved("JPEG", "L"), b"0" * 32
    main = app1(b"http://ns.adobe.com/xap/1.0/\0", xmp(b'xmpNote:HasExtendedXMP="%s"' % digest))
    place = struct.pack(">II", len(xmp()), 0)
    extension = app1(b"http://ns.adobe.com/xmp/extension/\0", digest, place, xmp())
    yield plain[:2] + main + extension + plain[2:]
    tall = np.tile(np.asarray(picture("RGB"))[:, :17], (9, 1, 1))
    for interval in 0, 2:
        options = [cv2.IMWRITE_JPEG_QUALITY, 30, cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
        yield cv2.imencode(".jpg", tall, options)[1].tobytes()
    for whole in saved("JPEG", "RGB", {"progressive": True}):
        frame = max(whole.find(b"\xff\xc0"), whole.find(b"\xff\xc2")) + 5
        dnl = b"\xff\xdc\0\4" + whole[frame : frame + 2]
        yield whole[:frame] + bytes(2) + whole[frame + 2 : -2] + dnl + whole[-2:]
        yield whole[:-2] + b"some padding" + whole[-2:]
    yield gain_maps.hdr_photograph(np.zeros((8, 8), np.uint8), np.zeros((2, 2), np.uint8))
    yield from real("jpeg/*.jpg")


def gpu_jpeg():
    yield from saved("JPEG", "L RGB", {"subsampling": 1}, {"optimize": True, "quality": 100})
    yield from saved("JPEG", "L RGB", {"progressive": True, "subsampling": 0, "quality": 95})
    yield from jpeg()


def tiffs():
    rgba, tags = np.asarray(picture("RGBA"))[:6, :7], {"exif": exif(), "icc_profile": WIDE.icc()}
    methods = [{"compression": name} for name in ("tiff_lzw", "packbits", "jpeg")]
    yield from saved("TIFF", "1 P LA CMYK F YCbCr", *methods)
    yield from animated("TIFF", compression="tiff_deflate")
    yield from saved("TIFF", "", {"tiffinfo": {700: xmp(), 271: "Maker"}, **tags, "dpi": (72, 96)})
    premultiplied = {makers.EXTRA_SAMPLES: [1], makers.ORIENTATION: [6]}
    yield makers.tiff(makers.tiff_page(rgba, 2, tile=(16, 16), tags=premultiplied), big=True)
    yield makers.tiff(makers.tiff_page(rgba.astype(np.uint16), 2, planar=True), order=">")
    yield makers.tiff(makers.tiff_page(rgba[..., :1], 0, bits=12))
    yield makers.tiff(makers.tiff_page(rgba[..., :3], 8))  # Lab
    mask = makers.tiff_page(rgba[..., :1] % 2, 4, bits=1, tags={254: [4]})
    yield makers.tiff(makers.tiff_page(rgba[..., :3], 2), mask)
    yield makers.tiff(makers.tiff_page(rgba / np.float32(255), 2, tags=premultiplied))
    yield from saved("TIFF", "", {"compression": "jpeg"}, mode="YCbCr")
    yield cv2.imencode(".tif", rgba[..., :3] / np.float32(255))[1].tobytes()  # LogLuv
    for dtype in np.float16, np.float64, np.int8, np.int16, np.uint32, np.int64:
        yield makers.tiff(makers.tiff_page(rgba[..., :3].astype(dtype), 2))
    for planar in False, True:
        extra = {makers.EXTRA_SAMPLES: [0, 0, 2, 0, 0]}
        yield makers.tiff(makers.tiff_page(np.tile(rgba, 2)[..., :6], 1, planar=planar, tags=extra))
    items = '<Item name="DESCRIPTION" sample="1">nir</Item><Item name="STATISTICS_MEAN"/>'
    place = {34735: (1, 1, 0, 1, 1025, 0, 1, 2), 34737: "WGS 84|", 42112: items, 42113: "-1"}
    models = {33550: (2.0, 3.0, 0.0), 33922: (1.0,) * 6}, {34264: (1.0,) * 16, 50844: (2.0,) * 92}
    for model in models:
        tags = TiffImagePlugin.ImageFileDirectory_v2()
        tags.update(place | model)
        yield from saved("TIFF", "", {"tiffinfo": tags})


def formats():
    yield from tiffs()
    small = np.asarray(picture("RGB"))[:3, :4]
    palette = np.arange(384).astype(np.uint8).reshape(128, 3)
    frames = [makers.gif_frame(small[..., 0], (i, 1), i, 7, i == 2, palette) for i in (1, 2, 3)]
    yield makers.gif(9, 9, palette, *frames)
    yield from saved("GIF", "P")
    tags = {"exif": exif(), "icc_profile": WIDE.icc(), "xmp": xmp()}
    yield from saved("WEBP", "RGB RGBA", {"lossless": True}, tags)
    yield from animated("WEBP")
    yield from saved("BMP", "1 P RGB RGBA")
    yield makers.bmp(6, -3, 16, small, 3, 124, (0xF800, 0x7E0, 0x1F), icc=WIDE.icc())
    yield makers.bmp(4, 3, 24, small, header=12)
    for bits, method in (8, 1), (4, 2):
        runs = b"\2\1\0\0\0\2\1\1\0\3\1\2\3\0\0\1"
        yield makers.bmp(4, 3, bits, runs, method, palette=palette[:4])
    yield from saved("PPM", "1 L I RGB")
    yield from [b"P1\n# c\n2 1 0 1", b"P2 2 1 1000\n7 999\n", b"P3 1 1 7 1 2 3\nP3 1 1 7 4 5 6"]
    yield b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 9\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2"
    yield from [b"Pf\n1 2\n-1.0\n" + bytes(8), b"PF\n1 1\n2\n" + bytes(12)]
    bands = np.tile(small, 2).astype(">i4")
    arrays = small, np.asfortranarray(small.astype(">u2")), small[..., 0].astype("<f4")
    for array in *arrays, bands, np.asfortranarray(bands), small.astype(np.uint64):
        file = io.BytesIO()
        np.save(file, array)
        yield file.getvalue()
    for extension, dtype in (".jp2", "u2"), (".ras", "u1"), (".hdr", "f4"):
        yield cv2.imencode(extension, np.zeros((32, 32, 3), dtype))[1].tobytes()
    yield from real("other/*")


def heif():
    """The coded images, of 64x64, are only their headers."""
    box, size = heifs.box, heifs.ispe(64, 64)
    sps = bytes.fromhex("42010103700000030090000003000003001ea020810596ea4929ae6e04040c08")
    hvcc = box("hvcC", bytes(22), b"\1\x21\0\1", struct.pack(">H", len(sps)), sps)
    units = bytes.fromhex("12000a0918157ffd82021a0d0832ff0b1180000050dd2b5d")
    av1 = {"type": "av01", "data": units, "properties": [box("av1C", b"\x81\0\x0c\0"), size]}
    hevc = {"type": "hvc1", "data": b"\0\0\0\1\x28", "properties": [hvcc, size]}
    clap = box("clap", struct.pack(">8i", 5, 1, 7, 1, -3, 1, 5, 2))
    turns = [clap, box("irot", b"\1"), box("imir", b"\1")]
    colours = box("colr", b"nclx\0\x09\0\x10\0\x09\x80"), box("colr", b"prof", GREY.icc())
    alpha = heifs.full_box("auxC", b"urn:mpeg:hevc:2015:auxid:1\0")
    blocks = [
        {"type": "Exif", "data": bytes(4) + exif(), "cdsc": [1]},
        {"type": "mime", "mime": b"application/rdf+xml\0", "data": xmp(), "cdsc": [1]},
    ]
    for tile in av1, hevc:
        yield heifs.heif(tile, tile | {"auxl": [1], "properties": [*tile["properties"], alpha]})
        yield heifs.heif(heifs.grid_item(1, 2, 99, 60, [2, 2], *colours), tile, *blocks)
        yield heifs.heif({"type": "iden", "dimg": [2], "properties": turns}, tile) + box("moov")
    yield from real("heif/*")


def streams():
    for shape in "2x1:bgr", "1x3:gray:16", "1x1:rgba:32":
        yield f"{shape}\n".encode() + bytes(48)
    binary = b"P6 1 1 255\nabc", b"P5 1 2 999\n\1\2\3\4", b"P4 9 1\nab", b"Pf 1 1 -1\nabcd"
    text = b"P1 2 1 01\n", b"P2\n# c\n1 1 7 3\n", b"P3 1 1 7 1 2 3\n"
    pam = b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\nabcd"
    for frame in *binary, *text, pam:
        yield frame * 2 + binary[0]


def main():
    target, directory = sys.argv[1:]
    for number, seed in enumerate(globals()[target]()):
        Path(directory, str(number)).write_bytes(seed)


if __name__ == "__main__":
    main()
