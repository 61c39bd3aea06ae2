"""Every kind of PNG and JPEG is read rightly or refused."""

import io
import json
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from pngs import chunk, deflated, header, png
from support import noise

KINDS = {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}


def convert_all(gf, files):
    """One batch, for speed. Gives each file's pixels, or its error."""
    (gf.dir / "src").mkdir()
    for name, data in files.items():
        (gf.dir / "src" / name).write_bytes(data)
    lines = gf.run("batch", "convert", "src", "dst", "--format", "npy", "--json").stdout
    outcomes = [json.loads(line) for line in lines.splitlines()]
    assert len(outcomes) == len(files)
    return {
        o["input"].split("/")[-1]: o["error"] or np.atleast_3d(gf.load(o["output"]))
        for o in outcomes
    }


def random_png(rng, kind, bits, keyed, interlaced):
    """A file, and the pixels that the specification gives it."""
    shape = (*rng.integers(1, 20, 2), {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[kind])
    samples = rng.integers(1 << bits, size=shape)
    white, before = max(255, (1 << bits) - 1), b""
    if kind == 3:
        palette, opaque_from = noise(rng, (1 << bits, 4)), rng.integers(1, 1 << bits)
        palette[opaque_from:, 3] = 255
        before = chunk(b"PLTE", palette[:, :3].tobytes())
        before += chunk(b"tRNS", palette[:opaque_from, 3].tobytes()) * keyed
        pixels = palette[samples[..., 0], : 3 + keyed]
    else:
        pixels = samples * white // ((1 << bits) - 1)
        if keyed:
            before = chunk(b"tRNS", samples[0, 0].astype(">u2").tobytes())
            pixels = np.dstack([pixels, white * (samples != samples[0, 0]).any(2)])
    return png(samples, before, bits=bits, kind=kind, interlaced=interlaced), pixels


def test_every_kind_of_png(gf, rng):
    cases = {
        f"{kind}-{bits}-{keyed}-{interlaced}.png": random_png(rng, kind, bits, keyed, interlaced)
        for kind, depths in KINDS.items()
        for bits in depths
        for keyed in range(1 + (kind < 4))
        for interlaced in range(2)
    }
    for name, actual in convert_all(gf, {n: file for n, (file, _) in cases.items()}).items():
        np.testing.assert_array_equal(actual, cases[name][1], name)


def test_an_index_beyond_the_palette_is_black(gf):
    file = png(np.array([[1, 2]], np.uint8), chunk(b"PLTE", bytes(range(6))), kind=3)
    assert gf.decode(file).tolist() == [[[3, 4, 5], [0, 0, 0]]]


def test_pngsuite(gf, corpus):
    paths = {path.name: path for path in (corpus / "pngsuite").rglob("*.png")}
    results = convert_all(gf, {name: path.read_bytes() for name, path in paths.items()})
    assert len(results) > 170
    for name, actual in results.items():
        assert isinstance(actual, str) == (paths[name].parent.name == "invalid"), name
        if not isinstance(actual, str):
            expected = np.atleast_3d(cv2.imread(str(paths[name]), cv2.IMREAD_UNCHANGED))
            order = [[0], [0, 3], [2, 1, 0], [2, 1, 0, 3]][actual.shape[2] - 1]
            order = order[: expected.shape[2]]  # OpenCV overlooks a transparent grey
            np.testing.assert_array_equal(actual[..., : len(order)], expected[..., order], name)


def test_the_corpus_of_jpegs(gf, corpus):
    for path in sorted((corpus / "jpeg").iterdir()):
        if "12bit" in path.name:
            assert "12-bit JPEG" in gf.fails("convert", path, "out.png")
        elif (theirs := Image.open(path)).mode != "CMYK":
            ours = Image.open(io.BytesIO(gf.ok("convert", path, "-")))
            assert ours.tobytes() == ImageOps.exif_transpose(theirs).tobytes(), path.name


def jpeg(image, **options):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def with_frame_header(file, marker=None, precision=8, side=None):
    at = max(file.find(b"\xff\xc0"), file.find(b"\xff\xc2"))
    size = struct.pack(">HH", side, side) if side else file[at + 5 : at + 9]
    fields = bytes([marker or file[at + 1], *file[at + 2 : at + 4], precision]) + size
    return file[: at + 1] + fields + file[at + 9 :]


@pytest.mark.parametrize(
    ("marker", "precision", "name"),
    [
        (0xC1, 12, "12-bit"),
        (0xC3, 8, "lossless"),
        (0xC3, 16, "lossless"),
        (0xC5, 8, "hierarch"),
        (0xDE, 8, "hierarch"),
        (0xF7, 8, "JPEG-LS"),
        (0xF8, 8, "extensions"),
    ],
)
def test_rare_jpegs_are_refused_by_name(gf, rng, marker, precision, name):
    file = with_frame_header(jpeg(noise(rng, (8, 8))), marker, precision)
    assert name in gf.fails("convert", "-", "out.png", input=file)


def test_a_cut_anywhere_is_refused(gf, rng):
    image = noise(rng, (9, 17, 3))
    wholes = {
        "plain.png": png(image, chunk(b"gAMA", bytes(4)), pieces=200)[:-16],  # a CRC and IEND
        "interlaced.png": png(image, interlaced=True)[:-16],
        "baseline.jpg": jpeg(image, optimize=True)[:-2],  # the end marker may be missing
        "progressive.jpg": jpeg(image, progressive=True)[:-2],
    }
    cuts = {f"{n}-{name}": file[:n] for name, file in wholes.items() for n in range(len(file))}
    results = convert_all(gf, wholes | cuts)
    assert {name for name, result in results.items() if not isinstance(result, str)} == set(wholes)


@pytest.mark.parametrize("interlaced", [False, True])
def test_whatever_follows_a_pngs_pixels_is_passed_over(gf, rng, interlaced):
    image = noise(rng, (9, 17, 3))
    file = png(image, after=chunk(b"tEXt", b"a\0b"), interlaced=interlaced)
    files = {f"cut-{n}.png": file[:-n] for n in range(1, 32)}
    files["crc.png"] = file[:-4] + bytes(4)
    files["zeros.png"] = file[:-27] + bytes(100)
    files["junk.png"] = file[:-27] + rng.bytes(100)
    for name, actual in convert_all(gf, files).items():
        np.testing.assert_array_equal(actual, image, name)

    data = deflated(image, 8, interlaced)
    wrong_sum = chunk(b"IDAT", data[:-1] + bytes([data[-1] ^ 1]))
    assert "damaged PNG" in gf.refuses(header(17, 9, interlaced=interlaced) + wrong_sum)


def test_rare_pngs_are_refused_by_name(gf, rng):
    image = noise(rng, (4, 4, 4))
    file = png(image)
    assert "CgBI variant" in gf.refuses(file[:8] + chunk(b"CgBI", bytes(4)) + file[8:])
    assert "the chunk ABCD cannot" in gf.refuses(png(image, chunk(b"ABCD")))
    np.testing.assert_array_equal(gf.decode(png(image, chunk(b"prVt", bytes(9 << 20)))), image)


@pytest.mark.parametrize("kind", ["png", "interlaced", "baseline", "progressive", "arithmetic"])
def test_a_small_file_cannot_claim_a_huge_image(gf, rng, kind):
    if kind in ["png", "interlaced"]:
        file = header(30000, 30000, interlaced=kind == "interlaced")
        file += chunk(b"IDAT", zlib.compress(bytes(3 << 20))) + chunk(b"IEND")
    else:
        file = jpeg(noise(rng, (64, 64, 3)), progressive=kind != "baseline")
        file = with_frame_header(file, 0xCA if kind == "arithmetic" else None, side=30000)
    assert "too short for 30000x30000" in gf.fails("transpose", "-", "out.png", input=file)
    assert b"30000x30000" in gf.ok("info", "-", input=file)


def test_the_flattest_files_are_long_enough(gf):
    flat = np.zeros((1500, 2000), np.uint8)
    Image.fromarray(flat).save(gf.dir / "flat.png", compress_level=9)
    (gf.dir / "flat.jpg").write_bytes(jpeg(flat, progressive=True, optimize=True))
    for name in ["flat.png", "flat.jpg"]:
        assert json.loads(gf.ok("stats", "--json", name))["channels"][0]["max"] == 0


def test_jpeg_scans_have_a_limit(gf):
    file = jpeg(np.zeros((8, 8), np.uint8), progressive=True)
    first = file.index(b"\xff\xda")
    end = file.index(b"\xff\xc4", first)
    scan = file[first : first + 9] + b"\0" + file[first + 10 : end]  # all of the DC bits
    gf.ok("convert", "-", "out.png", input=file[:first] + scan * 500 + b"\xff\xd9")
    many = file[:first] + scan * 501 + b"\xff\xd9"
    assert "limit of 500 JPEG scans" in gf.fails("convert", "-", "out.png", input=many)


def animation(rng, hidden_still):
    """A file, and its frames by the rules of the specification."""
    still, canvas = noise(rng, (9, 12, 4)), np.zeros((9, 12, 4))
    frames, file, numbers = [still] * hidden_still, header(12, 9, kind=6), iter(range(99))
    file += chunk(b"acTL", struct.pack(">II", 8, 0))
    file += chunk(b"IDAT", deflated(still, 8)) * hidden_still
    for index in range(8):
        is_still = index == 0 and not hidden_still
        x, y = (0, 0) if is_still else rng.integers(5, size=2)
        top = still if is_still else noise(rng, (*rng.integers(1, 6, 2), 4))
        disposal, blended = rng.integers(3), rng.integers(2)
        fields = (next(numbers), *top.shape[1::-1], x, y, disposal, blended)
        file += chunk(b"fcTL", struct.pack(">5I4x2B", *fields))
        data = deflated(top, 8)
        for part in data[:9], data[9:]:
            number = b"" if is_still else next(numbers).to_bytes(4)
            file += chunk(b"IDAT" if is_still else b"fdAT", number + part)

        area = canvas[y : y + top.shape[0], x : x + top.shape[1]]
        before, over = area.copy(), top[..., 3:].astype(float)
        under = blended * before[..., 3:] * (1 - over / 255)
        share = under / np.maximum(over + under, 1)
        mixed = top[..., :3] * (1 - share) + before[..., :3] * share
        area[:] = np.round(np.dstack([mixed, over + under]))
        frames.append(canvas.copy())
        area[:] = [area, 0, before][disposal]
    return file + chunk(b"IEND"), frames


@pytest.mark.parametrize("hidden_still", [False, True])
def test_animated_png(gf, rng, hidden_still):
    file, frames = animation(rng, hidden_still)
    (gf.dir / "in.png").write_bytes(file)
    assert json.loads(gf.ok("info", "--json", "in.png"))["frames"] == len(frames)
    done = gf.run("convert", "in.png", "out.npy")
    assert done.returncode == 0 and f"first of {len(frames)} frames" in done.stderr.decode()
    np.testing.assert_array_equal(gf.load("out.npy"), frames[0])
    for index, frame in enumerate(frames):
        gf.ok("convert", "in.png", "out.npy", "--frame", index)
        assert np.abs(gf.load("out.npy") - frame).max() <= 1

    assert "no frame 9" in gf.fails("convert", "in.png", "out.npy", "--frame", 9)
    last = ["convert", "-", "out.npy", "--frame", len(frames) - 1]
    gf.ok(*last, input=file[:-12])
    assert "cut off" in gf.fails(*last, input=file[:-20])
    assert "damaged PNG" in gf.fails(*last, input=file[:-20] + b"????" + file[-16:])


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_pillows_animations(gf, rng, mode):
    images = [noise(rng, (9, 12, 3))]
    for step in range(3):
        images.append(images[-1].copy())
        images[-1][step : step + 3, 4:7] = images[0][0, step]
    palette = Image.fromarray(images[0]).quantize()
    frames = [Image.fromarray(image) for image in images]
    frames = [frame.quantize(palette=palette) if mode == "P" else frame for frame in frames]
    frames[0].save(gf.dir / "in.png", save_all=True, append_images=frames[1:])
    for index, frame in enumerate(frames):
        gf.ok("convert", "in.png", "out.npy", "--frame", index, "--layout", "rgb")
        np.testing.assert_array_equal(gf.load("out.npy"), np.array(frame.convert("RGB")))
