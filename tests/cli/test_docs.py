"""Runs every gpufilter command that the documentation and the help show, on the sample images."""

import os
import re
import shutil
import subprocess

import pytest
from PIL import Image
from support import PROGRAM, ROOT

# test_recipes.py runs that page, on files that suit it.
PAGES = {*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")} - {ROOT / "docs/recipes.md"}
CALL = re.compile(r"(?:^|(?<!--target)[\s|'(])gpufilter [a-z-]")
IMAGE = re.compile(r"(?<![\w*/$}.])[\w/-]+\.(?:png|jpg|tiff?|webp|ppm|bmp)\b")
TREES = ["photos", "baseline", "actual", "data/in"]

# Commands that cannot run here, by a pattern that they match.
OBSTACLES = {
    r"^(srun|sbatch) ": "it needs a Slurm cluster",
    r"^- exec ": "it is part of a Kubernetes job",
    r"^git config ": "it only defines a command for git",
}


def logical_lines(block):
    """Joins lines that end in a backslash or a pipe, or inside quotes."""
    line = ""
    for part in block.splitlines():
        line += part.strip()
        if line.endswith(("\\", "|")) or (line.count("'") % 2 and "#" not in line):
            line += "\n"
        else:
            yield line
            line = ""


def commands_in(page):
    for language, block in re.findall(r"^ *```(\w*)\n(.*?)^ *```", page, re.M | re.S):
        if language in ("sh", "yaml"):
            yield from filter(CALL.search, logical_lines(block))
        elif language == "console":
            prompted = (line[2:] for line in logical_lines(block) if line.startswith("$ "))
            yield from filter(CALL.search, prompted)
        elif language == "text":  # examples in help, and the right of a table of usages
            lines = re.findall(r"  (gpufilter [a-z].*)", block)
            yield from (line for line in lines if not re.search(r"\w\.$", line))  # not sentences


def examples_in_help():
    def run(*words):
        return subprocess.check_output([PROGRAM, "help", *words], text=True)

    for name in re.findall(r"^  (\w+)", run().split("Commands:")[1].split("\n\n")[0], re.M):
        yield run(name).split("Example:\n")[1].strip()


COMMANDS = sorted({*examples_in_help(), *(c for p in PAGES for c in commands_in(p.read_text()))})


def furnish(directory, command):
    """Makes every image that the command names, and the usual trees."""
    sample = Image.open(ROOT / "sample_images/color.png")
    for name in {*IMAGE.findall(command), *(f"{tree}/home.png" for tree in TREES)}:
        assert not name.startswith("/")
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        sample.save(directory / name, compress_level=1)
    if "gpufilter diff " in command and len(names := IMAGE.findall(command)) == 3:
        (directory / names[2]).unlink()  # diff would refuse to replace it
    for name in re.findall(r"-i ([\w-]+\.(?:mp4|mkv))", command):
        clip = ["ffmpeg", "-v", "error", "-i", ROOT / "sample_images/color.png"]
        size = re.search(r"--raw (\d+x\d+)", command)
        subprocess.run([*clip, "-s", size[1] if size else "64x48", directory / name], check=True)


def test_the_pages_are_understood():
    assert len(COMMANDS) > 50
    assert "gpufilter batch 'thumbnail --size 512' photos thumbs" in COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_it_runs(tmp_path, has_gpu, command):
    for pattern, reason in OBSTACLES.items():
        if re.search(pattern, command):
            pytest.skip(f"{reason}: {command.splitlines()[0]}")
    for program in re.findall(r"(?:^|\| *\n?)(ffmpeg|mpirun|man) ", command):
        if not shutil.which(program):
            pytest.skip(f"it needs {program}: {command.splitlines()[0]}")
    if not has_gpu and "--device cuda" in command:
        pytest.skip(f"it needs a GPU: {command}")

    command = command.replace(" /data/", " data/")
    furnish(tmp_path, command)
    environment = {
        **os.environ,
        "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()
