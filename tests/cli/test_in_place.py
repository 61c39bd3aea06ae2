"""An output that replaces its input keeps all that it was not asked to change, or is refused."""

import io
import json
import os
import struct

import heifs
import makers
import numpy as np
import pytest
from PIL import Image, JpegImagePlugin
from pngs import chunk, iccp, png
from profiles import P3
from support import noise
from tags import GPS, PHOTO, exif_block, iptc, jpeg, packet, segment, tags_of

MARK = b"only in the original"


def pillow(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def array(samples):
    np.save(file := io.BytesIO(), samples)
    return file.getvalue()


def tiff(samples, photometric, **options):
    return makers.tiff(makers.tiff_page(samples, photometric, **options))


def riff(file, kind, data):
    body = file[8:] + kind + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


def originals(rng):
    """By name: a file, and None if it can be replaced, or else a word of the refusal."""
    height, width = rng.integers(9, 40, 2)
    rgba = noise(rng, (height, width, 4))
    rgb, grey = rgba[..., :3].copy(), rgba[..., 0].copy()
    picture, deep = Image.fromarray(rgb), noise(rng, (height, width, 1), np.uint16)
    frames = {"save_all": True, "append_images": [picture.rotate(180)]}
    exif = exif_block({0x13B: "Ann", GPS: {1: "N"}, PHOTO: {0xA431: MARK.decode()}})
    noted = exif_block({PHOTO: {0x927C: MARK}})
    xmp = packet(f' own:Note="{MARK.decode()}">', own="urn:example:own")
    depth = packet(' d:Data="AAAA">', d="http://ns.google.com/photos/1.0/depthmap/")
    webp = pillow(picture, "WEBP", lossless=True, exif=exif)
    ppm = pillow(picture, "PPM")
    return {
        "plain.jpg": (jpeg(rgb), None),
        "tagged.jpg": (jpeg(rgb, exif, xmp, iptc((90, MARK), (116, b"Ann"))), None),
        "noted.jpg": (jpeg(rgb, noted), None),
        "segments.jpg": (jpeg(rgb, extra=segment(0xFE, MARK) + segment(0xE7, MARK)), None),
        "padded.jpg": (jpeg(rgb) + bytes(100), None),
        "video.jpg": (jpeg(rgb) + b"\0\0\0\x18ftypmp42" + MARK, "video"),
        "stereo.jpg": (jpeg(rgb) + jpeg(grey), "appended image"),
        "thermal.jpg": (jpeg(rgb, extra=segment(0xE3, jpeg(grey))), "APP3"),
        "late.jpg": (jpeg(rgb)[:-2] + segment(0xFE, MARK) + b"\xff\xd9", "0xFE"),
        "twice.jpg": (jpeg(rgb, exif, extra=segment(0xE1, b"Exif\0\0" + noted)), "second EXIF"),
        "depth.jpg": (jpeg(rgb, xmp=depth), "picture inside"),
        "cmyk.jpg": (pillow(picture.convert("CMYK"), "JPEG"), "CMYK"),
        "misnamed.jpg": (png(rgba), "alpha and pixels without loss"),
        "tagged.png": (png(rgba, iccp(P3.icc()) + chunk(b"eXIf", exif)), None),
        "text.png": (png(deep, chunk(b"tEXt", b"Any\0" + MARK), chunk(b"prVt", MARK)), None),
        "background.png": (png(rgb, chunk(b"bKGD", bytes(6)) + chunk(b"sBIT", b"\x08" * 3)), None),
        "bound.png": (png(rgb, chunk(b"prVT", MARK)), "prVT"),
        "trailer.png": (png(rgb) + MARK, "appended data"),
        "animated.png": (pillow(picture, "PNG", **frames), None),
        "palette.png": (pillow(picture.quantize(9), "PNG"), "palette"),
        "bilevel.png": (pillow(picture.convert("1"), "PNG"), "1-bit"),
        "tagged.tif": (pillow(picture, "TIFF", tiffinfo={315: MARK.decode(), 700: xmp}), None),
        "signed.tif": (tiff(deep.view(np.int16), 1), None),
        "pages.tif": (pillow(picture, "TIFF", **frames), None),
        "stack.tif": (pillow(picture, "TIFF", description="ImageJ=1\nimages=3"), "stack"),
        "private.tif": (tiff(rgb, 2, tags={65000: [7]}), "tag 65000"),
        "first.tif": (tiff(rgb, 2, tags={297: [0, 1]}), None),
        "excerpt.tif": (tiff(rgb, 2, tags={297: [6, 12]}), "page numbers"),
        "bands.tif": (tiff(rgba, 2, tags={makers.EXTRA_SAMPLES: [0]}), None),
        "doubles.tif": (tiff(deep / 65535, 1), "float64"),
        "twelve.tif": (tiff(deep >> 4, 1, bits=12), "12-bit"),
        "cmyk.tif": (pillow(picture.convert("CMYK"), "TIFF"), "CMYK"),
        "trailer.tif": (tiff(rgb, 2) + MARK, "appended data"),
        "tagged.webp": (webp, None),
        "private.webp": (riff(webp, b"ABCD", MARK), "ABCD"),
        "animated.webp": (pillow(picture, "WEBP", **frames), None),
        "plain.bmp": (pillow(picture, "BMP", dpi=(300, 300)), None),
        "grey.bmp": (pillow(Image.fromarray(grey), "BMP"), None),
        "alpha.bmp": (makers.bmp(width, height, 32, list(rgba)), "alpha"),
        "plain.ppm": (ppm, None),
        "comment.ppm": (ppm.replace(b"\n", b"\n# " + MARK + b"\n", 1), "comment"),
        "frames.ppm": (ppm * 2, "2 frames"),
        "maxval.pgm": (b"P5 2 1 15\n\1\2", "maxval of 15"),
        "plain.pbm": (pillow(picture.convert("1"), "PPM"), None),
        "plain.npy": (array(deep), None),
        "two.npy": (array(rgb) + array(grey), "appended data"),
        "doubles.npy": (array(grey / 255), "float64"),
        "bool.npy": (array(grey > 99), "bool"),
    }


def describe(gf, names):
    lines = gf.ok("info", "--json", *names).splitlines()
    return [
        {k: v for k, v in json.loads(line).items() if k not in ("width", "height")}
        for line in lines
    ]


def test_every_kind_of_content_is_kept_or_the_file_is_left_alone(gf, rng):
    files = originals(rng)
    for name, (file, _) in files.items():
        (gf.dir / name).write_bytes(file)
    kept = [name for name, (_, refusal) in files.items() if not refusal]
    paths = [gf.dir / name for name in kept if not name.endswith("npy")]
    described, tagged = describe(gf, kept), tags_of(*paths)
    for name, (file, refusal) in files.items():
        chain = rng.choice(["invert", "box | invert", "median | flip --axis vertical"])
        if refusal:
            message = gf.fails("run", chain, name, name)
            assert refusal in message and name in message and "--allow-loss" in message
            assert (gf.dir / name).read_bytes() == file
            assert gf.run("run", chain, name, name, "--allow-loss").returncode == 0
        else:
            gf.ok("run", chain, name, name)
            assert (gf.dir / name).read_bytes().count(MARK) == file.count(MARK), name
        assert (gf.dir / name).read_bytes() != file
    assert describe(gf, kept) == described
    layout = (
        "File:",
        "IFD0:Strip",
        "IFD0:Rows",
        "IFD0:Compression",
        "IFD0:PageNumber",
        "IFD1:Strip",
        "IFD1:Compression",
        "PNG:Signific",
        "PNG:ProfileName",
    )
    for before, after in zip(tagged, tags_of(*paths), strict=True):
        wanted = {key: value for key, value in before.items() if not key.startswith(layout)}
        assert {key: after.get(key) for key in wanted} == wanted


def test_a_batch_and_its_dry_run_refuse_the_same_files(gf, rng):
    files = originals(rng)
    for name, (file, _) in files.items():
        (gf.dir / name).write_bytes(file)
    refused = {f"./{name}" for name, (_, refusal) in files.items() if refusal}
    for options in [["--dry-run"], []]:
        done = gf.run("batch", "invert", ".", ".", "--in-place", "--json", *options)
        results = [json.loads(line) for line in done.stdout.splitlines()]
        assert done.returncode == 2
        assert {r["input"] for r in results if "--allow-loss" in (r["error"] or "")} == refused
        changed = {
            name for name, (file, _) in files.items() if (gf.dir / name).read_bytes() != file
        }
        assert len(changed) == (0 if options else len(files) - len(refused))


@pytest.mark.parametrize(
    "chain", ["convert", "thumbnail --size 99", "rotate --angle 180 | rotate --angle 180"]
)
def test_a_chain_that_changes_nothing_writes_nothing(gf, rng, chain):
    files = {name: file for name, (file, _) in originals(rng).items() if name != "misnamed.jpg"}
    files["turned.jpg"] = jpeg(noise(rng, (9, 20, 3)), exif_block({274: 6}), quality=98)
    for name, file in files.items():
        (gf.dir / name).write_bytes(file)
        os.utime(gf.dir / name, (1, 1))
    assert gf.run("batch", chain, ".", ".", "--in-place").returncode == 0
    gf.ok("run", chain, "turned.jpg", "turned.jpg", "--compression=9")
    for name, file in files.items():
        assert ((gf.dir / name).read_bytes(), (gf.dir / name).stat().st_mtime) == (file, 1), name


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("cmyk.jpg", ["convert", "--srgb"]),
        ("cmyk.tif", ["gray"]),
        ("palette.png", ["convert", "--layout=rgb"]),
        ("bilevel.png", ["convert", "--depth=8"]),
        ("doubles.tif", ["convert", "--depth=32"]),
        ("alpha.bmp", ["convert", "--layout=rgb"]),
        ("bound.png", ["convert", "--strip"]),
        ("private.tif", ["convert", "--keep=safe"]),
    ],
)
def test_what_is_asked_for_is_no_loss(gf, rng, name, command):
    (gf.dir / name).write_bytes(file := originals(rng)[name][0])
    gf.ok(*command, name, name)
    assert (gf.dir / name).read_bytes() != file
    gf.ok("invert", name, name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pages.tif", ["--frame=1"]),
        ("bands.tif", ["--channels=3"]),
        ("palette.png", ["--indices"]),
        ("video.jpg", ["--strip"]),
        ("tagged.png", ["--format=bmp"]),
    ],
)
def test_picking_a_part_does_not_give_up_the_rest(gf, rng, name, options):
    (gf.dir / name).write_bytes(originals(rng)[name][0])
    assert "--allow-loss" in gf.fails("convert", name, name, *options)


def test_an_input_is_known_by_any_name(gf, rng):
    (gf.dir / "a.tif").write_bytes(originals(rng)["pages.tif"][0])
    (gf.dir / "link.tif").symlink_to("a.tif")
    gf.ok("convert", "a.tif", "one.png", "--frame=0")
    assert "2 frames" in gf.fails("invert", "link.tif", "./a.tif", "--frame=0")
    assert b"2 frames, which" in gf.run("mix", "one.png", "a.tif", "a.tif").stderr
    with open(gf.dir / "a.tif", "rb") as file:
        assert "2 frames" in gf.fails("invert", "-", "a.tif", "--frame=0", stdin=file)


@pytest.mark.parametrize("sampling", ["1x1", "2x1", "2x2", "1x2", "4x1", "2x2,2x1,1x1"])
def test_a_jpeg_keeps_its_tables_and_sampling(gf, rng, cjpeg, sampling):
    smooth = np.asarray(Image.fromarray(noise(rng, (8, 8, 3))).resize((700, 400), Image.BICUBIC))
    for quality in ["97,60", "4"]:
        (gf.dir / "a.jpg").write_bytes(
            file := cjpeg(smooth, "-sample", sampling, "-quality", quality)
        )
        gf.ok("invert", "a.jpg", "a.jpg")
        before, after = Image.open(io.BytesIO(file)), Image.open(gf.dir / "a.jpg")
        assert (after.quantization, after.layer) == (before.quantization, before.layer)
        inverted = cjpeg(255 - np.asarray(before), "-sample", sampling, "-quality", quality)
        assert after.tobytes() == Image.open(io.BytesIO(inverted)).tobytes()


def test_options_outrank_a_jpegs_own_coding(gf, rng):
    (gf.dir / "a.jpg").write_bytes(jpeg(noise(rng, (20, 20, 3)), quality=98, subsampling=0))
    gf.ok("convert", "a.jpg", "a.jpg", "--quality=50")
    result = Image.open(gf.dir / "a.jpg")
    assert (result.quantization[0][0], JpegImagePlugin.get_sampling(result)) == (16, 0)
    gf.ok("convert", "a.jpg", "a.jpg", "--subsampling=4:2:0")
    result = Image.open(gf.dir / "a.jpg")
    assert (result.quantization[0][0], JpegImagePlugin.get_sampling(result)) == (16, 2)


@pytest.mark.parametrize("option", ["--strip", "--keep=safe"])
def test_removing_metadata_does_not_recompress(gf, rng, option):
    file = jpeg(noise(rng, (20, 20, 3)), exif_block({GPS: {18: MARK.decode()}}), progressive=True)
    (gf.dir / "a.jpg").write_bytes(file)
    gf.ok("convert", "a.jpg", "a.jpg", option)
    result = (gf.dir / "a.jpg").read_bytes()
    assert MARK not in result and result.endswith(file[file.index(b"\xff\xdb") :])


@pytest.mark.parametrize("format", ["jp2", "hdr", "ras", "exr"])
def test_the_modules_formats(gf, rng, opencv, format):
    name = f"a.{format}"
    gf.ok("convert", gf.save("in.npy", noise(rng, (40, 41, 3))), name)
    gf.ok("flip", "--axis=vertical", name, name)
    with open(gf.dir / name, "ab") as file:
        file.write(MARK)
    assert "appended data" in gf.fails("invert", name, name)


def test_a_palette_of_16_bit_colours_is_not_cut_to_8(gf, rng):
    colours = rng.integers(256, 65536, 768).tolist()
    (gf.dir / "a.tif").write_bytes(tiff(noise(rng, (6, 6, 1)), 3, tags={320: colours}))
    assert "16-bit colours" in gf.fails("flip", "--axis=vertical", "a.tif", "a.tif")


@pytest.mark.parametrize("option", ["--strip", "--keep=safe"])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("format", ["webp", pytest.param("avif", marks=heifs.needs_libheif)])
def test_removing_metadata_keeps_lossy_pixels(gf, rng, format, channels, option):
    image, exif = noise(rng, (21, 30, channels)), exif_block({GPS: {18: MARK.decode()}})
    path = gf.dir / f"a.{format}"
    if format == "webp":
        Image.fromarray(image).save(path, exif=exif, quality=60)
    else:
        (gf.dir / "exif").write_bytes(exif)
        heifs.avifenc(gf, image, "--exif", "exif", "-y", 420, "-r", "limited", name=path.name)
    before = path.read_bytes()
    gf.ok("convert", path, path, option)
    assert MARK in before and MARK not in path.read_bytes()
    np.testing.assert_array_equal(gf.decode(path.read_bytes()), gf.decode(before))


def test_an_animation_is_not_compressed_again_for_its_metadata(gf, rng):
    first, second = (Image.fromarray(noise(rng, (8, 8, 3))) for _ in range(2))
    exif = exif_block({GPS: {18: MARK.decode()}})
    first.save(gf.dir / "a.webp", save_all=True, append_images=[second], exif=exif)
    assert "compressed again" in gf.fails("convert", "a.webp", "a.webp", "--strip")
    gf.ok("convert", "a.webp", "a.webp", "--strip", "--allow-loss")
    assert MARK not in (gf.dir / "a.webp").read_bytes()
