"""A full disk, a closed pipe or a signal, in every format that can be written."""

import os
import resource
import signal
import subprocess

import pytest
from support import PROGRAM, noise, strace, writable_formats

pytestmark = pytest.mark.parametrize("extension", writable_formats())

# OpenCV 4.6 leaks a row when it cannot write one.
ALLOWANCES = {"hdr": {"ASAN_OPTIONS": "detect_leaks=0"}}


def size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_write_that_cannot_finish(gf, rng, extension):
    source, old = gf.save("in.npy", noise(rng, (90, 120, 3))), gf.dir / f"old.{extension}"
    gf.ok("convert", source, old)
    before = {path: path.read_bytes() for path in gf.dir.iterdir()}

    size = len(before[old])
    for room, output in [(size // 2, f"new.{extension}"), (size - 1, old.name)]:
        limited = {"preexec_fn": size_limit(room), "env": ALLOWANCES.get(extension)}
        assert output in gf.fails("convert", source, output, **limited)

    to_stdout = "convert", source, "-", "--format", extension
    with open("/dev/full", "wb") as full:
        assert "No space left" in gf.fails(*to_stdout, stdout=full)

    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in gf.fails(*to_stdout, stdout=writer)
    os.close(writer)

    # The bytes are all written by the time of this call, but not yet in place.
    command = [*strace("--inject=fsync:signal=TERM"), PROGRAM, "invert", old, old]
    command += ["--raw=120x90:rgb"] * (extension == "raw")
    assert subprocess.run(command).returncode == -signal.SIGTERM

    assert {path: path.read_bytes() for path in gf.dir.iterdir()} == before
