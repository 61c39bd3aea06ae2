"""Metadata built from the specifications: EXIF blocks, XMP packets, IPTC and JPEG's segments."""

import io
import json
import shutil
import struct
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import noise

XMP_SEGMENT, EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
PHOTO, GPS, INTEROP = 34665, 34853, 40965
SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
}


def exif_block(tags, order="<"):
    """A value is text, bytes, a short integer, or the tags of a directory."""
    block = bytearray((b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8))

    def add(directory):
        start = len(block)
        block.extend(struct.pack(order + "H", len(directory)) + bytes(12 * len(directory) + 4))
        for i, (tag, value) in enumerate(sorted(directory.items())):
            if isinstance(value, dict):
                kind, count, field = 4, 1, struct.pack(order + "I", add(value))
            elif isinstance(value, int):
                kind, count, field = 3, 1, struct.pack(order + "H", value)
            else:
                kind, field = (2, value.encode() + b"\0") if isinstance(value, str) else (7, value)
                count = len(field)
            if len(field) > 4:
                at = len(block)
                block.extend(field + bytes(len(field) % 2))
                field = struct.pack(order + "I", at)
            struct.pack_into(order + "HHI4s", block, start + 2 + 12 * i, tag, kind, count, field)
        return start

    add(tags)
    return bytes(block)


def packet(*descriptions, **spaces):
    """Each description is its attributes, ">", and its elements."""
    declared = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in (SPACES | spaces).items())
    body = "".join(f"<rdf:Description{d}</rdf:Description>" for d in descriptions)
    root = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF{declared}>{body}</rdf:RDF></x:xmpmeta>'
    return root.encode()


def properties(xmp):
    found = {}
    for description in ElementTree.fromstring(xmp).iter(f"{{{SPACES['rdf']}}}Description"):
        found |= description.attrib | {e.tag: "".join(e.itertext()) for e in description}
    return {name.split("}")[1]: value for name, value in found.items()}


def resource(number, data):
    return b"8BIM" + struct.pack(">H2xI", number, len(data)) + data + bytes(len(data) % 2)


def iptc(*datasets):
    """Photoshop's resource for (number, bytes) in record 2, or (record, number, bytes)."""
    fields = [(2, *dataset)[-3:] for dataset in datasets]
    return resource(
        0x404, b"".join(struct.pack(">3BH", 28, r, n, len(v)) + v for r, n, v in fields)
    )


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg(image, exif=b"", xmp=b"", resources=b"", extra=b"", **options):
    Image.fromarray(image).save(plain := io.BytesIO(), "JPEG", **options)
    segments = segment(0xE1, b"Exif\0\0" + exif) if exif else b""
    segments += segment(0xE1, XMP_SEGMENT + xmp) if xmp else b""
    segments += segment(0xED, b"Photoshop 3.0\0" + resources) if resources else b""
    return plain.getvalue()[:20] + segments + extra + plain.getvalue()[20:]


def exiftool(*args):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is missing")
    return subprocess.run(["exiftool", "-q", *args], capture_output=True, check=True).stdout


def tags_of(*paths):
    """For each file, what ExifTool finds in it, by "group:name"."""
    listings = json.loads(exiftool("-json", "-a", "-u", "-G1", "-e", "-n", *paths))
    derived = ("SourceFile", "System:", "ExifTool:")
    return [{k: v for k, v in tags.items() if not k.startswith(derived)} for tags in listings]


def preview():
    return jpeg(np.zeros((8, 8), np.uint8), extra=segment(0xFE, b"PREVIEW"))


def camera_file(rng):
    """Everything private holds the word SECRET."""
    photo = {
        0x9003: "2020:01:02 03:04:05",
        0x8827: 400,
        0x927C: b"SECRET note" + preview(),
        0xA420: "SECRET id",
        0xA430: "SECRET owner",
        0xA431: "SECRET body",
        0xA435: "SECRET lens",
        0xEA1C: b"SECRET unknown",
    }
    tags = {0x10F: "Maker", 0x13B: "Ann", 0x13C: "SECRET host", 0x8298: "(c) Ann", PHOTO: photo}
    exif = exif_block(tags | {GPS: {1: "N", 18: "SECRET datum"}}) + b"SECRET slack"
    xmp = packet(
        ' e:GPSLatitude="SECRET" aux:SerialNumber="SECRET" xmp:Rating="4" own:Place="SECRET">'
        "<!-- SECRET --><photoshop:City>SECRET</photoshop:City>"
        "<dc:title><rdf:Alt><rdf:li xml:lang='x-default'>A &lt;title&gt;</rdf:li>"
        "</rdf:Alt></dc:title>"
        "<photoshop:Credit rdf:parseType='Resource'><rdf:value>Agency</rdf:value>"
        "<e:GPSLongitude>SECRET</e:GPSLongitude></photoshop:Credit>"
        "<xmp:Thumbnails>PREVIEW</xmp:Thumbnails>",
        e=SPACES["exif"],
        own="urn:example:own",
    )
    record = iptc((25, b"one"), (25, b"two"), (90, b"SECRET"), (116, b"\xa9 Ann"), (120, b"Cap"))
    resources = record + resource(0x40C, bytes(28) + preview()) + resource(0x7D0, b"SECRET path")
    extra = segment(0xFE, b"SECRET comment") + segment(0xE5, b"SECRET segment")
    return jpeg(noise(rng, (16, 16, 3)), exif, xmp, resources, extra)
