"""Records know outputs by their content, through moves, copies, power cuts and upgrades."""

import lzma
import os
import shutil
import signal
import subprocess
import time

import pytest
from batches import (
    IN_PLACE,
    assert_inverted,
    batch,
    edit_records,
    journals,
    numbered,
    plant,
    records,
    start,
    to_version_1,
    tree,
)
from support import PROGRAM, strace

CHANGED, CHECKSUM, MOUNT = 7, 8, 10  # among the fields after a line's hash


def shell(gf, script):
    time.sleep(0.02)  # file times move in ticks
    subprocess.run(["sh", "-ec", script], cwd=gf.dir, check=True)


def in_place(gf, root, *args, **options):
    return batch(gf, "--in-place", *args, roots=(root, root), **options)


def files_read(gf, *args):
    log = gf.dir / "log"
    command = [*strace("--trace=openat", "-o", log), PROGRAM, "batch", "invert", *args]
    subprocess.run(command, cwd=gf.dir, check=True)
    return log.read_text().count('.ppm"')


def test_the_checksum_is_that_of_xz(gf):
    plant(gf.dir / "src", ["a.ppm", "b.tif"], (300, 400))
    batch(gf)
    assert len(records(gf.dir / "dst")) == 4
    for fields in records(gf.dir / "dst"):
        stream = lzma.compress((gf.dir / "dst" / fields[-1]).read_bytes(), preset=0)
        index_size = 4 * (int.from_bytes(stream[-8:-4], "little") + 1)
        check = stream[: -12 - index_size][-8:]
        assert int(fields[CHECKSUM], 16) == int.from_bytes(check, "little")


@pytest.mark.parametrize(
    ("script", "root"),
    [
        ("mv src new", "new"),
        ("cp -r src new", "new"),
        ("mkdir new; tar -C src -c . | tar -C new -x", "new"),
        ("mv src/d0 src/d1/moved; mv src/d2/2.ppm src/renamed.ppm", "src"),
        ("cp -r src/d0 src/copy", "src"),
        ("touch src/*/*", "src"),
        ("true", "src/d1"),
        ("cp -r src/d0 src/d1/copy", "src/d1/copy"),
        ("mkdir top; cp -r src top/deep", "top"),
        ("mv src/d0 d0", "."),
    ],
)
def test_in_place_filters_nothing_twice(gf, script, root):
    plant(gf.dir / "src", numbered(6))
    in_place(gf, "src")
    shell(gf, script)
    names = {name for name in tree(gf.dir / root) if name.endswith(".ppm")}
    assert in_place(gf, root, "--dry-run") == {"skipped": names}
    assert in_place(gf, root) == {"skipped": names}
    assert files_read(gf, root, root, "--in-place") == 0


@pytest.mark.parametrize("listed", [False, True])
def test_in_place_on_a_subdirectory_and_then_its_parent(gf, listed):
    pictures = plant(gf.dir / "src", ["a.ppm", "d/e/b.ppm", "d/e/f/c.ppm", "g/h.ppm"])
    in_place(gf, "src/d/e")
    (gf.dir / "list").write_text("\n".join(pictures))
    found = in_place(gf, "src", *["--files=list"] * listed)
    assert found == {"done": {"a.ppm", "g/h.ppm"}, "skipped": {"d/e/b.ppm", "d/e/f/c.ppm"}}
    assert_inverted(gf.dir / "src", pictures)


def test_a_name_that_is_used_again(gf):
    plant(gf.dir / "src", ["a.ppm"])
    in_place(gf, "src")
    (gf.dir / "src/a.ppm").rename(gf.dir / "src/first.ppm")
    plant(gf.dir / "src", ["a.ppm"], (8, 6))
    assert in_place(gf, "src", "--include=a.ppm") == {"done": {"a.ppm"}}
    assert in_place(gf, "src") == {"skipped": {"a.ppm", "first.ppm"}}


def test_an_input_that_equals_another_output_is_still_filtered(gf):
    (gf.dir / "src").mkdir()
    gf.ok("convert", gf.save("a.npy", plant(gf.dir, ["a.png"])["a.png"]), "src/a.ppm")
    gf.ok("invert", "src/a.ppm", "src/b.ppm")
    time.sleep(0.02)
    in_place(gf, "src", "--include=a.ppm")
    assert (gf.dir / "src/a.ppm").read_bytes() == (gf.dir / "src/b.ppm").read_bytes()
    assert in_place(gf, "src") == {"skipped": {"a.ppm"}, "done": {"b.ppm"}}


def test_outputs_in_another_format_are_known_after_a_move(gf):
    plant(gf.dir / "src", ["d/a.ppm"])
    in_place(gf, "src", "--format=png")
    shell(gf, "mv src/d src/e")
    assert in_place(gf, "src", "--format=png") == {"skipped": {"e/a.ppm"}, "ignored": {"e/a.png"}}
    shell(gf, "cp -r src/e src/f; rm -r src/e")
    assert in_place(gf, "src", "--format=png") == {"done": {"f/a.ppm"}, "ignored": {"f/a.png"}}


def lose_bytes(path, fill):
    before = path.stat()
    with open(path, "r+b") as file:
        file.write(fill(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("fill", [bytes, os.urandom, lambda size: b"P6\n8 6\n255\n" + bytes(9)])
@pytest.mark.parametrize("reboot", [False, True])
def test_a_power_cut(gf, fill, reboot):
    """With `reboot`, no stamp differs from its record: only the mount does."""
    target = gf.dir / "dst"
    pictures = plant(gf.dir / "src", ["a.ppm", "b.ppm"])
    batch(gf)
    time.sleep(0.02)
    lose_bytes(target / "a.ppm", fill)

    def rebooted(fields):
        fields[CHANGED] = f"{(target / fields[-1]).stat().st_ctime_ns:016x}"
        fields[MOUNT] = f"{int(fields[MOUNT], 16) ^ 2:016x}"
        return fields

    if reboot:
        edit_records(target, rebooted)
    assert batch(gf) == {"done": {"a.ppm"}, "skipped": {"b.ppm"}}
    assert_inverted(target, pictures)
    assert files_read(gf, "src", "dst") == 0
    latest = max(fields for fields in records(target) if fields[-1] == "b.ppm")
    assert (int(latest[MOUNT], 16) == 0) == reboot


def test_a_power_cut_that_takes_the_records_too(gf):
    target = gf.dir / "dst"
    pictures = plant(gf.dir / "src", ["empty.ppm", "zeros.ppm", "whole.ppm", "theirs.ppm"])
    batch(gf)
    if not os.listxattr(target / "whole.ppm"):
        pytest.skip("this file system has no extended attributes")
    os.truncate(journals(target)[0], 0)
    os.truncate(target / "empty.ppm", 0)
    lose_bytes(target / "zeros.ppm", bytes)
    gf.ok("gray", "src/theirs.ppm", "dst/theirs.ppm")
    assert batch(gf, status=2) == {"done": set(pictures) - {"theirs.ppm"}, "failed": {"theirs.ppm"}}


def test_a_first_run_syncs_nothing_and_a_rerun_reads_nothing(gf):
    plant(gf.dir / "src", numbered(6))
    killer = strace("--inject=fsync,fdatasync,syncfs,sync:signal=KILL")
    subprocess.run([*killer, PROGRAM, "batch", "invert", "src", "dst"], cwd=gf.dir, check=True)
    assert files_read(gf, "src", "dst") == 0
    shell(gf, "touch dst/d0/0.ppm")
    assert files_read(gf, "src", "dst") == 1


@pytest.mark.parametrize("target", ["dst", "src"])
def test_version_1_is_migrated(gf, target):
    pictures = plant(gf.dir / "src", numbered(4))
    how = {"roots": ("src", target)}
    batch(gf, "--in-place", **how)
    to_version_1(gf.dir / target)
    assert batch(gf, "--in-place", **how) == {"skipped": set(pictures)}
    assert [path.read_text().split("\n")[0] for path in journals(gf.dir / target)] == [
        "gpufilter-records 2"
    ]
    shell(gf, f"touch {target}/*/*")
    assert batch(gf, "--in-place", **how) == {"skipped": set(pictures)}
    assert_inverted(gf.dir / target, pictures)


def test_the_outputs_of_version_1_may_be_replaced(gf):
    names = set(plant(gf.dir / "src", ["a.png", "b.png", "c.png"]))
    batch(gf)
    to_version_1(gf.dir / "dst")
    plant(gf.dir / "src", ["a.png"], (9, 9))
    lose_bytes(gf.dir / "dst/b.png", bytes)
    os.utime(gf.dir / "dst/c.png", (0, 0))
    assert batch(gf) == {"done": names}
    to_version_1(gf.dir / "dst")
    assert batch(gf, chain="gray") == {"done": names}


@pytest.mark.parametrize(
    ("script", "chain", "status"),
    [
        ("mv src new; mv new/d new/e", "invert", "skipped"),
        ("mkdir new; tar -C src -c . | tar -C new -x", "invert", "skipped"),
        ("cp -r src new", "transpose | crop --area 5x5+0+0", "skipped"),
        ("cp -r src new", "invert", "failed"),
    ],
)
def test_version_1_in_place_filters_nothing_twice(gf, script, chain, status):
    plant(gf.dir / "src", ["d/a.ppm"])
    time.sleep(0.02)
    in_place(gf, "src", chain=chain)
    to_version_1(gf.dir / "src")
    shell(gf, script)
    assert set(in_place(gf, "new", chain=chain, status=2 * (status == "failed"))) == {status}


@pytest.mark.parametrize("target", ["dst", "src"])
def test_records_do_not_pile_up(gf, rng, target):
    names = list(plant(gf.dir / "src", numbered(12)))
    how = {"roots": ("src", target)}
    batch(gf, "--in-place", **how)
    for run in range(50):
        redone = set(rng.choice(names, 2))
        plant(gf.dir / "src", sorted(redone), (7 + run, 8))
        assert batch(gf, "--in-place", **how) == {"done": redone, "skipped": set(names) - redone}
        assert len(journals(gf.dir / target)) <= 5
        assert len(records(gf.dir / target)) <= (7 if target == "src" else 3) * len(names)


def test_the_records_of_old_names_are_dropped(gf):
    plant(gf.dir / "src/0", ["a.ppm", "b.ppm"])
    in_place(gf, "src")
    for run in range(6):
        (gf.dir / f"src/{run}").rename(gf.dir / f"src/{run + 1}")
        assert set(in_place(gf, "src")) == {"skipped"}
    assert sorted(fields[-1] for fields in records(gf.dir / "src")) == ["6/a.ppm", "6/b.ppm"]


def test_a_journal_is_merged_only_once_its_run_has_ended(gf):
    """Reports with long names fill the pipe, so the first run waits."""
    names = plant(gf.dir / "src", [f"{'d' * 250}/" * 3 + f"{i}.ppm" for i in range(30)])
    process = start(gf, "invert", "src", "dst", "--json", "--threads=1", pipesize=4096)
    process.stdout.peek(1)
    process.send_signal(signal.SIGSTOP)
    (live,) = journals(gf.dir / "dst")
    assert batch(gf, "--force") == {"done": set(names)}
    assert live.exists()
    process.kill()
    process.communicate()
    batch(gf, "--force")
    assert len(journals(gf.dir / "dst")) == 1


def test_shards_that_merge_together_lose_no_record(gf):
    names = list(plant(gf.dir / "src", numbered(24)))
    args = "invert", "src", "src", "--in-place"
    pictures = {}
    for run in range(8):
        pictures |= plant(gf.dir / "src", names[run % 4 :: 4] if run else names, (6 + run, 8))
        shards = [start(gf, *args, f"--shard={i}/6") for i in range(6)]
        assert [shard.communicate() for shard in shards] == [(b"", b"")] * 6
        assert_inverted(gf.dir / "src", pictures)
    shutil.copytree(gf.dir / "src", gf.dir / "copy")
    assert set(in_place(gf, "copy")) == set(batch(gf, "--in-place", **IN_PLACE)) == {"skipped"}
