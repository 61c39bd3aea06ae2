"""What a rerun skips, and what is left after a batch is stopped."""

import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from batches import (
    IN_PLACE,
    assert_inverted,
    batch,
    journals,
    numbered,
    pixels,
    plant,
    stable_hash,
    start,
    tree,
    wait_until,
)
from PIL import Image
from profiles import P3
from support import PROGRAM, strace


def test_changed_inputs_and_outputs_are_redone(gf):
    source, target = gf.dir / "src", gf.dir / "dst"
    names = set(plant(source, ["same.ppm", "edited.ppm", "swapped.ppm", "lost.ppm", "cut.ppm"]))
    batch(gf)
    time.sleep(0.02)  # file times move in ticks
    os.utime(source / "edited.ppm")
    before = (source / "swapped.ppm").stat()
    shutil.copy(source / "same.ppm", source / "swapped.ppm")
    os.utime(source / "swapped.ppm", ns=(before.st_atime_ns, before.st_mtime_ns))
    (target / "lost.ppm").unlink()
    os.truncate(target / "cut.ppm", 20)
    assert batch(gf) == {"skipped": {"same.ppm"}, "done": names - {"same.ppm"}}
    source.rename(gf.dir / "moved")
    assert batch(gf, roots=("moved", "dst")) == {"skipped": names}
    assert batch(gf, "--force", roots=("moved", "dst")) == {"done": names}
    assert len(journals(target)) == 1


@pytest.mark.parametrize(
    ("chain", "args", "status"),
    [
        ("box   --radius=+2 --border replicate|'sobel' --scale 1.0", [], "skipped"),
        ("box --radius 2 | sobel", ["--device", "ref", "--threads", 1], "skipped"),
        ("box --radius 2 | sobel", ["--max-pixels", 99, "--format", "jpg"], "skipped"),
        ("box --radius 2 | sobel", ["--background", "#fff"], "skipped"),
        ("box --radius 3 | sobel", [], "done"),
        ("sobel | box --radius 2", [], "done"),
        ("box --radius 2 --border wrap | sobel", [], "done"),
        ("box --radius 2 | sobel", ["--quality", 50], "done"),
        ("box --radius 2 | sobel", ["--no-orient"], "done"),
    ],
)
def test_the_recipe_is_what_changes_the_output(gf, chain, args, status):
    plant(gf.dir / "src", ["a.jpg"])
    batch(gf, chain="box --radius 2 | sobel")
    assert batch(gf, *args, chain=chain) == {status: {"a.jpg"}}
    assert batch(gf, chain="box --radius 2 | sobel") == {status: {"a.jpg"}}


def test_files_in_the_recipe_count_by_content(gf):
    plant(gf.dir / "src", ["a.png"])
    plant(gf.dir, ["mark.png", "other.png"])
    for name in "kernel", "twin":
        (gf.dir / name).write_text("1,2,1")
    shutil.copy(gf.dir / "mark.png", gf.dir / "twin.png")
    chain = "convolve --kernel @kernel | blend --with mark.png"
    batch(gf, chain=chain)
    assert set(batch(gf, chain="convolve --kernel @twin | blend --with twin.png")) == {"skipped"}
    (gf.dir / "kernel").write_text("1,3,1")
    assert set(batch(gf, chain=chain)) == {"done"}
    shutil.copy(gf.dir / "other.png", gf.dir / "mark.png")
    assert set(batch(gf, chain=chain)) == {"done"}


def write_version_1_record(gf, recipe, destination):
    for root in {"src", destination}:
        (gf.dir / root / ".gpufilter").mkdir(parents=True)
        (gf.dir / root / "a%.ppm").write_bytes(b"P6 1 1 255 rgb")
    before, after = (gf.dir / "src/a%.ppm").stat(), (gf.dir / destination / "a%.ppm").stat()
    numbers = [1, recipe, before.st_size, before.st_mtime_ns, before.st_ctime_ns]
    numbers += [after.st_size, after.st_mtime_ns]
    line = "".join(f"{number:016x}\t" for number in numbers) + "a%25.ppm\ta%25.ppm"
    journal = gf.dir / destination / ".gpufilter/any.records"
    journal.write_text(f"gpufilter-records 1\n{stable_hash(line):016x}\t{line}\n")
    return journal


@pytest.mark.parametrize(
    ("chain", "args", "recipe"),
    [
        ("invert", [], 0x8A22210D8B604817),
        (
            "box --radius 2 --border wrap | blend --with src/a%.ppm",
            ["--quality", 80],
            0xF36F1452D62EE20D,
        ),
    ],
)
def test_version_1_records_stay_valid(gf, chain, args, recipe):
    journal = write_version_1_record(gf, recipe, "dst")
    assert batch(gf, *args, chain=chain) == {"skipped": {"a%.ppm"}}
    journal.write_text("gpufilter-records 3\n")
    assert "newer gpufilter" in gf.fails("batch", chain, "src", "dst")


@pytest.mark.parametrize(
    ("mark", "options", "recipe"),
    [
        ("mark.bmp", {}, 0x47991C05F214F57E),
        ("mark.tif", {}, 0x47991C05F214F57E),
        ("mark.webp", {"lossless": True}, 0x47991C05F214F57E),
        ("mark.png", {"icc_profile": P3.icc()}, 0xFB2BDDC206BE4415),
    ],
)
def test_version_1_records_keep_a_watermark_from_being_applied_twice(gf, mark, options, recipe):
    Image.new("RGB", (1, 1), (200, 30, 90)).save(gf.dir / mark, **options)
    write_version_1_record(gf, recipe, "src")
    assert batch(gf, "--in-place", chain=f"mix --with {mark}", **IN_PLACE) == {
        "skipped": {"a%.ppm"}
    }


def test_in_place(gf):
    pictures = plant(gf.dir / "src", numbered(4))
    assert batch(gf, "--in-place", **IN_PLACE) == {"done": set(pictures)}
    added = plant(gf.dir / "src", ["new.png"])
    (gf.dir / "src/link.png").symlink_to("new.png")
    found = batch(gf, "--in-place", **IN_PLACE)
    assert found == {"skipped": set(pictures), "done": {"new.png"}, "ignored": {"link.png"}}
    (gf.dir / "src/link.png").unlink()
    assert_inverted(gf.dir / "src", pictures | added)


def test_in_place_is_not_misled_by_the_batch_that_made_the_directory(gf):
    plant(gf.dir / "src", ["a.png"])
    batch(gf)
    assert batch(gf, "--in-place", roots=("dst", "dst")) == {"done": {"a.png"}}


def test_in_place_leaves_the_second_input_alone(gf):
    plant(gf.dir / "src", ["a.png", "mark.png"])
    for status in "done", "skipped":
        found = batch(gf, "--in-place", chain="mix --with src/mark.png | invert", **IN_PLACE)
        assert found == {status: {"a.png"}, "ignored": {"mark.png"}}


def test_in_place_knows_its_outputs_in_another_format(gf):
    original = plant(gf.dir / "src", ["a.ppm"])["a.ppm"]
    args = "--in-place", "--format", "png"
    assert batch(gf, *args, **IN_PLACE) == {"done": {"a.ppm"}}
    assert batch(gf, *args, **IN_PLACE) == {"skipped": {"a.ppm"}, "ignored": {"a.png"}}
    (gf.dir / "src/a.ppm").unlink()
    assert batch(gf, *args, **IN_PLACE) == {"skipped": {"a.png"}}
    assert_inverted(gf.dir / "src", {"a.png": original})


@pytest.mark.parametrize("call", ["pwrite64", "linkat", "renameat"])
def test_in_place_survives_a_kill_at_each_step(gf, call):
    pictures = plant(gf.dir / "src", numbered(4))
    killer = [*strace(f"--inject={call}:signal=KILL:when=3"), PROGRAM, "batch", "--threads=1"]
    killed = subprocess.run([*killer, "invert", "src", "src", "--in-place"], cwd=gf.dir)
    assert killed.returncode == -signal.SIGKILL
    assert set(batch(gf, "--in-place", **IN_PLACE)) == {"skipped", "done"}
    assert_inverted(gf.dir / "src", pictures)


@pytest.mark.parametrize("target", ["dst", "src"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_batch_is_finished_by_a_rerun(gf, number, target):
    """Reports with long names fill the pipe, so the batch cannot end before the signal."""
    pictures = plant(gf.dir / "src", [f"{'d' * 250}/" * 3 + f"{i}.ppm" for i in range(60)])
    args = "invert", "src", target, "--in-place", "--json", "--threads=2"
    process = start(gf, *args, pipesize=4096, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    process.stdout.peek(1)
    process.send_signal(number)
    assert process.communicate()[1] == b""
    assert process.returncode == -number
    if number != signal.SIGKILL:
        assert tree(gf.dir / target) <= set(pictures)
    assert set(batch(gf, "--in-place", roots=("src", target))) == {"skipped", "done"}
    assert_inverted(gf.dir / target, pictures)


def test_a_signal_does_not_wait_for_a_slow_file(gf):
    plant(gf.dir / "src", ["a.ppm"], (30000, 40))
    kernel = ";".join([",".join(str(x * y % 7) for x in range(31)) for y in range(31)])
    chain = " | ".join([f"convolve --kernel {kernel}"] * 4)
    process = start(gf, chain, "src", "dst", "--device", "ref", "--threads", 2)
    wait_until(lambda: journals(gf.dir / "dst"))
    process.terminate()
    assert process.communicate(timeout=60) == (b"", b"")
    assert not tree(gf.dir / "dst") and not journals(gf.dir / "dst")


def test_a_shard_clears_only_its_own_leftovers(gf):
    names = plant(gf.dir / "src", [f"{i}.png" for i in range(6)])
    batch(gf)
    drafts = {name: f".gpufilter-{stable_hash(name):016x}-1-2.tmp" for name in [*names, "old"]}
    for draft in drafts.values():
        (gf.dir / "dst" / draft).write_text("half")
    os.utime(gf.dir / "dst" / drafts["old"], (0, 0))
    others = set(names) - batch(gf, "--shard", "0/2")["skipped"]
    assert others and tree(gf.dir / "dst") == {*names, *(drafts[name] for name in others)}


def test_a_size_limit_that_cuts_outputs_and_records(gf):
    pictures = plant(gf.dir / "src", numbered(12)) | plant(gf.dir / "src", ["big.ppm"], (50, 50))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    found = batch(gf, "--in-place", status=2, preexec_fn=limit, **IN_PLACE)
    assert {"big.ppm"} < found["failed"]
    for name in found["failed"]:
        assert np.array_equal(pixels(gf.dir / "src" / name), pictures[name])
    assert batch(gf, "--in-place", **IN_PLACE) == {
        "skipped": found["done"],
        "done": found["failed"],
    }
    assert_inverted(gf.dir / "src", pictures)


def test_a_full_disk(gf):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=64k none disk"
    (gf.dir / "disk").mkdir()
    if subprocess.run([*private, mount], cwd=gf.dir, capture_output=True).returncode:
        pytest.skip("a private file system cannot be mounted here")
    pictures = plant(gf.dir / "src", numbered(12), (50, 60))
    script = f"""{mount}
        "$0" batch invert src disk 2>errors || cp -r disk full
        mount -o remount,size=1m disk
        "$0" batch invert src disk
        cp -r disk finished"""
    subprocess.run([*private, script, PROGRAM], cwd=gf.dir, check=True)
    written = tree(gf.dir / "full")
    assert (gf.dir / "errors").read_text().count("No space left") == 12 - len(written) < 12
    assert_inverted(gf.dir / "full", {name: pictures[name] for name in written})
    assert_inverted(gf.dir / "finished", pictures)
