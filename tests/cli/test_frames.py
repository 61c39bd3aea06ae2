"""Raw and PNM frames in a pipeline."""

import io
import os
import select
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import DTYPES, PROGRAM, noise

RAW = ["--format", "raw"]


def ppm(frame):
    return b"P6\n%d %d\n255\n" % frame.shape[1::-1] + frame.tobytes()


@pytest.fixture
def frames(rng):
    """Each is darker than the last, so their statistics differ."""
    return np.stack([noise(rng, (24, 37, 3)) // (i + 1) for i in range(7)])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", ["gray", "graya", "bgr", "rgba"])
def test_raw_keeps_its_layout_and_depth(gf, rng, layout, dtype):
    video = noise(rng, (5, 9, 13, {"gray": 1, "graya": 2}.get(layout, len(layout))), dtype)
    shape = f"13x9:{layout}:{8 * video.itemsize}"
    result = gf.ok("transpose", "-", "-", "--raw", shape, *RAW, input=video.tobytes())
    assert result == video.swapaxes(1, 2).tobytes()


def test_bgr_is_only_an_order(gf, frames):
    gf.ok("convert", "-", "a.png", "--raw=37x24:bgr", input=frames[0].tobytes())
    assert np.array_equal(Image.open(gf.dir / "a.png"), frames[0][..., ::-1])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "chain", ["equalize | sobel", "threshold --level otsu", "mix --with b.npy"]
)
def test_each_frame_is_as_if_alone(gf, frames, chain, threads):
    gf.save("b.npy", frames[0].astype(np.uint16))
    alone = b"".join(gf.apply(chain, frame).tobytes() for frame in frames[:4])
    command = ["run", chain, "-", "-", *RAW, "--threads", threads]
    assert gf.ok(*command, "--raw=37x24:rgb", input=frames[:4].tobytes()) == alone
    assert gf.ok(*command, input=b"".join(map(ppm, frames[:4]))) == alone


def test_frames_on_the_gpu(gf, gpu, frames):
    command = ["run", "equalize | box | transpose", "-", "-", *RAW, "--raw=37x24:bgr", "--device"]
    results = {gf.ok(*command, device, input=frames.tobytes()) for device in ["ref", "cuda"]}
    assert len(results) == 1


def test_pnm_frames_may_change_size(gf, frames):
    video = [frames[0], frames[1], frames[2][:5], frames[3][:5], frames[4][:5], frames[5][:, :2]]
    stream = b"\n".join(map(ppm, video)) + b"\ntrailing bytes"
    expected = b"".join(ppm(255 - frame) for frame in video)
    assert gf.ok("invert", "-", "-", "--format=ppm", input=stream) == expected
    (gf.dir / "in.ppm").write_bytes(stream)
    with open(gf.dir / "in.ppm", "rb") as file:
        gf.ok("invert", "-", "out.ppm", stdin=file)
    assert (gf.dir / "out.ppm").read_bytes() == expected


@pytest.mark.parametrize("name", ["png", "jpeg", "tiff", "pam", "bmp"])
def test_standard_output_takes_a_file_for_each_frame(gf, frames, name):
    command = ["convert", "-", "-", "--format", name, "--device=cpu"]
    alone = b"".join(gf.ok(*command, input=ppm(frame)) for frame in frames[:3])
    assert gf.ok(*command, input=b"".join(map(ppm, frames[:3]))) == alone


@pytest.mark.parametrize("whole", [0, 1, 5])
def test_a_partial_frame_fails_after_the_whole_ones(gf, frames, whole):
    stream = frames[: whole + 1].tobytes()[:-1]
    done = gf.run("invert", "-", "-", "--raw=37x24:rgb", *RAW, input=stream)
    assert (done.returncode, done.stdout) == (2, (255 - frames[:whole]).tobytes())
    where = f"frame {whole}: " if whole else ""
    assert done.stderr.decode() == f"gpufilter: standard input: {where}the file is cut off\n"
    gf.fails("invert", "-", "out.raw", "--raw=37x24:rgb", input=stream)
    assert not (gf.dir / "out.raw").exists()


@pytest.mark.parametrize("kept", [1, 2, 8, 100])
def test_a_partial_pnm_frame(gf, frames, kept):
    whole = b"".join(map(ppm, frames[:3]))
    done = gf.run("convert", "-", "-", "--format=ppm", input=whole + ppm(frames[3])[:kept])
    assert (done.returncode, done.stdout) == (2, whole)
    assert b"frame 3: the file is cut off" in done.stderr


def test_a_file_for_one_image_gets_one_frame(gf, frames):
    (gf.dir / "in.raw").write_bytes(frames.tobytes())
    sources = [
        (["in.raw", "--raw=37x24:rgb"], b""),
        (["-", "--raw=37x24:rgb"], frames.tobytes()),
        (["-"], b"".join(map(ppm, frames))),
    ]
    for source, stream in sources:
        done = gf.run("convert", *source, "out.npy", input=stream)
        assert done.returncode == 0 and b"only the first" in done.stderr
        assert np.array_equal(gf.load("out.npy"), frames[0])
        gf.ok("convert", *source, "out.npy", "--frame=5", input=stream)
        assert np.array_equal(gf.load("out.npy"), frames[5])
        assert "has 7" in gf.fails("convert", *source, "out.npy", "--frame=9", input=stream)


@pytest.mark.parametrize("shape", ["37x24", "37x24:yuv", "37x24:rgb:12", "0x1:rgb", "3:rgb"])
def test_a_bad_shape(gf, shape):
    assert "WxH:LAYOUT" in gf.fails("sobel", "-", "-", f"--raw={shape}", input=b"abc")


@pytest.mark.parametrize("encode", [np.ndarray.tobytes, ppm])
def test_a_frame_comes_out_before_the_next_goes_in(frames, encode):
    options = ["--format=ppm"] if encode is ppm else ["--raw=37x24:rgb", *RAW]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([PROGRAM, "invert", "-", "-", *options], **pipes) as process:
        for frame in frames:
            process.stdin.write(encode(frame))
            expected, got = encode(255 - frame), io.BytesIO()
            while got.tell() < len(expected):
                assert select.select([process.stdout], [], [], 30)[0]
                assert got.write(os.read(process.stdout.fileno(), 1 << 16))
            assert got.getvalue() == expected
    assert process.returncode == 0


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
@pytest.mark.parametrize(
    ("there", "options", "back"),
    [
        (
            "-f rawvideo -pix_fmt bgr24",
            "--raw 320x180:bgr --format raw",
            "-f rawvideo -pix_fmt bgr24 -s 180x320",
        ),
        (
            "-f rawvideo -pix_fmt rgb48le",
            "--raw 320x180:rgb:16 --format raw",
            "-f rawvideo -pix_fmt rgb48le -s 180x320",
        ),
        ("-f image2pipe -c:v ppm", "--format ppm", "-f ppm_pipe"),
        ("-f image2pipe -c:v pam", "", "-f png_pipe"),
    ],
)
def test_between_two_ffmpegs(there, options, back):
    def shell(command):
        return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], timeout=120)

    source = f"ffmpeg -v error -f lavfi -i testsrc=320x180:duration=0.5 {there} -"
    ours = f"'{PROGRAM}' rotate --angle 90 - - {options}"
    theirs = f"ffmpeg -v error {back.replace('180x320', '320x180')} -i - -vf transpose=clock"
    if "pam" in there:
        theirs = theirs.replace("png_pipe", "pam_pipe")
    expected = shell(f"{source} | {theirs} -f rawvideo -")
    assert len(expected) >= 12 * 320 * 180 * 3
    assert shell(f"{source} | {ours} | ffmpeg -v error {back} -i - -f rawvideo -") == expected


def test_each_frame_is_inspected_on_its_own(gf):
    blank = b"P5\n4 1\n255\n"
    stream = blank + bytes([0, 99, 0, 0]) + blank + bytes([0, 0, 88, 77])
    trimmed = gf.ok("trim", "-", "-", "--format", "pgm", input=stream)
    assert trimmed == b"P5\n1 1\n255\n" + bytes([99]) + b"P5\n2 1\n255\n" + bytes([88, 77])
