"""Makes HEIC and AVIF files: with libavif's and libheif's programs, and box by box."""

import shutil
import struct
import subprocess

import cv2
import numpy as np
import pytest
from pngs import png
from support import PROGRAM

needs_libheif = pytest.mark.skipif(
    not PROGRAM.with_name("gpufilter-heif.so").exists(), reason="the libheif module was not built"
)


def tool(gf, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is missing")
    return subprocess.run(command, cwd=gf.dir, capture_output=True, check=True).stdout.decode()


def avifenc(gf, image, *options, name="in.avif"):
    (gf.dir / "source.png").write_bytes(png(np.atleast_3d(image)))
    tool(gf, "avifenc", "-s", "10", *map(str, options), "source.png", name)
    return name


def avifdec(gf, name):
    """libavif's pixels, which it does not turn or crop, and what it says of the file."""
    said = tool(gf, "avifdec", "--upsampling", "nearest", name, "theirs.png")
    pixels = np.atleast_3d(cv2.imread(str(gf.dir / "theirs.png"), cv2.IMREAD_UNCHANGED))
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]] if pixels.shape[2] > 1 else [0]], " ".join(
        said.split()
    )


def heif_enc(gf, image, *options, name="in.heic"):
    (gf.dir / "source.png").write_bytes(png(np.atleast_3d(image)))
    quick = "-p", "preset=ultrafast", "-p", "x265:pools=none"
    tool(gf, "heif-enc", *quick, *map(str, options), "source.png", "-o", name)
    return name


def smooth(height, width, channels=3, dtype=np.uint8):
    """Without symmetry, and easy on a lossy codec."""
    y, x = np.mgrid[:height, :width]
    planes = [0.5 + 0.4 * np.sin(x / (9 + 4 * c) + y / (23 - 5 * c) + c) for c in range(channels)]
    return np.round(np.dstack(planes) * np.iinfo(dtype).max).astype(dtype)


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind.encode()) + body


def full_box(kind, *parts, flags=0):
    return box(kind, struct.pack(">I", flags), *parts)


def ispe(width, height):
    return full_box("ispe", struct.pack(">II", width, height))


def coded_item(file):
    """The first coded image of a file that holds nothing else in its mdat."""

    def whole(kind):
        at = file.index(kind) - 4
        return file[at : at + struct.unpack_from(">I", file, at)[0]]

    kind, config = ("av01", b"av1C") if b"av1C" in file else ("hvc1", b"hvcC")
    return {"type": kind, "data": whole(b"mdat")[8:], "properties": [whole(config), whole(b"ispe")]}


def grid_item(rows, columns, width, height, sources, *properties):
    data = struct.pack(">2xBBHH", rows - 1, columns - 1, width, height)
    properties = [ispe(width, height), *properties]
    return {"type": "grid", "data": data, "properties": properties, "dimg": sources}


def heif(*items, brand=b"mif1"):
    """Items count from 1, and the first is primary. Each one's bytes lie in two extents."""
    infos, references, properties, associations = [], [], [], []
    for number, item in enumerate(items, 1):
        fields = struct.pack(">HH4sx", number, 0, item["type"].encode()) + item.get("mime", b"")
        infos.append(full_box("infe", fields, flags=2 << 24 | item.get("hidden", 0)))
        for kind in "dimg", "auxl", "thmb", "cdsc", "prem":
            if to := item.get(kind):
                references.append(box(kind, struct.pack(f">{len(to) + 2}H", number, len(to), *to)))
        own = item.get("properties", [])
        indices = [0x8000 + len(properties) + i + 1 for i in range(len(own))]
        associations.append(struct.pack(f">HB{len(own)}H", number, len(own), *indices))
        properties += own
    count = struct.pack(">H", len(items))

    def head(at):
        places = []
        for number, item in enumerate(items, 1):
            size = len(item.get("data", b""))
            extents = (at, 1, at + 1, size - 1) if size else ()
            places.append(struct.pack(f">3H{len(extents)}I", number, 0, 2 * bool(size), *extents))
            at += size
        ipma = full_box("ipma", bytes(2), count, *associations, flags=1)
        return box("ftyp", brand, bytes(4), b"mif1") + full_box(
            "meta",
            full_box("hdlr", bytes(4), b"pict", bytes(13)),
            full_box("pitm", b"\0\1"),
            full_box("iloc", b"\x44\0", count, *places),
            full_box("iinf", count, *infos),
            full_box("iref", *references),
            box("iprp", box("ipco", *properties), ipma),
        )

    return head(len(head(0)) + 8) + box("mdat", *(item.get("data", b"") for item in items))
