"""Reading HEIC and AVIF, against libavif and libheif's own programs."""

import json
import struct

import numpy as np
import pytest
from batches import batch
from heifs import (
    avifdec,
    avifenc,
    box,
    coded_item,
    full_box,
    grid_item,
    heif,
    heif_enc,
    ispe,
    needs_libheif,
    smooth,
    tool,
)
from PIL import Image
from profiles import P3, SRGB
from support import noise
from tags import GPS, exif_block, packet, tags_of

pytestmark = needs_libheif


def read(gf, name, *options):
    gf.ok("convert", name, "out.npy", *options)
    return gf.load("out.npy")


def distance(a, b):
    assert (a.shape, a.dtype) == (b.shape, b.dtype)
    return np.abs(a.astype(int) - b).max() / np.iinfo(a.dtype).max * 255


def lossless_item(gf, image):
    return coded_item((gf.dir / avifenc(gf, image, "--lossless")).read_bytes())


@pytest.mark.parametrize(
    "options",
    [
        "-y 420",
        "-y 422 -d 10 --cicp 1/13/1",
        "-y 444 -d 12 --cicp 1/13/9",
        "-y 420 -d 10 -r limited",
        "-y 444 -r limited --cicp 1/13/0",
        "-y 400 -d 10",
        "-y 444 --premultiply",
    ],
)
@pytest.mark.parametrize("channels", [3, 4])
def test_avif_is_read_as_libavif_reads_it(gf, options, channels):
    image = smooth(37, 51, channels)
    image[..., 3:] |= 128
    name = avifenc(gf, image, *options.split())
    ours, theirs = np.atleast_3d(read(gf, name)), np.atleast_3d(avifdec(gf, name)[0])
    if ours.shape[2] < theirs.shape[2]:
        assert "400" in options
        theirs = theirs[..., 2:]
    assert distance(ours, theirs) <= 3


def test_a_narrow_range_of_grey_is_stretched(gf):
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert (
        distance(
            read(gf, avifenc(gf, grey, "-y", 400, "-r", "limited", "--min", 0, "--max", 0)), grey
        )
        <= 1
    )


@pytest.mark.parametrize(("channels", "dtype"), [(1, "u1"), (3, "u1"), (4, "u1"), (3, "u2")])
def test_heic_is_read_as_it_was_encoded(gf, channels, dtype):
    image = smooth(67, 75, channels, dtype)
    ours = np.atleast_3d(read(gf, heif_enc(gf, image, "-q", 95)))
    assert distance(ours, image) <= 12


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirror", [None, 0, 1])
def test_crop_turn_and_mirror_apply_once_to_colour_and_alpha(gf, rng, turns, mirror):
    image = noise(rng, (12, 20, 4))
    (gf.dir / "exif").write_bytes(exif_block({274: 6, 0x10F: "Maker"}))
    options = ["--lossless", "--exif", "exif", "--crop", "2,4,10,6", "--irot", turns]
    name = avifenc(gf, image, *options, *([] if mirror is None else ["--imir", mirror]))
    expected = np.rot90(image[4:10, 2:12], turns)
    expected = expected if mirror is None else np.flip(expected, mirror)
    gf.ok("convert", name, "out.png")
    gf.ok("convert", name, "raw.png", "--no-orient")
    for output in "out.png", "raw.png":
        np.testing.assert_array_equal(read(gf, output), expected)
    assert Image.open(gf.dir / "out.png").getexif()[274] == 1


@pytest.mark.parametrize("threads", [1, 5])
def test_a_grid_with_alpha(gf, rng, threads):
    image = noise(rng, (192, 128, 4))
    name = avifenc(gf, image, "--lossless", "--grid", "2x3")
    np.testing.assert_array_equal(read(gf, name, "--threads", threads), image)
    gf.ok("crop", "--area=9x70+60+100", name, "part.npy", "--threads", threads)
    np.testing.assert_array_equal(gf.load("part.npy"), image[100:170, 60:69])


def test_a_derived_image_crops_a_turned_grid_that_overhangs(gf, rng):
    tiles = noise(rng, (4, 8, 8, 3))
    clap = box("clap", struct.pack(">8i", 5, 1, 7, 1, -3, 1, 5, 2))
    file = heif(
        {"type": "iden", "dimg": [2], "properties": [box("imir", b"\1"), clap]},
        grid_item(2, 2, 14, 13, [3, 4, 5, 6], box("irot", b"\3")),
        *(lossless_item(gf, tile) for tile in tiles),
    )
    whole = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])[:13, :14]
    np.testing.assert_array_equal(gf.decode(file), np.rot90(whole, 3)[:, ::-1][6:13, 1:6])


def test_an_hevc_grid_is_what_libheif_makes_of_it(gf):
    tiles = [heif_enc(gf, smooth(64, 64) // n, name=f"{n}.heic") for n in (1, 2)]
    items = [coded_item((gf.dir / name).read_bytes()) | {"hidden": 1} for name in tiles]
    file = heif(grid_item(2, 2, 100, 70, [2, 3, 3, 2]), *items, brand=b"heic")
    (gf.dir / "grid.heic").write_bytes(file)
    tool(gf, "heif-convert", "grid.heic", "theirs.png")
    assert distance(read(gf, "grid.heic"), read(gf, "theirs.png")) <= 1


def test_a_phone_s_photograph(gf, corpus):
    source = corpus / "heif/iphone-grid-p3.heic"
    gf.ok("thumbnail", "--size=300", source, "small.jpg")
    small = Image.open(gf.dir / "small.jpg")
    assert small.size == (225, 300) and small.info["icc_profile"] in source.read_bytes()
    assert not [tag for tag in tags_of(gf.dir / "small.jpg")[0] if tag[:4] in ("GPS:", "Appl")]


def test_several_images_are_frames(gf, rng):
    images = noise(rng, (3, 8, 9, 3))
    first, second, thumbnail = (lossless_item(gf, image) for image in images)
    file = heif(first, thumbnail | {"thmb": [1]}, second)
    np.testing.assert_array_equal(gf.decode(file, "--frame=1"), images[1])
    gf.ok("convert", "in.image", "{frame}.npy")
    np.testing.assert_array_equal([gf.load("0.npy"), gf.load("1.npy")], images[:2])
    assert "the file has 2" in gf.refuses(file, "--frame=2")


def test_a_sequence_is_not_taken_for_a_still(gf):
    avifenc(gf, smooth(16, 16), "source.png", "source.png")
    assert b"first of 3 frames" in gf.run("convert", "in.avif", "out.jpg").stderr
    assert "sequence" in gf.fails("convert", "in.avif", "out.jpg", "--frame=1")
    before = (gf.dir / "in.avif").read_bytes()
    gf.fails("invert", "in.avif", "in.avif")
    assert (gf.dir / "in.avif").read_bytes() == before


def test_colour_spaces(gf):
    colour = np.full((8, 8, 3), (200, 60, 50), np.uint8)
    (gf.dir / "p3.icc").write_bytes(P3.icc())
    in_srgb = P3.convert(colour / 255, SRGB) * 255
    for options in ["--cicp", "12/13/0"], ["--cicp", "9/13/0", "--icc", "p3.icc"]:
        name = avifenc(gf, colour, "--lossless", *options)
        assert np.abs(read(gf, name, "--srgb") - in_srgb).max() < 1.5
        gf.ok("convert", name, "out.tif")
        assert np.abs(read(gf, "out.tif", "--srgb") - in_srgb).max() < 1.5
    for codes in "1/13/0", "2/2/0", "1/1/0":
        name = avifenc(gf, colour, "--lossless", "--cicp", codes)
        np.testing.assert_array_equal(read(gf, name, "--srgb"), colour)


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75)])
def test_hdr_is_tone_mapped_only_where_it_cannot_be_said(gf, transfer, white):
    image = np.full((8, 8, 3), round(white * 65535), np.uint16)
    name = avifenc(gf, image, "-d", 10, "--cicp", f"9/{transfer}/9")
    for output in "out.jpg", "out.png", "out.avif":
        gf.ok("convert", name, output)
    assert 240 <= np.asarray(Image.open(gf.dir / "out.jpg")).min() <= 246
    assert b"cICP" + bytes([9, transfer, 0, 1]) in (gf.dir / "out.png").read_bytes()
    pixels, said = avifdec(gf, "out.avif")
    assert f"Primaries: 9 * Transfer Char. : {transfer}" in said and "ICC Profile : Absent" in said
    assert distance(pixels, image) < 1


def test_metadata_keeps_to_the_rules_of_privacy(gf):
    (gf.dir / "exif").write_bytes(exif_block({0x13B: "Ann", GPS: {18: "SECRET"}}))
    (gf.dir / "xmp").write_bytes(packet(' exif:GPSLatitude="SECRET" xmp:Rating="4">'))
    name = avifenc(gf, smooth(8, 8), "--exif", "exif", "--xmp", "xmp")
    for output in "out.jpg", "out.avif":
        for keep, secrets in ("safe", 0), ("all", 2):
            gf.ok("invert", name, output, "--keep", keep)
            assert (gf.dir / output).read_bytes().count(b"SECRET") == secrets
    for tags in tags_of(gf.dir / "out.jpg", gf.dir / "out.avif"):
        assert (tags["IFD0:Artist"], tags["XMP-xmp:Rating"]) == ("Ann", 4)


def auxiliary(kind):
    return lambda i: i | {"auxl": [1], "properties": [*i["properties"], full_box("auxC", kind)]}


@pytest.mark.parametrize(
    ("extra", "trailer", "named"),
    [
        (auxiliary(b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth\0"), b"", "a depth map"),
        (auxiliary(b"urn:com:apple:photo:2020:aux:hdrgainmap\0"), b"", "an HDR gain map"),
        (lambda item: item | {"hidden": 1}, b"", "a hidden image"),
        (lambda _: {"type": "uri ", "data": b"style", "cdsc": [1]}, b"", "type 'uri '"),
        (lambda item: item | {"thmb": [1]}, box("mpvd", box("ftyp", b"mp42")), "appended video"),
    ],
)
def test_what_would_be_lost_guards_the_file(gf, rng, extra, trailer, named):
    item = lossless_item(gf, noise(rng, (8, 8, 3)))
    (gf.dir / "a.avif").write_bytes(file := heif(item, extra(item)) + trailer)
    assert named in gf.ok("info", "a.avif").decode()
    assert named in gf.fails("invert", "a.avif", "a.avif")
    assert (gf.dir / "a.avif").read_bytes() == file
    gf.ok("invert", "a.avif", "a.avif", "--allow-loss")


def test_a_batch_writes_jpeg_for_heic(gf):
    (gf.dir / "src").mkdir()
    heif_enc(gf, smooth(64, 64), name="src/a.HEIC")
    avifenc(gf, smooth(8, 8), name="src/b.avif")
    assert batch(gf) == {"done": {"a.HEIC", "b.avif"}}
    for name, kind in ("a.jpg", "jpeg"), ("b.avif", "avif"):
        assert json.loads(gf.ok("info", f"dst/{name}", "--json"))["format"] == kind
    assert "HEIC files cannot be written" in gf.fails("invert", "src/a.HEIC", "src/a.HEIC")


def test_a_missing_codec_is_named_by_its_package(gf):
    lacking = "int heif_have_decoder_for_format(int format) { return 0; }"
    lacking += "int heif_context_get_encoder_descriptors(void) { return 0; }"
    (gf.dir / "lacking.c").write_text(lacking)
    tool(gf, "cc", "-shared", "-fPIC", "-o", "lacking.so", "lacking.c")
    env = {"LD_PRELOAD": str(gf.dir / "lacking.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    for source, output, plugin in [
        (heif_enc(gf, smooth(64, 64)), "out.png", "libde265"),
        (avifenc(gf, smooth(8, 8)), "out.png", "dav1d"),
        ("source.png", "out.avif", "aomenc"),
    ]:
        assert f"libheif-plugin-{plugin}" in gf.fails("convert", source, output, env=env)


def test_a_file_that_is_cut_off_anywhere(gf):
    for name in avifenc(gf, smooth(64, 128, 4), "--grid", "2x1"), heif_enc(gf, smooth(64, 64)):
        file = (gf.dir / name).read_bytes()
        for size in [*range(16, len(file), len(file) // 12), len(file) - 1]:
            assert "cut off" in gf.refuses(file[:size]), size
        assert gf.ok("convert", "-", "-", input=file + b"extra") == gf.ok("convert", name, "-")


def test_headers_that_lie(gf, rng):
    small, other = (lossless_item(gf, noise(rng, (8, side, 3))) for side in (8, 6))

    def claiming(*properties):
        return small | {"properties": [small["properties"][0], *properties]}

    nothing = box("clap", struct.pack(">8i", 4, 0, 4, 1, 0, 1, 0, 1))
    for items, cause in [
        ([claiming(ispe(30000, 30000))], "claims 30000x30000 pixels, and codes 8x8"),
        ([claiming(ispe(8, 8), nothing)], "leaves nothing"),
        ([claiming(ispe(8, 8), box("what"))], "property 'what'"),
        ([claiming(box("colr", b"nclx\0\1\0\x0d\0\x0e\x80"))], "matrix coefficients 14"),
        ([grid_item(1, 2, 60000, 60000, [2, 2]), small], "do not make up"),
        ([grid_item(1, 2, 16, 8, [2]), small], "tile 1 of its grid is missing"),
        ([grid_item(1, 2, 16, 8, [2, 3]), small, other], "tiles differ"),
        ([grid_item(1, 1, 8, 8, [1])], "type 'grid'"),
        ([{"type": "iden", "dimg": [1]}], "no source"),
        ([small | {"data": small["data"][:40]}], "do not decode"),
        ([small, auxiliary(b"urn:mpeg:hevc:2015:auxid:1\0")(other)], "alpha has another size"),
    ]:
        assert cause in gf.refuses(heif(*items))
    assert "--max-pixels" in gf.refuses(heif(small), "--max-pixels=63")
