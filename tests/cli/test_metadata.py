"""EXIF, XMP and resolution in PNG and JPEG, read back by Pillow and an XML parser."""

import hashlib
import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from pngs import chunk, chunks_of, iccp, png
from profiles import P3, press
from support import noise
from tags import EXTENSION, XMP_SEGMENT, jpeg, packet, properties

ORIENTATION, PHOTO, WIDTH, HEIGHT, SPACE, NOTE = 274, 34665, 40962, 40963, 40961, 37500
THUMBNAIL = b"\xff\xd8what was cropped away\xff\xd9"


def camera_exif(order, orientation=6, note=b"a maker's note"):
    """Three directories, then the note and the thumbnail."""

    def directory(entries, following=0):
        body = b"".join(
            struct.pack(order + ("HHIH2x" if kind == 3 else "HHII"), tag, kind, count, value)
            for tag, kind, count, value in entries
        )
        return struct.pack(order + "H", len(entries)) + body + struct.pack(order + "I", following)

    start = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8)
    first = directory([(ORIENTATION, 3, 1, orientation), (PHOTO, 4, 1, 38)], 92)
    sizes = [(SPACE, 3, 1, 65535), (WIDTH, 3, 1, 17), (HEIGHT, 4, 1, 10)]
    photo = directory([(NOTE, 7, len(note), 122), *sizes])
    second = directory([(513, 4, 1, 122 + len(note)), (514, 4, 1, len(THUMBNAIL))])
    return start + first + photo + second + note + THUMBNAIL


def itxt(xmp):
    return chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp)


def save(gf, name, image, exif=b"", xmp=b""):
    if name.endswith("png"):
        file = png(image, chunk(b"eXIf", exif) * bool(exif) + itxt(xmp) * bool(xmp))
    else:
        file = jpeg(image, exif, xmp)
    (gf.dir / name).write_bytes(file)
    return name


def payloads(image, signature):
    return [data[len(signature) :] for _, data in image.applist if data.startswith(signature)]


def xmp_of(image):
    return image.info.get("XML:com.adobe.xmp") or payloads(image, XMP_SEGMENT)[0]


@pytest.mark.parametrize("source", ["in.png", "in.jpg"])
@pytest.mark.parametrize(("output", "order"), [("out.png", "<"), ("out.jpg", ">")])
def test_tags_describe_the_result(gf, rng, source, output, order):
    xmp = packet(
        " tiff:Orientation = '6' exif:PixelXDimension=\"17\"><dc:title>Été &amp; co</dc:title>",
        "><exif:PixelYDimension>10</exif:PixelYDimension><xmp:Thumbnails>old</xmp:Thumbnails>",
    )
    save(gf, source, noise(rng, (10, 17, 3)), camera_exif(order), xmp)
    gf.ok("crop", "--area", "5x12+0+0", source, output, "--keep=all")
    result = Image.open(gf.dir / output)
    assert result.getexif()[ORIENTATION] == 1
    expected = {WIDTH: 5, HEIGHT: 12, SPACE: 65535, NOTE: b"a maker's note"}
    assert result.getexif().get_ifd(PHOTO) == expected
    assert b"cropped away" not in (gf.dir / output).read_bytes()
    assert properties(xmp_of(result)) == {
        "Orientation": "1",
        "PixelXDimension": "5",
        "PixelYDimension": "12",
        "title": "Été & co",
    }


@pytest.mark.parametrize("output", ["out.png", "out.jpg"])
def test_an_unturned_copy_keeps_every_byte(gf, rng, output):
    exif, xmp = camera_exif("<"), packet(' tiff:Orientation="6">')
    source = save(gf, "in.jpg", noise(rng, (10, 17, 3)), exif, xmp)
    gf.ok("convert", source, output, "--no-orient", "--keep=all")
    assert Image.open(gf.dir / output).size == (17, 10)
    assert exif in (gf.dir / output).read_bytes() and xmp in (gf.dir / output).read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_image_looks_the_same(gf, rng, orientation):
    save(gf, "in.png", noise(rng, (10, 17, 3)), camera_exif(">", orientation))
    upright = ImageOps.exif_transpose(Image.open(gf.dir / "in.png")).tobytes()
    for flags in [[], ["--no-orient"], ["--strip"]]:
        result = Image.open(io.BytesIO(gf.ok("convert", "in.png", "-", *flags)))
        assert ImageOps.exif_transpose(result).tobytes() == upright


def test_a_size_outgrows_its_short_tag(gf):
    save(gf, "in.png", np.zeros((10, 17), np.uint8), camera_exif(">", 1))
    gf.ok("resize", "--size", "70000x1", "--fit", "exact", "in.png", "out.png")
    assert Image.open(gf.dir / "out.png").getexif().get_ifd(PHOTO)[WIDTH] == 70000


def test_exif_says_srgb_after_a_conversion(gf, rng):
    before = iccp(P3.icc()) + chunk(b"eXIf", camera_exif("<"))
    file = gf.ok("convert", "-", "-", "--srgb", input=png(noise(rng, (4, 4, 3)), before))
    assert Image.open(io.BytesIO(file)).getexif().get_ifd(PHOTO)[SPACE] == 1


def test_strip_leaves_only_pixels(gf, rng):
    before = (
        iccp(P3.icc()) + chunk(b"gAMA", b"\0\0\xb1\x8f") + chunk(b"pHYs", b"\0\0\1\0" * 2 + b"\1")
    )
    file = png(noise(rng, (4, 4, 3)), before + chunk(b"eXIf", camera_exif("<")) + itxt(packet()))
    kinds = {kind for kind, _ in chunks_of(gf.ok("convert", "-", "-", "--strip", input=file))}
    assert kinds == {b"IHDR", b"IDAT", b"IEND"}
    jpeg = gf.ok("convert", "-", "-", "--strip", "--format", "jpg", input=file)
    assert Image.open(io.BytesIO(jpeg)).applist == [("APP0", b"JFIF\0\1\1\0\0\1\0\1\0\0")]


def hexadecimal(name, block):
    text = f"\n{name}\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
    return chunk(b"zTXt", b"Raw profile type " + name.encode() + b"\0\0" + zlib.compress(text))


@pytest.mark.parametrize("pieces", [1 << 30, 100, 7])
@pytest.mark.parametrize("style", ["standard", "hexadecimal"])
def test_png_metadata_may_follow_the_pixels(gf, rng, pieces, style):
    exif, xmp = camera_exif("<"), packet("><dc:title>Late</dc:title>")
    deflated = chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(xmp))
    after = chunk(b"eXIf", exif) + deflated
    if style == "hexadecimal":
        after = hexadecimal("exif", b"Exif\0\0" + exif) + hexadecimal("xmp", xmp)
    file = png(noise(rng, (150, 200, 3)), after=after, pieces=pieces)
    (gf.dir / "in.png").write_bytes(file)
    result = gf.ok("convert", "in.png", "-", "--keep=all")
    assert result == gf.ok("convert", "-", "-", "--keep=all", input=file)
    assert Image.open(io.BytesIO(result)).size == (150, 200)
    assert xmp in result and b"a maker's note" in result


def test_large_blocks_go_through_jpeg(gf, rng):
    exif, history = camera_exif("<", 1, rng.bytes(150_000)), rng.bytes(70_000).hex()
    xmp = packet("><dc:title>First</dc:title>", f"><xmp:History>{history}</xmp:History>")
    save(gf, "in.png", noise(rng, (10, 17, 3)), exif, xmp)
    gf.ok("convert", "in.png", "between.jpg", "--keep=all")

    between = Image.open(gf.dir / "between.jpg")
    assert b"".join(payloads(between, b"Exif\0\0")) == exif
    extension = b"".join(part[40:] for part in payloads(between, EXTENSION))
    digest = hashlib.md5(extension).hexdigest().upper()
    assert properties(xmp_of(between)) == {"title": "First", "about": "", "HasExtendedXMP": digest}
    assert properties(extension) == {"History": history}

    back = gf.ok("convert", "between.jpg", "-", "--keep=all")
    assert exif in back
    found = properties(xmp_of(Image.open(io.BytesIO(back))))
    assert found == {"title": "First", "about": "", "History": history}


@pytest.mark.parametrize("source", ["in.png", "in.jpg"])
@pytest.mark.parametrize("output", ["out.png", "out.jpg"])
def test_resolution_is_carried_and_turns_with_the_image(gf, source, output):
    Image.new("L", (8, 8)).save(gf.dir / source, dpi=(300, 72))
    for chain, dpi in [("resize --size 50%", (300, 72)), ("rotate --angle 90", (72, 300))]:
        gf.ok("run", chain, source, output)
        assert Image.open(gf.dir / output).info["dpi"] == pytest.approx(dpi, abs=0.01)


def test_oblong_pixels_follow_a_stretch_and_square_ones_stay(gf):
    for dpi, size, after in [
        ((204, 98), "204x204", (204, 204)),
        ((204, 98), "102x49", (204, 98)),
        ((204, 98), "98x98", (98, 98)),
        ((72, 72), "204x204", (72, 72)),
    ]:
        Image.new("L", (204, 98)).save(gf.dir / "in.tif", dpi=dpi)
        gf.ok("resize", "--size", size, "--fit=exact", "in.tif", "out.tif")
        assert Image.open(gf.dir / "out.tif").info["dpi"] == pytest.approx(after)


def test_resolution_may_come_from_exif(gf):
    exif = Image.Exif()
    exif.update({282: 300.0, 283: 72.0, 296: 2})
    for name in ["in.png", "in.jpg"]:
        Image.new("RGB", (8, 8)).save(gf.dir / name, exif=exif)
        assert json.loads(gf.ok("info", "--json", name))["dpi"] == [300, 72]


def test_an_orientation_from_outside_exif_is_kept(gf):
    Image.new("RGB", (8, 4)).save(gf.dir / "in.tif", tiffinfo={ORIENTATION: 6})
    gf.ok("invert", "in.tif", "out.jpg", "--no-orient")
    result = Image.open(gf.dir / "out.jpg")
    assert (result.size, result.getexif()[ORIENTATION]) == ((8, 4), 6)


def test_damaged_metadata_does_not_stop_the_pixels(gf, rng):
    (gf.dir / "src").mkdir()
    blocks = [camera_exif("<", 1), packet(' tiff:Orientation="1"><xmp:Thumbnails/>')]
    for i in range(150):
        damaged = [
            np.frombuffer(block[: rng.integers(1, 400)], np.uint8).copy() for block in blocks
        ]
        for block in damaged:
            block[rng.integers(len(block), size=3)] = rng.choice([0, 8, 60, 62, 255], 3)
        save(gf, f"src/{i}.png", np.zeros((4, 4), np.uint8), *(b.tobytes() for b in damaged))
    gf.ok("batch", "invert", "src", "dst", "--format", "jpg")
    assert len(list((gf.dir / "dst").glob("*.jpg"))) == 150


def test_metadata_has_a_limit(gf):
    bomb = png(np.zeros((1, 1), np.uint8), iccp(bytes(65 << 20)))
    assert "limit of 64 MiB" in gf.fails("info", "-", input=bomb)


def test_info_reports_metadata(gf, rng):
    def info(name):
        fields = json.loads(gf.ok("info", "--json", name))
        return [fields.get(key) for key in ["profile", "cmyk", "exif", "xmp", "dpi", "frames"]]

    save(gf, "a.png", noise(rng, (4, 4)), xmp=packet())
    assert info("a.png") == [None, None, None, True, None, None]
    tags = {"exif": b"Exif\0\0" + camera_exif("<"), "icc_profile": press(), "dpi": (300, 150)}
    Image.new("CMYK", (8, 4)).save(gf.dir / "b.jpg", **tags)
    assert info("b.jpg") == ["Press", True, True, None, [150, 300], None]
    assert gf.ok("info", "b.jpg").decode() == (
        "b.jpg: jpeg 4x8 rgb 8-bit, orientation 6, from CMYK, profile 'Press', EXIF, 150x300 dpi\n"
    )


def test_info_shows_all_that_a_file_holds(gf, rng):
    picture = noise(rng, (8, 8, 3))
    Image.fromarray(picture).save(
        gf.dir / "a.mpo", save_all=True, append_images=[Image.new("L", (4, 4))]
    )
    (gf.dir / "b.png").write_bytes(png(picture[..., 0] >> 6, chunk(b"prVT", b"?"), bits=2))
    gf.save("c.npy", np.zeros((2, 2, 6), np.int16))
    a, b, c = map(json.loads, gf.ok("info", "--json", "a.mpo", "b.png", "c.npy").splitlines())
    assert a["appended_images"] == 1 and a["appended_bytes"] > 100
    assert b["other"] == ["2-bit samples", "a chunk of type prVT"]
    assert (c["sample_type"], c["bands"]) == ("int16", 6)
    assert gf.ok("info", "c.npy") == b"c.npy: npy 2x2 gray float, stored as int16, 6 bands\n"


def test_info_check_decodes_every_frame(gf, rng):
    pages = [Image.fromarray(noise(rng, (30, 30, 3))) for _ in range(2)]
    pages[0].save(gf.dir / "a.png", save_all=True, append_images=pages[1:])
    still, animation = png(noise(rng, (30, 30))), bytearray((gf.dir / "a.png").read_bytes())
    assert gf.ok("info", "--check", "a.png") == gf.ok("info", "a.png")
    gf.ok("info", "--check", "-", input=still)
    animation[-500] ^= 1
    (gf.dir / "a.png").write_bytes(animation)
    gf.ok("info", "a.png")
    assert "damaged" in gf.fails("info", "--check", "a.png")
    assert "cut off" in gf.fails("info", "--check", "-", input=still[:-99])
    assert [path.name for path in gf.dir.iterdir()] == ["a.png"]
