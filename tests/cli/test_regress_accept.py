"""`regress --update --accept` takes what was reviewed, or nothing."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from urllib.parse import quote

import pytest
from suites import AWKWARD_NAMES, TREES, canvas, contents, mixed, pair, paste, put, regress
from support import PROGRAM

CHANGED, ADDED, MISSING = "deep/er/changed.png", "fresh/added.png", "old/missing.png"


def review(gf, *names):
    """A list of those images as they are now."""
    images = json.loads(gf.run("regress", *TREES, "--json").stdout)["images"]
    lines = (f"{i['fingerprint']} {quote(i['path'])}\n" for i in images if i["path"] in names)
    return "".join(lines).encode()


def accept(gf, listing, *args):
    return gf.run("regress", *TREES, "--update", "--accept=-", *args, input=listing)


def refused(gf, listing, *args):
    before = sorted(gf.dir.rglob("*")), contents(gf.dir)
    done = accept(gf, listing, *args)
    assert done.returncode == 2 and (sorted(gf.dir.rglob("*")), contents(gf.dir)) == before
    return done.stderr.decode()


def summary_command(gf, *args, env=None):
    summary = gf.run("regress", "--markdown=-", *args, env=env).stdout.decode()
    return re.search(r"```sh\n(.*)\n```", summary, re.S)[1]


def test_only_the_listed_images_are_taken(gf):
    mixed(gf)
    pair(gf, "unreviewed.png", canvas(), canvas((1, 1)))
    pair(gf, "old/unreviewed.png", canvas(), None)
    listing = review(gf, CHANGED, ADDED, MISSING)
    pair(gf, "damaged.png", canvas(), b"")
    expected = contents(gf.dir / "base")
    expected |= {name: (gf.dir / "new" / name).read_bytes() for name in (CHANGED, ADDED)}
    del expected[MISSING]
    assert "only with --prune" in refused(gf, listing)
    done = accept(gf, listing, "--prune")
    assert done.returncode == 0 and b"3 of 3 images accepted" in done.stdout
    assert contents(gf.dir / "base") == expected


@pytest.mark.parametrize("name", [CHANGED, ADDED, MISSING])
def test_accepting_twice_is_harmless(gf, name):
    mixed(gf)
    one, every = review(gf, name), review(gf, CHANGED, ADDED, MISSING)
    for listing in one, one + one, every:
        done = accept(gf, listing, "--prune")
        assert (done.returncode, done.stderr) == (0, b"")
    assert contents(gf.dir / "base") == contents(gf.dir / "new")


SINCE = {
    f"new/{CHANGED} has changed": canvas((3, 3)),
    f"new/{CHANGED} has gone": None,
    f"new/{ADDED} has changed": canvas((3, 3)),
    f"new/{ADDED} has gone": None,
    f"new/{MISSING} has appeared": canvas((2, 2)),
    f"base/{CHANGED} has changed": canvas((3, 3)),
    f"base/{CHANGED} has gone": None,
    f"base/{ADDED} has appeared": canvas(),
    f"base/{MISSING} has changed": canvas(),
}


@pytest.mark.parametrize("event", SINCE)
def test_any_change_since_the_review_stops_it_all(gf, event):
    mixed(gf)
    listing, path = review(gf, CHANGED, ADDED, MISSING), gf.dir / event.split()[0]
    path.unlink() if SINCE[event] is None else put(path, SINCE[event])
    assert f"nothing was updated: {event} since" in refused(gf, listing, "--prune")


def test_what_changes_while_the_update_waits_is_refused(gf):
    """Updates take turns by a lock, and -v prints its line once the images are judged."""
    pair(gf, "a.png", canvas(), canvas((1, 1)))
    put(gf.dir / "list", review(gf, "a.png"))
    lock = os.open(gf.dir / "base", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    command = [PROGRAM, "regress", *TREES, "--update", "--accept=list", "-v"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=gf.dir, **pipes) as process:
        judged = process.stderr.readline()
        theirs = put(gf.dir / "base/a.png", canvas((5, 5))).read_bytes()
        os.close(lock)
        assert b"1 image in" in judged and b"base/a.png has changed" in process.stderr.read()
    assert contents(gf.dir / "base") == {"a.png": theirs}


def test_a_list_reaches_nothing_outside_the_suite(gf):
    mixed(gf)
    line = review(gf, CHANGED)
    assert "not among the images" in refused(gf, line, "--exclude=deep")
    for name in f"../new/{CHANGED}", f"{gf.dir}/new/{CHANGED}", "deep":
        assert "not among the images" in refused(gf, line.replace(CHANGED.encode(), name.encode()))


def test_empty_trees_are_refused(gf):
    pair(gf, "a.png", None, canvas())
    (gf.dir / "base").mkdir()
    listing = review(gf, "a.png")
    (gf.dir / "new/a.png").unlink()
    assert "new/a.png has gone" in refused(gf, listing)


def test_a_file_in_the_place_of_a_listed_directory_is_not_taken(gf):
    mixed(gf)
    put(gf.dir / "new/old", (gf.dir / "new/same.png").read_bytes())
    put(gf.dir / "list", review(gf, MISSING))
    gf.ok("regress", *TREES, "--update", "--prune", "--accept=list")
    assert not (gf.dir / "base/old").exists()


def test_a_directory_that_is_not_entered_does_not_pass_for_a_removal(gf):
    mixed(gf)
    listing = review(gf, MISSING)
    (gf.dir / "new/old").symlink_to("../base/old")
    assert "links to directories" in refused(gf, listing, "--prune")


MISTAKES = {
    b"": "it lists no images",
    b" \r\n\n": "it lists no images",
    b"same.png": "line 1: expected a fingerprint",
    b"\n000000000000-000000000001": "line 2: expected a fingerprint",
    b"000000000000-000000000001 5%.png": "written as %25",
    b"000000000000-000000000001 a%00.png": "written as %25",
    b"000000000000-000000000001 " + b"a" * 5000: "too long",
    b"\0": "not text",
}


def test_mistakes(gf):
    mixed(gf)
    for listing, message in MISTAKES.items():
        assert message in refused(gf, listing)
    assert "--update" in gf.fails("regress", *TREES, "--accept=list")
    assert "list: No such file" in gf.fails("regress", *TREES, "--update", "--accept=list")
    assert "64 MiB" in gf.fails("regress", *TREES, "--update", "--accept=/dev/zero")
    assert "standard input" in refused(gf, b"", "--config=-")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_may_be_saved_on_windows(gf, encoding):
    pair(gf, "café 1.png", canvas(), canvas((1, 1)))
    (image,) = regress(gf, status=1).values()
    listing = f"  {image['fingerprint']}  café 1.png \r\n".encode(encoding)
    assert accept(gf, listing).returncode == 0
    assert contents(gf.dir / "base") == contents(gf.dir / "new")


def test_fingerprints_last(gf):
    """An old report's command must work with a new release. The checksum is CRC-64/XZ."""

    def digest(content):
        crc = 2**64 - 1
        for byte in content:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0xC96C5795D7870F42 * (crc & 1)
        return f"{crc ^ 2**64 - 1:016x}"[:12]

    assert digest(b"123456789") == "995dc9bbdf19"
    sides = b"P5 2 1 255 ab", b"P5 2 1 255 ba"
    pair(gf, "a.pgm", *sides)
    assert regress(gf, status=1)["a.pgm"]["fingerprint"] == "-".join(map(digest, sides))


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_the_command_survives_any_shell_and_any_name(gf, shell):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    trees = "-it's \\\\ $HOME é!", os.fsdecode(b"-new\n```\xe9%s")
    image = put(gf.dir / "image.png", canvas()).read_bytes()
    for name in [*AWKWARD_NAMES, "blank at the end ", "line\n"]:
        put(gf.dir / trees[1] / name, image)
    put(gf.dir / trees[0] / "left out.png", image)
    put(gf.dir / "my settings", b'{"version": 1}')
    options = "--config", "my settings", "--exclude", "left *", "--max-pixels=9999", "--srgb"
    command = summary_command(gf, *options, "--device=ref", "--report=out", "--", *trees)
    assert "--config 'my settings' --exclude 'left *' --srgb --max-pixels 9999 -- " in command
    assert "--device" not in command and "--report" not in command
    done = paste(gf, command, shell)
    assert (done.returncode, done.stderr) == (0, b"")
    assert contents(gf.dir / trees[0]) == contents(gf.dir / trees[1]) | {"left out.png": image}
    assert not (gf.dir / "owned").exists()


def test_a_launcher_may_name_itself(gf):
    mixed(gf)
    command = summary_command(gf, *TREES, env={"GPUFILTER_COMMAND": "npx gpufilter"})
    assert command.endswith("' | npx gpufilter regress --update --prune --accept - base new")


def test_a_list_longer_than_an_argument_may_be(gf):
    pair(gf, "0.pgm", b"P5 1 1 255 a", b"P5 1 1 255 b")
    line = review(gf, "0.pgm").decode()
    names = [f"{'/'.join(['é' * 100] * 15)}/{i}.pgm" for i in range(20)]
    for name in names:
        pair(gf, name, b"P5 1 1 255 a", b"P5 1 1 255 b")
    listing = "".join(line.replace("0.pgm", quote(name)) for name in names)
    assert len(listing) > 128 << 10
    done = paste(gf, f"echo '{listing}' | gpufilter regress --update --accept - base new")
    assert done.stdout.endswith(b"20 of 20 images accepted: 20 changed\n")
    assert (gf.dir / "base/0.pgm").read_bytes().endswith(b"a")
