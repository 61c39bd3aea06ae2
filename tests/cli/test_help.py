"""Help, the manual page, and completions as the real shells give them when Tab is pressed."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest


def names(gf, heading):
    return re.findall(r"^  (\w+)", gf.ok("help").decode().split(heading)[1].split("\n\n")[0], re.M)


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is missing")


def test_all_commands_explain_themselves_and_fail_alike(gf):
    for name in names(gf, "Commands:"):
        text = gf.ok("help", name).decode()
        assert text == gf.ok(name, "--help").decode() == gf.ok("-h", name).decode()
        assert re.fullmatch(
            rf"Usage: gpufilter {name} \[OPTIONS\].*\nOptions:\n.*--verbose.*"
            rf"\nExample:\n  gpufilter {name}\b[^\n]*\n",
            text,
            re.S,
        )
        assert all(len(line) <= 80 and line == line.rstrip() for line in text.splitlines())
        assert gf.fails(name, "--bogus") == (
            f"gpufilter: {name}: unknown option '--bogus'; see 'gpufilter help {name}'\n"
        )
        if "\n  --device " in text:
            arguments = ["gray"] * ("CHAIN" in text.split("\n")[0]) + [".", "out"]
            arguments += ["--size=9"] * (name == "split")
            arguments += ["-o", "out.png"] * (name in ("montage", "join"))
            message = gf.fails(name, "--device=x", *arguments)
            assert message.startswith(f"gpufilter: {name}: --device must be")


def test_the_manual_page_has_all_that_help_has(gf):
    need("man")
    shown = subprocess.run(
        ["man", "--warnings", "-l", "-"], input=gf.ok("manual"), capture_output=True, check=True
    )
    assert shown.stderr == b""
    page = "".join(shown.stdout.decode().split())
    for name in names(gf, "Operations:") + names(gf, "Commands:"):
        text = gf.ok("help", name).decode().split("\n'gpufilter help'")[0]
        for part in re.split(r"Usage: gpufilter|\n\n|Options:|\n(?=  --)", text):
            assert "".join(part.split()) in page


SHELLS = {
    "bash": ("bash --norc -i", "source ./script"),
    "zsh": ("zsh -f -i", "fpath=($PWD $fpath); autoload -U compinit; compinit -u -D"),
    "fish": ("fish --no-config -i", "source ./script"),
}

# What is typed before Tab, and the arguments that the program then gets.
COMPLETIONS = {
    "sob": "sobel",
    "--threads 2 -v gaus": "--threads 2 -v gaussian",
    "box --rad": "box --radius",
    "box --lossless --bor": "box --lossless --border",
    "box --border wr": "box --border wrap",
    "box --border=ref": "box --border=reflect101",
    "box --subsampling 4:4": "box --subsampling 4:4:4",
    "gray --format we": "gray --format webp",
    "gray --device cu": "gray --device cuda",
    "gray --strip pic": "gray --strip picture.png",
    "gray --threads pic": "gray --threads pic",
    "blend --with pic": "blend --with picture.png",
    "diff --metric y": "diff --metric yiq",
    "diff --rad": "diff --rad",
    "-o out sob": "-o out sobel",
    "gray -o out pic": "gray -o out picture.png",
    "montage --lab": "montage --labels",
    "split --overl": "split --overlap",
    "run eq": "run equalize",
    "run gray pic": "run gray picture.png",
    "help regr": "help regress",
    "completions fi": "completions fish",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(gf, shell):
    need(shell)
    (gf.dir / "picture.png").touch()
    (gf.dir / ("_gpufilter" if shell == "zsh" else "script")).write_bytes(
        gf.ok("completions", shell)
    )
    stand_in = gf.dir / "bin/gpufilter"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "got($*)"\n')
    stand_in.chmod(0o755)
    path = f"{stand_in.parent}:{os.environ['PATH']}"

    ours, theirs = pty.openpty()
    start, set_up = SHELLS[shell]
    process = subprocess.Popen(
        ["setsid", "--ctty", *start.split()],
        cwd=gf.dir,
        env={"PATH": path, "HOME": gf.dir, "TERM": "dumb", "LANG": "C.UTF-8"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )

    def enter(keys):
        os.write(ours, keys.encode() + b"\n")
        shown = ""
        while not (found := re.search(r"got\((.*?)\)", shown)):
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096).decode(errors="replace")
        return found[1].rstrip("=")

    try:
        enter(f"{set_up}; gpufilter")
        assert {typed: enter(f"gpufilter {typed}\t") for typed in COMPLETIONS} == COMPLETIONS
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_an_unknown_shell_is_refused(gf):
    assert "bash, zsh or fish, not 'csh'" in gf.fails("completions", "csh")
