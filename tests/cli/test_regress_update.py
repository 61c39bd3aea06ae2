"""`regress --update` accepts the actual images, and loses nothing by accident."""

import json
import resource
import subprocess
from xml.etree import ElementTree

from suites import AWKWARD_NAMES, TREES, canvas, contents, mixed, pair, put, statuses
from support import PROGRAM, noise, strace

PRUNE = "--update", "--prune"


def refused(gf, *args, **options):
    before = contents(gf.dir / "base")
    done = gf.run("regress", *TREES, "--update", *args, **options)
    assert done.returncode == 2 and contents(gf.dir / "base") == before
    assert b"nothing was updated" in done.stderr
    return done.stderr.decode()


def test_the_baseline_then_passes(gf):
    mixed(gf)
    (gf.dir / "base/deep/er/changed.png").chmod(0o640)
    actual = contents(gf.dir / "new")
    lines = gf.ok("regress", *TREES, *PRUNE, "--junit", "out.xml").decode().splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["updated", "added", "removed"]
    assert contents(gf.dir / "base") == contents(gf.dir / "new") == actual
    assert (gf.dir / "base/deep/er/changed.png").stat().st_mode & 0o777 == 0o640
    assert not (gf.dir / "base/old").exists()
    assert "<failure" not in (gf.dir / "out.xml").read_text()
    assert gf.ok("regress", *TREES) == gf.ok("regress", *TREES, "--update") == b""


def test_baselines_are_removed_only_with_prune(gf):
    mixed(gf)
    expected = contents(gf.dir / "base") | contents(gf.dir / "new")
    assert "--update" in gf.fails("regress", *TREES, "--prune")
    assert "--allow-missing" in gf.fails("regress", *TREES, *PRUNE, "--allow-missing")
    lines = gf.ok("regress", *TREES, "--update", "--junit", "out.xml").decode().splitlines()
    assert [line.split()[0] for line in lines[:-1]] == ["updated", "added"]
    assert lines[-1].startswith("2 of 3 images accepted") and "--prune" in lines[-1]
    assert contents(gf.dir / "base") == expected
    marks = ElementTree.parse(gf.dir / "out.xml").findall(".//testcase/*")
    assert [mark.tag for mark in marks] == ["skipped"]
    assert statuses(gf, status=1)["old/missing.png"] == "missing"


def test_a_partial_run_passes_with_allow_missing(gf):
    mixed(gf)
    assert statuses(gf, "--allow-missing", status=1)["old/missing.png"] == "missing"
    options = "--allow-missing", "--exclude=deep", "--exclude=fresh"
    listing = gf.ok("regress", *TREES, *options, "--junit=out.xml", "--report=report")
    assert listing == b"1 image passed; 1 missing, not compared\n"
    suite = ElementTree.parse(gf.dir / "out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["2", "0", "1"]
    assert not list((gf.dir / "report").rglob("*.png"))
    result = json.loads(gf.ok("regress", *TREES, *options, "--json"))
    assert result["same"] and result["counts"]["missing"] == 1 and result["images"][0]["skipped"]


def test_version_control_s_files_are_left_alone(gf):
    pair(gf, "a.png", canvas(), canvas((1, 1)))
    image = (gf.dir / "base/a.png").read_bytes()
    for folder in ".git/lfs/objects", ".hg", "sub/.svn", ".dvc/cache":
        pair(gf, f"{folder}/0123abcd", image, None)
        pair(gf, f"{folder}/b.png", None, image)
    pair(gf, "._a.png", b"\0\5\x16\7", None)
    before = contents(gf.dir / "base")
    assert statuses(gf, status=1) == statuses(gf, *PRUNE, status=0) == {"a.png": "changed"}
    assert contents(gf.dir / "base") == before | {"a.png": (gf.dir / "new/a.png").read_bytes()}


def test_junit_replaces_no_input(gf):
    mixed(gf)
    put(gf.dir / "settings.json", b'{"version": 1}')
    before = contents(gf.dir)
    for name in "base/same.png", "./settings.json":
        assert name in gf.fails("regress", *TREES, "--config=settings.json", "--junit", name)
    assert contents(gf.dir) == before


def test_a_first_baseline_with_few_descriptors(gf):
    for name in [*AWKWARD_NAMES, *(f"{i}.png" for i in range(40))]:
        pair(gf, name, None, canvas())

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    gf.ok("regress", "a/new/place", "new", "--update", "--threads", 2, preexec_fn=limit)
    assert contents(gf.dir / "a/new/place") == contents(gf.dir / "new")


def test_only_what_failed_is_touched(gf):
    pair(gf, "tolerated.png", canvas(), canvas((1, 1), level=201))
    pair(gf, "excluded.png", canvas(), None)
    pair(gf, "README", b"keep me", b"not me")
    pair(gf, "mask.png", canvas() * 0, None)
    before = contents(gf.dir / "base")
    gf.ok("regress", *TREES, *PRUNE, "--tolerance=1", "--exclude=ex*", "--mask=base/mask.png")
    assert contents(gf.dir / "base") == before


def test_one_image_can_be_accepted(gf):
    mixed(gf)
    gf.ok("regress", *TREES, *PRUNE, "--include", "/old/missing.png")
    assert sorted(statuses(gf, status=1).values()) == ["added", "changed", "same"]


def test_a_damaged_baseline_is_replaced_but_never_removed(gf):
    mixed(gf)
    pair(gf, "design.psd", b"8BPS and so on", None)
    pair(gf, "damaged.png", b"", canvas())
    assert "design.psd" in refused(gf, "--prune")
    gf.ok("regress", *TREES, "--update")
    assert (gf.dir / "base/damaged.png").read_bytes() == (gf.dir / "new/damaged.png").read_bytes()


def test_a_damaged_actual_image_stops_it_all(gf):
    mixed(gf)
    pair(gf, "z.png", canvas(), b"\x89PNG")
    assert "new/z.png" in refused(gf)


def test_an_empty_or_unrelated_tree_does_not_wipe_the_baseline(gf):
    pair(gf, "a.png", canvas(), None)
    (gf.dir / "new").mkdir()
    assert "none of the images" in refused(gf)
    assert "none of the images" in refused(gf, "--prune", "--include", "*.png")
    assert "no images in new" in gf.fails("regress", *TREES, "--allow-missing")
    pair(gf, "b.png", None, canvas())
    assert "none of the images" in refused(gf, "--prune")
    gf.ok("regress", *TREES, "--update")
    assert sorted(contents(gf.dir / "base")) == ["a.png", "b.png"]


def test_nothing_is_written_into_the_actual_tree(gf):
    put(gf.dir / "base/new/a.png", canvas())
    put(gf.dir / "base/new/new/a.png", canvas((1, 1)))
    (gf.dir / "new").symlink_to("base/new")
    assert "would be inside" in refused(gf)


def test_a_late_failure_leaves_everything_as_it_was(gf, rng):
    mixed(gf)
    pair(gf, "z.png", canvas(), noise(rng, (99, 99, 3)))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    assert "base/z.png: File too large" in refused(gf, preexec_fn=limit)
    (gf.dir / "base/z.png").chmod(0o444)
    assert "base/z.png: Permission denied" in refused(gf)
    (gf.dir / "base/z.png").unlink()
    (gf.dir / "base/z.png").symlink_to("same.png")
    assert "symbolic link" in refused(gf)


def test_signals_leave_no_half_update(gf):
    mixed(gf)
    before = contents(gf.dir / "base")

    def interrupt(signal):
        command = [*strace(f"--inject=fdatasync:signal={signal}:when=2"), PROGRAM, "regress"]
        done = subprocess.run([*command, *TREES, *PRUNE], cwd=gf.dir, stdout=subprocess.PIPE)
        assert done.returncode < 0
        return done.stdout

    interrupt("KILL")
    assert before.items() < contents(gf.dir / "base").items()
    assert len(statuses(gf, status=1)) == 4
    put(gf.dir / "new/same.png", canvas((7, 7)))
    assert b"4 of 4 images accepted" in interrupt("TERM")
    assert contents(gf.dir / "base") == contents(gf.dir / "new")
