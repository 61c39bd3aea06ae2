"""Recent system calls fail, as on an old kernel or in a container that forbids them."""

import subprocess

import pytest
from batches import assert_inverted, plant
from support import PROGRAM, strace


def without(calls, error="ENOSYS"):
    return strace(f"--inject={calls}:error={error}")


@pytest.mark.parametrize("error", ["ENOSYS", "EPERM"])
def test_a_batch_keeps_its_records_without_statx_and_getrandom(gf, error):
    pictures = plant(gf.dir / "src", ["a.png"])
    command = [*without("statx,getrandom", error), PROGRAM, "batch", "invert", "src", "dst"]
    for status in b'"done"', b'"skipped"':
        assert status in subprocess.check_output([*command, "--json"], cwd=gf.dir)
    assert_inverted(gf.dir / "dst", pictures)


@pytest.mark.parametrize("has_statx", [True, False])
def test_mounts_are_told_apart(gf, has_statx):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    for name in "one", "other":
        (gf.dir / name).mkdir()
    mount = "mount --bind other other"
    if subprocess.run([*private, mount], cwd=gf.dir, capture_output=True).returncode:
        pytest.skip("a folder cannot be mounted here")
    plant(gf.dir / "src", ["a.png"])
    script = f'{mount}; for to in one/a one/b other/a; do "$@" batch invert src $to; done'
    command = [*private, script, "sh", *([] if has_statx else without("statx")), PROGRAM]
    subprocess.run(command, cwd=gf.dir, check=True, capture_output=True)

    def identity(destination):
        (journal,) = (gf.dir / destination / ".gpufilter").rglob("*.records")
        return journal.name.split("-")[0]

    assert identity("one/a") == identity("one/b") != identity("other/a")


def test_opencv_stays_quiet_without_close_range(gf, opencv):
    gf.ok("field", "x", "whole.jp2", "--size=64x64")
    file = (gf.dir / "whole.jp2").read_bytes()
    start = file.index(b"\xff\x52")  # the coding style, which OpenJPEG complains about
    (gf.dir / "bad.jp2").write_bytes(file[: start + 4] + b"\xff" * 8 + file[start + 12 :])

    def convert(name, calls):
        command = [*without(calls), PROGRAM, "convert", name, "out.png"]
        done = subprocess.run(command, cwd=gf.dir, capture_output=True, text=True)
        return done.returncode, done.stderr

    assert convert("bad.jp2", "close_range") == (2, gf.fails("convert", "bad.jp2", "out.png"))
    assert convert("whole.jp2", "close_range,unshare") == (0, "")
