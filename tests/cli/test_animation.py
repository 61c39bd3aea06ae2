"""Every frame of an animation is filtered, with its delay."""

import io
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from animations import DELAYS, FORMATS, assert_frames, play, save, scene
from PIL import Image
from pngs import chunk, png
from support import noise
from test_memory import STARVED, starve
from test_streaming import measures_memory, peak_megabytes
from test_write_failures import size_limit

each_format = pytest.mark.parametrize("kind", FORMATS)


def exact(kind):
    return ["--lossless"] * (kind == "webp")


@each_format
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("alpha", [False, True])
def test_frames_delays_and_loops(gf, kind, target, alpha):
    frames, out = scene(alpha=alpha), gf.dir / f"out.{target}"
    gf.ok("flip", "--axis=vertical", save(gf.dir / f"in.{kind}", frames), out, *exact(target))
    assert_frames(out, frames[:, ::-1])
    plays = 3 + (kind == "gif")  # GIF counts repeats
    assert play(out)[1:] == (DELAYS, plays - (target == "gif"))


@each_format
def test_libvips_agrees(gf, kind):
    if not shutil.which("vips"):
        pytest.skip("vips is missing")
    frames, target = scene(alpha=True), "webp" if kind == "gif" else "gif"
    gf.ok("convert", save(gf.dir / f"in.{kind}", frames), f"out.{target}", *exact(target))
    subprocess.run(["vips", "copy", f"out.{target}[n=-1]", "strip.png"], cwd=gf.dir, check=True)
    assert_frames(gf.dir / "strip.png", [np.concatenate(frames)])


@each_format
def test_random_changes_survive(gf, rng, kind):
    """Areas of any size and place change, appear and vanish, or nothing does."""
    colours = noise(rng, (12, 4))
    colours[:, 3] = [0, 0, 0] + [255] * 9
    frames = [colours[rng.integers(0, 12, (13, 17))]]
    for _ in range(24):
        frame, (y, x) = frames[-1].copy(), rng.integers(0, 13, 2)
        frame[y : y + rng.integers(0, 8), x : x + rng.integers(0, 8)] = rng.choice(colours)
        frames.append(frame)
    names = [gf.save(f"{i}.npy", frame) for i, frame in enumerate(frames)]
    gf.ok("join", *names, "-o", f"all.{kind}", *exact(kind))
    assert_frames(gf.dir / f"all.{kind}", frames)
    gf.ok("convert", f"all.{kind}", "back.tif")
    assert_frames(gf.dir / "back.tif", frames)


@pytest.mark.parametrize("kind", ["gif", "png"])
def test_playing_on_equals_seeking(gf, rng, kind):
    frames = scene(9, alpha=kind == "png")
    frames[4] = frames[4][::-1]
    options = {"disposal": [int(d) + (kind == "gif") for d in rng.integers(0, 3, 9)]}
    options |= {"blend": [int(b) for b in rng.integers(0, 2, 9)]} if kind == "png" else {}
    source = save(gf.dir / f"in.{kind}", frames, 50, **options)
    gf.ok("convert", source, "each/{frame}.npy", "--layout=rgba")
    for i in range(9):
        gf.ok("convert", source, "one.npy", "--layout=rgba", "--frame", i)
        np.testing.assert_array_equal(gf.load(f"each/{i}.npy"), gf.load("one.npy"))


@pytest.mark.parametrize("options", [{"lossless": True}, {"quality": 60}, {"allow_mixed": True}])
def test_webp_is_blended_as_libwebp_does(gf, rng, options):
    frames = [noise(rng, (20, 20, 4))]
    for i in range(7):
        frames.append(frames[-1].copy())
        frames[-1][i : i + 9, 2 * i : 2 * i + 5] = noise(rng, (9, 5, 4)) | (0, 0, 0, 255 * (i % 2))
    first, *rest = map(Image.fromarray, frames)
    first.save(gf.dir / "in.webp", save_all=True, append_images=rest, **options)
    gf.ok("convert", "in.webp", "out.tif")
    assert_frames(gf.dir / "out.tif", play(gf.dir / "in.webp")[0])


def test_playing_once_and_for_ever(gf):
    for loop, stored in [(1, None), (0, 0)]:
        gf.ok("convert", save(gf.dir / "in.png", scene(), loop=loop), "out.gif")
        assert play(gf.dir / "out.gif")[2] == stored
        gf.ok("convert", "out.gif", "back.webp")
        assert play(gf.dir / "back.webp")[2] == loop


def test_short_delays_do_not_become_slow_in_gif(gf):
    gf.ok("convert", save(gf.dir / "in.png", scene(), [4, 14, 33, 36]), "out.gif")
    assert play(gf.dir / "out.gif")[1] == [20, 20, 30, 40]


def test_rounded_delays_keep_their_sum(gf):
    gf.ok("convert", save(gf.dir / "in.png", scene(30), 33), "out.gif")
    delays = play(gf.dir / "out.gif")[1]
    assert (sum(delays), set(delays)) == (990, {30, 40})


def test_a_still_image_that_is_not_played(gf):
    frames = scene()
    source = save(gf.dir / "in.png", frames, DELAYS[1:], default_image=True)
    gf.ok("invert", source, "out.png")
    assert Image.open(gf.dir / "out.png").default_image
    assert_frames(gf.dir / "out.png", 255 - frames)
    gf.ok("convert", source, "out.gif")
    assert_frames(gf.dir / "out.gif", frames[1:])


@each_format
def test_trim_gives_one_size(gf, kind):
    frames = scene(alpha=True)
    frames[2] = 0
    source = f"in.{kind}"
    gf.ok("join", *(gf.save(f"{i}.npy", frames[i]) for i in range(4)), "-o", source, *exact(kind))
    gf.ok("run", "pad --margin 3 | trim | flip --axis horizontal | trim", source, f"out.{kind}")
    assert_frames(gf.dir / f"out.{kind}", frames[:, 5:14, 3:19][:, :, ::-1])


@each_format
def test_in_place(gf, kind):
    frames, path = scene(), gf.dir / f"a.{kind}"
    before = (gf.dir / save(path, frames)).read_bytes()
    gf.ok("convert", path, path)
    assert path.read_bytes() == before
    gf.ok("invert", path, path)
    assert_frames(path, 255 - frames)
    assert play(path)[1:] == (DELAYS, 3)
    assert "frames" in gf.fails("invert", path, path, "--frame=1")


def test_an_apng_keeps_its_palette(gf, rng):
    indices, palette = noise(rng, (3, 8, 9)) % 6, noise(rng, 18).tobytes()
    rows = [zlib.compress(np.pad(frame, [(0, 0), (1, 0)]).tobytes()) for frame in indices]

    def control(sequence, disposal):
        return chunk(b"fcTL", struct.pack(">5I2H2B", sequence, 9, 8, 0, 0, 1, 10, disposal, 1))

    front = chunk(b"PLTE", palette) + chunk(b"tRNS", b"\xff\xff\0")
    still = png(
        indices[0], front + chunk(b"acTL", struct.pack(">II", 3, 0)) + control(0, 0), bits=8, kind=3
    )
    later = control(1, 1) + chunk(b"fdAT", b"\0\0\0\2" + rows[1])
    later += control(3, 0) + chunk(b"fdAT", b"\0\0\0\4" + rows[2])
    path = gf.dir / "a.png"
    path.write_bytes(still[:-12] + later + still[-12:])
    gf.ok("convert", path, "{frame}.npy")
    gf.ok("flip", "--axis=vertical", path, path)
    assert Image.open(path).getpalette()[:18] == list(palette)
    np.testing.assert_array_equal(Image.open(path), indices[0, ::-1])
    gf.ok("convert", path, "after.tif")
    assert_frames(gf.dir / "after.tif", [gf.load(f"{i}.npy")[::-1] for i in range(3)])
    assert "palette" in gf.fails("invert", path, path)


def test_a_gif_keeps_its_comment_and_xmp_or_is_left_alone(gf):
    path, comment = gf.dir / "a.gif", b"Drawn at night. " * 20
    plain = (gf.dir / save(path, scene(), comment=comment)).read_bytes()
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/></x:xmpmeta>'
    extension = b"!\xff\x0bXMP DataXMP" + xmp + bytes([1, *range(255, -1, -1), 0])
    path.write_bytes(plain[:-1] + extension + b";")
    gf.ok("invert", path, path)
    assert Image.open(path).info["comment"] == comment and extension in path.read_bytes()
    assert_frames(path, 255 - scene())
    gf.ok("convert", path, "bare.gif", "--strip")
    assert b"night" not in (gf.dir / "bare.gif").read_bytes()
    private = b"!\xff\x0bOTHERAPP1.0\1x\2yz\0"
    path.write_bytes(plain[:-1] + private + b";")
    gf.ok("invert", path, path)
    assert private in path.read_bytes() and private not in gf.ok(
        "invert", path, "-", "--format=gif"
    )
    path.write_bytes(plain[:-1] + b"!\xff\x0bOTHERAPP1.0\6GIF89a\0;")
    assert "unknown extension" in gf.fails("invert", path, path)


def test_a_gif_of_many_colours(gf, rng):
    """Each frame adds colours of its own, and moving its pixels must keep them all."""
    frames = np.zeros((3, 12, 60, 3), np.uint8)
    for i in range(3):
        frames[i:, 4 * i : 4 * i + 4] = noise(rng, (4, 60, 3))
    gf.ok("join", *(gf.save(f"{i}.npy", frames[i]) for i in range(3)), "-o", "a.gif")
    gf.ok("flip", "--axis=horizontal", "a.gif", "a.gif")
    assert_frames(gf.dir / "a.gif", frames[:, :, ::-1])


def test_a_photograph_as_gif(gf):
    y, x = np.mgrid[:96, :128]
    image = np.dstack([2 * x, 2 * y, x + y, np.minimum(4 * x, 255)]).astype(np.uint8)
    gf.ok("convert", gf.save("in.npy", image), "out.gif")
    (frame,), _, _ = play(gf.dir / "out.gif")
    np.testing.assert_array_equal(frame[..., 3] > 0, image[..., 3] >= 128)
    assert np.abs(frame[:, 32:, :3].astype(int) - image[:, 32:, :3]).mean() < 4
    assert "--lossless" in gf.fails("convert", "in.npy", "out.gif", "--lossless")


def test_a_still_gif_keeps_its_indices(gf, rng):
    image = Image.fromarray(noise(rng, (9, 11)) % 7, "P")
    image.putpalette(noise(rng, 21).tobytes())
    image.save(gf.dir / "in.png", transparency=2)
    gf.ok("flip", "--axis=vertical", "in.png", "out.gif")
    result = Image.open(gf.dir / "out.gif")
    np.testing.assert_array_equal(result, np.array(image)[::-1])
    assert (result.getpalette()[:21], result.info["transparency"]) == (image.getpalette()[:21], 2)


@each_format
def test_pipes(gf, kind):
    source = gf.dir / save(gf.dir / f"in.{kind}", scene())
    gf.ok("run", "trim | invert", source, f"out.{kind}")
    piped = gf.ok("run", "trim | invert", "-", "-", "--format", kind, input=source.read_bytes())
    assert piped == (gf.dir / f"out.{kind}").read_bytes()
    assert Image.open(io.BytesIO(gf.ok("convert", source, "-"))).n_frames == 4


@pytest.mark.parametrize("target", ["gif", "webp", "tif"])
def test_a_stream_becomes_one_file(gf, target):
    frames = scene()
    ppms = b"".join(b"P6 32 24 255\n" + frame.tobytes() for frame in frames)
    (gf.dir / "in.ppm").write_bytes(ppms)
    for *source, data in [("-", "--raw=32x24:rgb", frames.tobytes()), ("-", ppms), ("in.ppm", b"")]:
        gf.ok("invert", *source, f"out.{target}", *exact(target), input=data)
        assert_frames(gf.dir / f"out.{target}", 255 - frames)


def test_a_format_of_one_frame_warns(gf):
    done = gf.run("convert", save(gf.dir / "in.gif", scene()), "out.bmp")
    assert done.returncode == 0 and b"only the first of 4 frames" in done.stderr


def test_tees_get_what_their_formats_hold(gf):
    frames = scene()
    source = save(gf.dir / "in.gif", frames)
    done = gf.run("run", "tee a.png | invert | tee b.bmp | flip --axis vertical", source, "c.gif")
    assert done.returncode == 0 and done.stderr.count(b"only the first") == 1
    assert_frames(gf.dir / "a.png", frames)
    assert_frames(gf.dir / "b.bmp", 255 - frames[:1])
    assert_frames(gf.dir / "c.gif", 255 - frames[:, ::-1])
    assert gf.run("run", "tee d.tif", source, "e.bmp").returncode == 0
    assert_frames(gf.dir / "d.tif", frames)
    piped = (gf.dir / source).read_bytes()
    assert "tee" in gf.fails("run", "tee f.gif", "-", "g.gif", input=piped)
    assert not list(gf.dir.glob("[fg].gif"))


@each_format
def test_cut_off_files_and_full_disks_leave_nothing(gf, kind):
    data = (gf.dir / save(gf.dir / f"in.{kind}", scene())).read_bytes()
    for size in range(len(data) // 3, len(data) - 24, len(data) // 9):
        (gf.dir / "cut").write_bytes(data[:size])
        assert "cut: " in gf.fails("invert", "cut", f"out.{kind}")
    size = len(gf.ok("invert", f"in.{kind}", "-", "--format", kind))
    for room in [size // 2, size - 1]:
        assert "out." in gf.fails(
            "invert", f"in.{kind}", f"out.{kind}", preexec_fn=size_limit(room)
        )
    assert not (gf.dir / f"out.{kind}").exists()


def test_frames_together_have_a_limit(gf):
    source = save(gf.dir / "in.gif", scene(17), 50)
    assert "16 times --max-pixels" in gf.fails("invert", source, "o.gif", "--max-pixels", 24 * 32)
    gf.ok("invert", source, "o.gif", "--max-pixels", 24 * 32, "--frame=16")


@measures_memory
@pytest.mark.parametrize("kind", [*FORMATS, "tif"])
def test_memory_does_not_grow_with_the_frames(gf, rng, kind):
    def peak(count):
        frames = noise(rng, (count, 128, 128, 3)) & 0xC0
        gf.ok("convert", "-", "raw.gif", "--raw=128x128:rgb", input=frames.tobytes())
        gf.ok("convert", "raw.gif", f"in.{kind}")
        return peak_megabytes(gf, "invert", f"in.{kind}", f"out.{kind}", "--device=cpu")

    # The long file has over 7 MB. Mapped libraries move a peak by one from run to run.
    assert peak(600) - peak(20) < 4


@pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")
@pytest.mark.parametrize("kind", [*FORMATS, "tif"])
def test_every_allocation_may_fail(gf, kind):
    source = save(gf.dir / f"in.{kind}", scene(2, alpha=True, size=(12, 14)), 50)
    starve(gf, "trim" if kind == "gif" else "invert", source, f"out/a.{kind}")
