"""The command line from end to end."""

import json
import os
import re
import resource
import shlex
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import PROGRAM, noise


@pytest.fixture
def photo(gf, rng):
    image = cv2.GaussianBlur(noise(rng, (300, 400, 3)), (0, 0), 2)
    Image.fromarray(image).save(gf.dir / "in.png")
    return image


def pixels(path):
    return np.asarray(Image.open(path))


def operations():
    text = subprocess.run([PROGRAM, "help"], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^  (\w+)", text.split("Operations:")[1].split("Commands:")[0], re.M)


@pytest.mark.parametrize("name", operations())
def test_the_example_in_the_help_works_on_every_device(gf, photo, has_gpu, name):
    assert gf.ok("help", name) == gf.ok(name, "--help") == gf.ok("-h", name)
    example = re.search(r"Example:\n  gpufilter (.*)", gf.ok("help", name).decode())[1]
    Image.fromarray(photo[::-1]).save(gf.dir / "other.png")
    files = set()
    for device in ["ref", "cpu", "auto"]:
        assert gf.ok(*shlex.split(example), "--device", device) == b""
        files.add((gf.dir / "out.png").read_bytes())
    assert len(files) == 1
    if has_gpu:  # whose PNG encoder has other bytes
        expected = pixels(gf.dir / "out.png")
        assert gf.ok(*shlex.split(example), "--device", "cuda") == b""
        assert np.array_equal(pixels(gf.dir / "out.png"), expected)


def test_a_chain_equals_its_pipeline(gf, photo):
    piped = (gf.dir / "in.png").read_bytes()
    stages = ["gray", "box --radius 2", "transpose", "sobel --scale=2"]
    for stage in stages:
        piped = gf.ok(*stage.split(), "-", "-", input=piped)
    assert gf.ok("run", " | ".join(stages), "in.png", "-") == piped


def test_chains_quote_like_a_shell(gf, photo):
    (gf.dir / "a b|'c.png").write_bytes((gf.dir / "in.png").read_bytes())
    for name in ['"a b|\'c.png"', r"a\ b\|\'c.png", r"'a b|'\''c.png'"]:
        gf.ok("run", f"mix --with {name}|convert \\\n --depth 8", "in.png", "out.png")
        assert np.array_equal(pixels(gf.dir / "out.png"), photo)


@pytest.mark.parametrize("extension", ["png", "jpg", "ppm"])
def test_threads_and_instruction_levels_give_the_same_file(gf, photo, extension):
    args = ["run", "box --radius 9 | sobel", "in.png", "-", "--format", extension]
    expected = gf.ok(*args, "--threads", 1)
    assert gf.ok(*args, "--threads", 7) == expected
    assert gf.ok(*args, env={"GPUFILTER_ISA": "baseline"}) == expected


def test_options_go_anywhere(gf, photo):
    expected = gf.ok("box", "--radius", 3, "in.png", "-")
    assert gf.ok("--radius=3", "box", "in.png", "-") == expected
    assert gf.ok("--device", "cpu", "box", "in.png", "-", "--radius", 3) == expected
    gf.ok("--layout", "gray", "--strip", "convert", "in.png", "out.png")
    for name in ["-x.png", "--radius"]:
        (gf.dir / name).write_bytes((gf.dir / "in.png").read_bytes())
    assert gf.ok("box", "-x.png", "--radius", 3, "-") == expected
    assert gf.ok("box", "--radius", 3, "--", "--radius", "-") == expected


def test_choices_may_be_spelt_as_in_other_tools(gf, photo):
    def blend(gravity, mode, chroma):
        options = ["--gravity", gravity, "--mode", mode, "--subsampling", chroma, "--at", "9,9"]
        return gf.ok("blend", "in.png", "in.png", "-", "--format", "jpg", *options)

    expected = blend("southeast", "color-burn", "4:4:4")
    assert blend("South-East", "ColorBurn", "444") == expected != blend("south", "over", "420")
    assert "4 or 8" in gf.fails("label", "--connectivity", "-4", "in.png", "out.png")


@pytest.mark.parametrize("name", ["blend", "mix"])
def test_a_second_input_may_be_an_argument_or_a_pipe(gf, photo, name):
    Image.fromarray(photo[::-1]).save(gf.dir / "b.png")
    expected = gf.ok(name, "--with", "b.png", "in.png", "-")
    assert gf.ok(name, "in.png", "b.png", "-") == expected
    assert gf.ok(name, "in.png", "-", "-", input=(gf.dir / "b.png").read_bytes()) == expected


def test_the_input_may_be_the_output(gf, photo):
    gf.ok("transpose", "in.png", "in.png")
    assert np.array_equal(pixels(gf.dir / "in.png"), photo.transpose(1, 0, 2))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(gf, photo, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(photo).save(gf.dir / "in.jpg", exif=exif, subsampling=0)
    gf.ok("convert", "in.jpg", "stored.png", "--no-orient")
    stored = Image.fromarray(pixels(gf.dir / "stored.png"))
    assert stored.size == (400, 300)
    stored.info["exif"] = exif.tobytes()
    gf.ok("convert", "in.jpg", "out.png")
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(pixels(gf.dir / "out.png"), upright)
    assert json.loads(gf.ok("info", "--json", "in.jpg"))["height"] == upright.shape[0]


def test_bgr_changes_no_colour(gf, photo):
    chain = "blend --with in.png --at 9,9 --mode multiply | swizzle --order gbr | gray | sobel"
    gf.ok("run", chain, "in.png", "direct.png")
    report = gf.run("run", chain, "in.png", "opencv.png", "--codec", "opencv", "-v").stderr
    assert b"400x300 bgr 8-bit" in report
    assert np.array_equal(pixels(gf.dir / "direct.png"), pixels(gf.dir / "opencv.png"))


def test_opencv_bgr_goes_to_the_gpu_as_it_is(gf, photo, gpu, opencv):
    gf.ok("sobel", "in.png", "direct.png", "--device", "ref")
    done = gf.run("sobel", "in.png", "opencv.png", "--codec", "opencv", "--device", "cuda", "-v")
    assert b"uploaded 400x300 bgr 8-bit" in done.stderr
    assert b"wrote 400x300 bgr 8-bit" in done.stderr
    assert np.array_equal(pixels(gf.dir / "direct.png"), pixels(gf.dir / "opencv.png"))


@pytest.mark.parametrize("name", ["kodim20.png", "table-10mp.jpg"])
def test_photographs_through_the_gpu(gf, corpus, gpu, name):
    chain = "box --radius 3 | sobel | transpose"
    args = ["run", chain, corpus / "photos" / name, "-", "--format=ppm"]
    assert gf.ok(*args, "--device", "cuda") == gf.ok(*args, "--device", "cpu")


def test_verify_compares_every_device(gf, photo, has_gpu):
    report = json.loads(gf.ok("verify", "box --radius 2 | sobel", "in.png", "--json"))
    names = [device["device"] for device in report["devices"]]
    assert names[:3] == ["ref", "cpu"] + ["cuda:0"] * has_gpu
    assert report["same"] and all(device["same"] for device in report["devices"])
    assert b"same bytes" in gf.ok("verify", "sobel", "in.png")


def test_info(gf, photo):
    assert gf.ok("info", "in.png") == b"in.png: png 400x300 rgb 8-bit\n"
    done = gf.run("info", "--json", "missing.png", "in.png")
    assert done.returncode == 2 and b"missing.png" in done.stderr
    expected = {"format": "png", "width": 400, "height": 300, "layout": "rgb", "depth": 8}
    assert json.loads(done.stdout) == {"file": "in.png", "orientation": 1, **expected}


def test_file_names_stay_text(gf, photo):
    name = b'a"\\\n\x1b[2J\xff\xc3\xa9.png'
    os.rename(gf.dir / "in.png", os.fsencode(gf.dir) + b"/" + name)
    assert json.loads(gf.ok("info", "--json", name))["file"] == 'a"\\\n\x1b[2J\ufffdé.png'
    assert gf.ok("info", name).startswith('a"\\\\x0a\\x1b[2J\\xffé.png: png'.encode())
    assert "\x1b" not in gf.fails("info", name + b"x")


def test_devices(gf):
    listing = json.loads(gf.ok("devices", "--json", "--threads", 3))
    assert [device["device"] for device in listing["devices"]][:2] == ["ref", "cpu"]
    assert listing["threads"] == 3
    one_cpu = {min(os.sched_getaffinity(0))}
    assert b"threads 1\n" in gf.ok("devices", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))


def test_verbose_names_the_device_and_the_times(gf, photo):
    done = gf.run("sobel", "in.png", "out.png", "-v", env={"GPUFILTER_DEVICE": "ref"})
    assert done.returncode == 0 and done.stdout == b""
    for word in [b"device ref", b"decode", b"upload", b"kernels", b"download", b"encode"]:
        assert word in done.stderr


@pytest.mark.parametrize("line", ["stats in.png", "diff in.png in.png", "regress . ."])
def test_commands_that_report_name_their_device_too(gf, photo, line):
    done = gf.run(*line.split(), "-v", "--device", "ref", "--threads", 1)
    assert done.stderr.startswith(b"gpufilter: device ref (plain loops), 1 thread: ")


def test_version(gf):
    assert re.fullmatch(rb"gpufilter \d+\.\d+\.\d+\n", gf.ok("--version"))


@pytest.mark.parametrize(
    "line, words",
    [
        ("", "no command"),
        ("sobl in.png out.png", "did you mean 'sobel'"),
        ("sobel in.png", "usage: gpufilter sobel"),
        ("sobel in.png in.png out.png", "usage: gpufilter sobel"),
        ("--verbos sobel in.png out.png", "sobel: unknown option '--verbos'; did you mean"),
        ("--raduis 2 box in.png out.png", "did you mean '--radius'"),
        ("-- --strip sobel out.png", "unknown command '--strip'"),
        ("box -radius 2 in.png out.png", "'-radius' is not an option"),
        ("sobel '' out.png", "sobel: argument 1 cannot be empty"),
        ("field x in.png out.png", "usage: gpufilter field"),
        ("run 'field x' in.png out.png", "field reads no image, so leave out IN"),
        ("blend --with in.png in.png in.png out.png", "TOP is given twice"),
        ("box --raduis 2 in.png out.png", "did you mean '--radius'"),
        ("run 'box --bogus' in.png out.png", "see 'gpufilter help box'"),
        ("verify 'blend --with -' -", "only one input can be '-'"),
        ("box --radius 1001 in.png out.png", "from 0 to 1000"),
        ("box --radius 1.5 in.png out.png", "whole number"),
        ("box in.png out.png --radius", "needs a value"),
        ("box --border mirror in.png out.png", "replicate, reflect101, wrap or constant"),
        ("sobel --scale nan in.png out.png", "--scale must be a number"),
        ("sobel --no-orient=1 in.png out.png", "takes no value"),
        ("sobel --device gpu in.png out.png", "--device must be auto, cpu"),
        ("sobel --device cuda:99 in.png out.png", "cuda:99"),
        ("sobel --threads 0 in.png out.png", "from 1 to"),
        ("sobel --max-pixels 100 in.png out.png", "in.png: 400x300 is over --max-pixels"),
        ("blend in.png out.png", "--with is required"),
        ("blend in.png missing.png out.png", "missing.png: No such file"),
        ("mix - - out.png", "only one input"),
        ("run 'transpose | mix --with in.png' in.png out.png", "300x400 and in.png is 400x300"),
        ("run 'gray || sobel' in.png out.png", "stage 2 of the chain is empty"),
        ("run 'gray sobel' in.png out.png", "unexpected 'sobel'"),
        ("run 'gray | bxo' in.png out.png", "did you mean 'box'"),
        ('run "mix --with \'a" in.png out.png', "column 12"),
        ("swizzle --order rgbx in.png out.png", "letters r, g, b and a"),
        ("crop --area 400x300+1+0 in.png out.png", "not inside the 400x300 image"),
        ("crop --area 10x10+1 in.png out.png", "--area must be"),
        ("sobel missing.png out.png", "missing.png: No such file"),
        ("sobel empty.png out.png", "empty.png: "),
        ("sobel cut.png out.png", "cut.png: "),
        ("crop --area 1x1+0+0 cut.png out.png", "cut.png: "),
        ("sobel in.png out.xyz", "out.xyz: unknown output format"),
        ("sobel in.png nowhere/out.png", "nowhere/out.png: No such file"),
        ("sobel in.png /dev/full --format png", "No space left"),
        ("help nothing", "unknown command"),
    ],
)
def test_bad_input_gets_one_line_and_harms_nothing(gf, photo, line, words):
    (gf.dir / "empty.png").write_bytes(b"")
    (gf.dir / "cut.png").write_bytes((gf.dir / "in.png").read_bytes()[:-2000])
    (gf.dir / "out.png").write_bytes(b"precious")
    before = sorted(os.listdir(gf.dir))
    assert words in gf.fails(*shlex.split(line), stdin=subprocess.DEVNULL)
    assert (gf.dir / "out.png").read_bytes() == b"precious"
    assert sorted(os.listdir(gf.dir)) == before


def test_cuda_never_falls_back(gf, photo):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert "cuda:0" in gf.fails("sobel", "--device", "cuda", "in.png", "out.png", env=hidden)
    gf.ok("sobel", "in.png", "out.png", env=hidden)


def test_out_of_memory_is_an_error(gf):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    if gf.run("--version", preexec_fn=limit).returncode != 0:
        pytest.skip("sanitizers need more address space than the limit")
    with open(gf.dir / "big.pgm", "wb") as file:
        file.write(b"P5 20000 20000 255\n")
        file.truncate(file.tell() + 20000 * 20000)
    message = gf.fails("transpose", "big.pgm", "out.png", "--threads", 2, preexec_fn=limit)
    assert "big.pgm: out of memory" in message
    assert not (gf.dir / "out.png").exists()


def test_a_closed_pipe_is_an_error(gf, photo):
    reading, writing = os.pipe()
    os.close(reading)
    for line in ["sobel in.png -", "info in.png", "batch gray . out --json", "manual"]:
        assert "standard output: Broken pipe" in gf.fails(*line.split(), stdout=writing)
    os.close(writing)


def test_no_file_takes_the_place_of_a_closed_stream(gf, photo):
    error = gf.fails("batch", "gray", ".", "out", "--json", preexec_fn=lambda: os.close(1))
    assert "standard output" in error
    (records,) = (gf.dir / "out/.gpufilter").glob("*.records")
    assert b'"status"' not in records.read_bytes()

    # The warning of a second frame is printed while the output is open.
    frame = Image.fromarray(photo)
    frame.save(gf.dir / "two.tif", save_all=True, append_images=[frame])
    gf.ok("convert", "two.tif", "out.ppm", preexec_fn=lambda: os.closerange(0, 3))
    assert np.array_equal(pixels(gf.dir / "out.ppm"), photo)


def test_images_are_not_written_to_a_terminal(gf, photo):
    near, far = os.openpty()
    assert "terminal" in gf.fails("sobel", "in.png", "-", stdout=far)
    os.close(near)
    os.close(far)


def test_info_goes_on_past_an_empty_name(gf, rng):
    gf.save("in.npy", noise(rng, (3, 4, 3)))
    done = gf.run("info", "", "in.npy")
    assert done.returncode == 2 and b"in.npy" in done.stdout


@pytest.mark.parametrize("lead", ["", "a", "ab"])
def test_a_long_name_is_shortened_between_characters(gf, lead):
    message = gf.fails("sobel", lead + "/".join(["€" * 60] * 3) + lead, "out.png")
    assert "..." in message and "No such file" in message
    assert set(message.split(": ")[1]) <= set("ab€/.")


@pytest.mark.parametrize(
    "command", [["stats", "-"], ["convert", "-", "out.npy"], ["verify", "invert", "-"]]
)
def test_frames_that_are_left_in_a_pipe_earn_a_warning(gf, command):
    frame = b"P5 2 1 255 ab"
    assert gf.run(*command, input=frame).stderr == b""
    for second in frame, frame[:5]:
        done = gf.run(*command, input=frame + second)
        assert done.returncode == 0 and b"only the first frame" in done.stderr
