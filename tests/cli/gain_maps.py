"""HDR photographs as phones write them: a JPEG, an index, and a second JPEG."""

import io
import struct

import numpy as np
from PIL import Image
from tags import GPS, exif_block, jpeg, packet, segment

HDRGM, CONTAINER = (
    "http://ns.adobe.com/hdr-gain-map/1.0/",
    "http://ns.google.com/photos/1.0/container/",
)
ISO = b"urn:iso:std:iso:ts:21496:-1\0" + bytes(4)


def index(primary_size, map_size, map_offset):
    tags = struct.pack("<HHI4sHHIIHHII", 0xB000, 7, 4, b"0100", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50)
    entries = struct.pack("<III4xIII4x", 0x30000, primary_size, 0, 0, map_size, map_offset)
    return segment(0xE2, b"MPF\0II*\0\x08\0\0\0\3\0" + tags + bytes(4) + entries)


def hdr_photograph(image, gains, orientation=1, least=0):
    """Both Ultra HDR and ISO 21496-1."""
    said = f' h:Version="1.0" h:GainMapMin="{least}" h:GainMapMax="3" aux:SerialNumber="SECRET">'
    iso = segment(0xE2, ISO + b"numbers")
    gain_map = jpeg(gains, xmp=packet(said, h=HDRGM), extra=iso, quality=97, subsampling=0)
    directory = (
        ' h:Version="1.0" xmp:Rating="4"><c:Directory><rdf:Seq><rdf:li rdf:parseType="Resource">'
        f'<c:Item i:Semantic="GainMap" i:Length="{len(gain_map)}"/>'
        "</rdf:li></rdf:Seq></c:Directory>"
    )
    xmp = packet(directory, h=HDRGM, c=CONTAINER, i=CONTAINER + "item/")
    exif, blank = exif_block({274: orientation, GPS: {18: "SECRET"}}), index(0, 0, 0)
    primary = jpeg(image, exif, xmp, extra=segment(0xE2, ISO) + blank, quality=97)
    offset = len(primary) - primary.index(blank) - 8
    return primary.replace(blank, index(len(primary), len(gain_map), offset)) + gain_map


def gain_map_of(file):
    """Its bytes, where Pillow finds them in the index; or None."""
    info = Image.open(io.BytesIO(file))._getmp()
    if not info:
        return None
    primary, entry = info[0xB002]
    start = file.index(b"MPF\0") + 4 + entry["DataOffset"]
    assert primary["Size"] == start == len(file) - entry["Size"]
    return file[start:]


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file))).astype(int)
