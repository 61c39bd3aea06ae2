"""PNG files put together and taken apart chunk by chunk."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def chunks_of(file):
    """Pairs of type and data."""
    at, found = len(SIGNATURE), []
    while at < len(file):
        size, kind = struct.unpack_from(">I4s", file, at)
        found.append((kind, file[at + 8 : at + 8 + size]))
        at += size + 12
    return found


def header(width, height, bits=8, kind=2, interlaced=False):
    fields = struct.pack(">IIBBBBB", width, height, bits, kind, 0, 0, interlaced)
    return SIGNATURE + chunk(b"IHDR", fields)


def deflated(samples, bits, interlaced=False):
    rows = []
    for x, y, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[y::down, x::across]:
            digits = row.reshape(-1, 1).astype(int) >> np.arange(bits - 1, -1, -1) & 1
            rows += [b"\0" + np.packbits(digits).tobytes()] * (row.size > 0)
    return zlib.compress(b"".join(rows))


def png(samples, before=b"", after=b"", bits=None, kind=None, interlaced=False, pieces=1 << 30):
    """`before` and `after` are chunks around the pixels, which are cut into `pieces` of a size."""
    bits = bits or 8 * samples.itemsize
    kind = kind or [0, 4, 2, 6][np.atleast_3d(samples).shape[2] - 1]
    data = deflated(samples, bits, interlaced)
    pixels = b"".join(chunk(b"IDAT", data[i : i + pieces]) for i in range(0, len(data), pieces))
    start = header(*samples.shape[1::-1], bits, kind, interlaced)
    return start + before + pixels + after + chunk(b"IEND")


def iccp(profile):
    return chunk(b"iCCP", b"name\0\0" + zlib.compress(profile))
