"""What a replaced file passes on, and the question before a glob's last match is replaced."""

import ctypes
import os
import shutil
import subprocess

import pytest
from batches import plant
from support import PROGRAM, strace


@pytest.fixture
def xattrs(gf):
    try:
        os.setxattr(gf.dir, "user.probe", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")


def setfacl(*args):
    if not shutil.which("setfacl") or subprocess.run(["setfacl", *args]).returncode:
        pytest.skip("ACLs cannot be set here")


def getfacl(path):
    return subprocess.check_output(["getfacl", "-cpnE", path], text=True).split()


def attributes(path):
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


@pytest.mark.parametrize("command", ["invert d/a.png d/a.png", "batch invert d d --in-place"])
@pytest.mark.parametrize("acl", ["u::rw,g::r,o::-", "u::rw,u:1234:rw,g::-,m::rw,o::-"])
def test_the_acl_and_attributes_are_kept(gf, xattrs, command, acl):
    path = gf.dir / "d/a.png"
    plant(path.parent, [path.name])
    setfacl("--set", acl, path)
    setfacl("-m", "d:u:4321:rwx", path.parent)
    os.setxattr(path, "user.xdg.tags", b"holiday\0\xff")
    os.setxattr(path, "user.empty", b"")
    before = getfacl(path), attributes(path), path.stat().st_mode, path.read_bytes()
    gf.ok(*command.split())
    assert (getfacl(path), attributes(path), path.stat().st_mode) == before[:3]
    assert path.read_bytes() != before[3]


def without_chown():
    drop_from_bounding_set, capability = 24, 0
    ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("u::rw,g::rw,o::r", "user::rw- group::r-- other::r--"),
        ("u::rw,g::-,o::r", "user::rw- group::--- other::---"),
        (
            "u::rw,u:9:r,u:2000:r,g::rw,g:7:-,m::r,o::rw",
            "user::rw- user:9:r-- user:1234:rw- user:2000:r-- group::--- group:7:--- mask::r-- "
            "other::r--",
        ),
    ],
)
def test_nobody_gains_if_owner_and_group_cannot_be_kept(gf, before, after):
    path = gf.dir / "a.png"
    plant(gf.dir, [path.name])
    os.chown(path, 1234, 5678)
    setfacl("--set", before, path)
    gf.ok("invert", path, path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    gf.ok("invert", path, path, preexec_fn=without_chown)
    assert path.stat().st_gid != 5678
    assert getfacl(path) == after.split()


def test_a_draft_starts_private(gf):
    plant(gf.dir, ["a.png"])
    log = gf.dir / "log"
    command = [*strace("--trace=openat", "-o", log), PROGRAM, "invert", "a.png", "a.png"]
    subprocess.run(command, cwd=gf.dir, check=True)
    made = [
        line for line in log.read_text().splitlines() if "O_TMPFILE" in line or "O_CREAT" in line
    ]
    assert made and all(", 0600)" in line for line in made)


def test_an_attribute_that_cannot_be_copied_is_an_error(gf, xattrs):
    plant(gf.dir, ["a.png"])
    os.setxattr(gf.dir / "a.png", "user.rating", b"5")
    before = (gf.dir / "a.png").read_bytes()
    command = [*strace("--inject=fsetxattr:error=ENOSPC"), PROGRAM, "invert", "a.png", "a.png"]
    done = subprocess.run(command, cwd=gf.dir, capture_output=True)
    assert done.returncode == 2
    assert b"a.png: its extended attribute user.rating cannot be kept" in done.stderr
    assert (gf.dir / "a.png").read_bytes() == before


def on_terminal(gf, line, answer=b"n\n"):
    """Whether it asked, and whether it replaced the last file."""
    near, far = os.openpty()
    os.write(near, answer)
    output = gf.dir / line.split()[-1]
    before = output.stat().st_ino
    done = gf.run(*line.split(), stdin=far, stderr=far)
    os.write(far, b"done")
    shown = b""
    while not shown.endswith(b"done"):
        shown += os.read(near, 4096)
    os.close(far)
    os.close(near)
    replaced = output.stat().st_ino != before
    assert done.returncode == (0 if replaced else 2), shown
    return b"[y/N]" in shown, replaced


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("gray a.png b.png", True),
        ("gray a.png C.PNG", True),
        ("run gray a.png b.png", True),
        ("mix C.PNG a.png b.png", True),
        ("gray d/x.jpg d/y.png", True),
        ("gray e/[z].png f/[z].png", True),
        ("gray --overwrite a.png b.png", False),
        ("gray b.png a.png", False),
        ("gray a.png a.png", False),
        ("gray a.png d/y.png", False),
        ("gray a.png b.ppm", False),
        ("mix b.png a.png b.png", False),
        ("field x --size=2x2 b.png", False),
    ],
)
def test_a_terminal_is_asked_about_a_glob(gf, line, asks):
    plant(gf.dir, ["a.png", "b.png", "C.PNG", "b.ppm", "d/x.jpg", "d/y.png"])
    plant(gf.dir, ["e/[z].png", "f/[z].png"])
    assert on_terminal(gf, line) == (asks, not asks)


@pytest.mark.parametrize(("answer", "yes"), [(b"y\n", 1), (b"YES\n", 1), (b"\n", 0), (b"\4", 0)])
def test_answers(gf, answer, yes):
    plant(gf.dir, ["a.png", "b.png"])
    assert on_terminal(gf, "gray a.png b.png", answer) == (True, yes)


def test_only_an_unchanged_output_of_ours_is_replaced_unasked(gf, xattrs):
    line = "gray a.png b.png"
    plant(gf.dir, ["a.png", "b.png"])
    gf.ok(*line.split())
    assert on_terminal(gf, line) == (False, True)
    plant(gf.dir, ["b.png"], (9, 9))
    assert on_terminal(gf, line) == (True, False)
    gf.ok("invert", "b.png", "b.png")
    assert on_terminal(gf, line) == (True, False)
