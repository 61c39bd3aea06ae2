"""Colour spaces as formulas in NumPy, and as ICC profiles written from the specification."""

import struct
from dataclasses import dataclass

import numpy as np

D50 = np.array([0.9642, 1.0, 0.8249])
D65 = np.array([0.3127, 0.3290, 1 - 0.3127 - 0.3290]) / 0.3290
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def fixed(values):
    return b"".join(struct.pack(">i", round(v * 65536)) for v in values)


def assemble(kind, space, connection, name, tags):
    text = name.encode() + b"\0"
    description = b"desc" + struct.pack(">4xI", len(text)) + text + bytes(78)
    tags = {b"desc": description, b"wtpt": b"XYZ \0\0\0\0" + fixed(D50), **tags}
    table, body = struct.pack(">I", len(tags)), b""
    start = 132 + 12 * len(tags)
    for signature, data in tags.items():
        table += signature + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02400000) + kind + space + connection
    return header + bytes(12) + b"acsp" + bytes(28) + fixed(D50) + bytes(48) + table + body


@dataclass(frozen=True)
class Space:
    name: str
    primaries: tuple | None  # x and y of red, green and blue; None for grey
    gamma: float | None = None  # None for sRGB's curve

    def to_light(self, v):
        if self.gamma:
            return v**self.gamma
        return np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)

    def from_light(self, v):
        v = np.clip(v, 0, 1)
        if self.gamma:
            return v ** (1 / self.gamma)
        return np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055)

    def matrix(self):
        """From linear RGB to XYZ under D50."""
        x, y = np.reshape(self.primaries, (3, 2)).T
        columns = np.array([x, y, 1 - x - y])
        adapt = np.linalg.inv(BRADFORD) @ np.diag(BRADFORD @ D50 / (BRADFORD @ D65)) @ BRADFORD
        return adapt @ (columns * np.linalg.solve(columns, D65))

    def convert(self, values, target):
        """Values from 0 to 1. Greys take the target's curve, whatever its primaries."""
        light = self.to_light(values)
        if self.primaries and target.primaries:
            light = light @ (np.linalg.inv(target.matrix()) @ self.matrix()).T
        return target.from_light(light)

    def icc(self, padding=b""):
        if self.gamma:
            curve = b"para" + bytes(8) + fixed([self.gamma])
        else:
            table = np.round(self.to_light(np.linspace(0, 1, 1024)) * 65535).astype(">u2")
            curve = b"curv" + struct.pack(">4xI", 1024) + table.tobytes()
        tags = {b"junk": b"data" + bytes(8) + padding}
        if not self.primaries:
            return assemble(b"mntr", b"GRAY", b"XYZ ", self.name, {b"kTRC": curve, **tags})
        for letter, column in zip([b"r", b"g", b"b"], self.matrix().T, strict=True):
            tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), letter + b"TRC": curve}
        return assemble(b"mntr", b"RGB ", b"XYZ ", self.name, tags)


SRGB = Space("sRGB", (0.64, 0.33, 0.30, 0.60, 0.15, 0.06))
P3 = Space("Display P3", (0.68, 0.32, 0.265, 0.69, 0.15, 0.06))
WIDE = Space("Wide", (0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 1.8)
LINEAR = Space("Linear", SRGB.primaries, 1.0)
GREY = Space("Grey", None, 1.8)
GREY_SRGB = Space("sGrey", None)


def press():
    """A CMYK profile whose inks are duller than ideal ones: Lab at the corners of the ink cube."""
    c, m, y, k = np.indices((2, 2, 2, 2)).reshape(4, -1)
    lightness = 100 * (1 - 0.4 * c) * (1 - 0.5 * m) * (1 - 0.1 * y) * (1 - 0.9 * k)
    a, b = (60 * m - 30 * c) * (1 - k), (80 * y - 45 * c) * (1 - k)
    grid = np.stack([lightness * 652.8, (a + 128) * 256, (b + 128) * 256], 1)
    lut = b"mft2\0\0\0\0\4\3\2\0" + fixed(np.eye(3).flat) + struct.pack(">HH", 2, 2)
    lut += b"\0\0\xff\xff" * 4 + grid.astype(">u2").tobytes() + b"\0\0\xff\xff" * 3
    return assemble(b"prtr", b"CMYK", b"Lab ", "Press", {b"A2B0": lut})
