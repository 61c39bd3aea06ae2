"""What a new file carries of its input's metadata, by ExifTool and by a search of its bytes."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from pngs import chunk, iccp, png
from profiles import P3
from support import noise
from tags import (
    SPACES,
    XMP_SEGMENT,
    camera_file,
    exif_block,
    exiftool,
    jpeg,
    packet,
    properties,
    tags_of,
)

FORMATS = ["jpg", "png", "tif", "webp"]
GOOGLE = "http://ns.google.com/photos/1.0/"
CROP = ["crop", "--area=8x8+0+0"]


def by_name(tags):
    return {key.split(":")[1]: value for key, value in tags.items()}


@pytest.mark.parametrize("source", FORMATS)
def test_a_new_file_has_the_credits_and_nothing_private(gf, rng, source):
    gf.ok("convert", "-", f"in.{source}", "--keep=all", input=camera_file(rng))
    assert b"SECRET" in (gf.dir / f"in.{source}").read_bytes()
    outputs = [gf.dir / f"out.{format}" for format in FORMATS]
    for output in outputs:
        gf.ok(*CROP, f"in.{source}", output)
        file = output.read_bytes()
        for word in [b"SECRET", b"PREVIEW"]:
            assert word not in file and word.hex().encode() not in file.replace(b"\n", b"")
    for tags in map(by_name, tags_of(*outputs)):
        assert not [name for name in tags if name.startswith("GPS")]
        assert (tags["Make"], tags["Artist"], tags["Copyright"]) == ("Maker", "Ann", "(c) Ann")
        assert (tags["ISO"], tags["DateTimeOriginal"]) == (400, "2020:01:02 03:04:05")
        assert (tags["Title"], tags["Rating"], tags["Credit"]) == ("A <title>", 4, "Agency")
        assert tags.get("Keywords", tags.get("Subject")) == ["one", "two"]
        assert tags.get("CopyrightNotice", tags.get("Rights")) == "© Ann"
        assert tags.get("Caption-Abstract", tags.get("Description")) == "Cap"


def test_keep_all_carries_everything_but_stale_previews(gf, rng):
    file = camera_file(rng)
    cropped = gf.ok(*CROP, "-", "-", "--format=jpg", "--keep=all", input=file)
    assert cropped.count(b"SECRET") == file.count(b"SECRET") - 1  # an XML comment
    assert b"PREVIEW" not in cropped
    copied = gf.ok("convert", "-", "-", "--format=jpg", "--keep=all", input=file)
    assert copied.count(b"PREVIEW") == file.count(b"PREVIEW") == 3


def test_keep_profile_carries_only_the_colour_space(gf, rng):
    before = (
        iccp(P3.icc()) + chunk(b"tEXt", b"Author\0Ann") + chunk(b"pHYs", b"\0\0\1\0" * 2 + b"\1")
    )
    file = png(pixels := noise(rng, (4, 4, 3)), before + chunk(b"eXIf", exif_block({0x13B: "Ann"})))
    result = Image.open(io.BytesIO(gf.ok("convert", "-", "-", "--keep=profile", input=file)))
    assert result.tobytes() == pixels.tobytes() and result.info == {"icc_profile": P3.icc()}
    assert "contradict" in gf.fails("convert", "-", "-", "--keep=all", "--strip", input=file)


def test_png_text_is_selected_and_reaches_other_formats(gf, rng):
    texts = [b"Author\0Zo\xeb <z>", b"exif:GPSLatitude\0SECRET", b"parameters\0SECRET"]
    before = b"".join(chunk(b"tEXt", text) for text in texts) + chunk(b"prVt", b"SECRET")
    after = chunk(b"iTXt", "Copyright\0\0\0\0\0© 李 & co".encode())
    (gf.dir / "in.png").write_bytes(png(noise(rng, (8, 8, 3)), before, after))
    for format in FORMATS:
        gf.ok(*CROP, "in.png", f"out.{format}")
        assert b"SECRET" not in (gf.dir / f"out.{format}").read_bytes()
    for tags in map(by_name, tags_of(*(gf.dir / f"out.{format}" for format in FORMATS))):
        assert tags.get("Author", tags.get("Creator")) == "Zoë <z>"
        assert tags.get("Copyright", tags.get("Rights")) == "© 李 & co"
    assert gf.ok(*CROP, "in.png", "-", "--keep=all").count(b"SECRET") == 3


def xmp_after(gf, xmp, *command):
    file = gf.ok(
        *command, "-", "-", "--format=jpg", input=jpeg(np.zeros((16, 32), np.uint8), xmp=xmp)
    )
    found = [
        data for _, data in Image.open(io.BytesIO(file)).applist if data.startswith(XMP_SEGMENT)
    ]
    return found[0][len(XMP_SEGMENT) :] if found else None


@pytest.mark.parametrize("keep", ["safe", "all"])
@pytest.mark.parametrize("prefix", ["GCamera", "Camera", "dc2"])
def test_xmp_announces_nothing_that_is_gone_whatever_the_prefix(gf, keep, prefix):
    xmp = packet(
        f' {prefix}:MotionPhoto="1" p:FullPanoWidthPixels="64" t:ImageWidth="32" xmp:Rating="3">'
        f'<Directory xmlns="{GOOGLE}container/"><rdf:Seq/></Directory>',
        **{prefix: GOOGLE + "camera/", "p": GOOGLE + "panorama/", "t": SPACES["tiff"]},
    )
    after = xmp_after(gf, xmp, *CROP, "--keep", keep)
    assert properties(after) == {"ImageWidth": "8", "Rating": "3"}
    assert b"panorama" not in after and b"container" not in after


def test_a_familiar_prefix_for_another_namespace_is_not_trusted(gf):
    assert xmp_after(gf, packet("><dc:title>SECRET</dc:title>", dc="urn:other"), *CROP) is None


def test_a_panorama_follows_a_resize(gf):
    sizes = ' p:FullPanoWidthPixels="64" p:CroppedAreaTopPixels="6" p:ProjectionType="flat">'
    after = xmp_after(gf, packet(sizes, p=GOOGLE + "panorama/"), "resize", "--size=50%")
    expected = {"FullPanoWidthPixels": "32", "CroppedAreaTopPixels": "3", "ProjectionType": "flat"}
    assert properties(after) == expected


@pytest.mark.parametrize(
    "xmp",
    [
        packet(' xmp:Rating="1" exif:GPSLatitude="SECRET">')[:-9],
        b'<!DOCTYPE a [<!ENTITY b "SECRET">]>' + packet("><dc:title>&b;</dc:title>"),
        packet("><dc:title>" + "<rdf:li>" * 300 + "</rdf:li>" * 300 + "</dc:title>"),
    ],
    ids=["cut off", "entities", "deep"],
)
def test_xmp_that_cannot_be_read_counts_as_private(gf, xmp):
    assert xmp_after(gf, xmp, *CROP) is None
    assert xmp_after(gf, xmp, *CROP, "--keep=all") == xmp


def test_camera_files(gf, corpus):
    private = re.compile(
        "GPS|Serial|OwnerName|City|Country|Location|Thumbnail|Preview|MakerNote|UniqueID"
    )
    wanted = "Make Model DateTimeOriginal ExposureTime FNumber ISO FocalLength Artist Copyright"
    sources = [*sorted(corpus.glob("photos/*.jpg")), corpus / "jpeg/icc-display-p3-iphone.jpg"]
    for i, source in enumerate(sources):
        gf.ok("thumbnail", "--size=64", source, f"{i}.jpg")
        gf.ok("thumbnail", "--size=64", source, f"all{i}.jpg", "--keep=all")
        before, safe, everything = map(
            by_name, tags_of(source, gf.dir / f"{i}.jpg", gf.dir / f"all{i}.jpg")
        )
        assert any(map(private.search, before)) and not list(filter(private.search, safe))
        assert all(safe[name] == before[name] for name in before.keys() & wanted.split())
        lost = before.keys() - everything.keys()
        assert not [name for name in lost if re.search("GPS|Serial|City", name)]
        assert not exiftool("-b", "-ThumbnailImage", "-PhotoshopThumbnail", gf.dir / f"all{i}.jpg")
