"""Trees of small images, and batches over them."""

import json
import os
import subprocess
import time

import numpy as np
from PIL import Image
from support import PROGRAM

IN_PLACE = {"roots": ("src", "src")}


def picture(seed, size=(6, 8)):
    return np.random.default_rng(seed).integers(0, 256, (*size, 3), dtype=np.uint8)


def plant(root, names, size=(6, 8)):
    """Saves a different picture under each name, as PNG unless the extension says otherwise."""
    pictures = {}
    for seed, name in enumerate(names):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pictures[name] = picture(seed, size)
        kind = {".jpg": "JPEG", ".ppm": "PPM"}.get(path.suffix.lower(), "PNG")
        Image.fromarray(pictures[name]).save(path, kind)
    return pictures


def numbered(count, suffix=".ppm"):
    return [f"d{i % 3}/{i}{suffix}" for i in range(count)]


def tree(root):
    """The files under a directory, apart from the records."""
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {str(path) for path in paths if ".gpufilter" not in path.parts}


def contents(root):
    return {name: (root / name).read_bytes() for name in tree(root)}


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def assert_inverted(root, pictures):
    assert tree(root) == set(pictures)
    for name, original in pictures.items():
        assert np.array_equal(pixels(root / name), 255 - original), name


def batch(gf, *args, chain="invert", roots=("src", "dst"), status=0, **options):
    """Returns the inputs, without the source's name, by status."""
    done = gf.run("batch", chain, *roots, "--json", *args, **options)
    assert done.returncode == status, done.stderr
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.stderr.count(b"\n") == sum(report["status"] == "failed" for report in reports)
    found = {}
    for report in reports:
        name = report["input"].removeprefix(f"{roots[0]}/")
        found.setdefault(report["status"], set()).add(name)
    assert sum(map(len, found.values())) == len(reports)
    return found


def start(gf, *args, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([PROGRAM, "batch", *map(str, args)], cwd=gf.dir, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def stable_hash(data):
    """As docs/batch.md defines it."""
    mask, value = 2**64 - 1, 0xCBF29CE484222325
    for byte in os.fsencode(data):
        value = (value ^ byte) * 0x100000001B3 & mask
    for factor in 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53:
        value = (value ^ value >> 33) * factor & mask
    return value ^ value >> 33


def journals(root):
    return sorted((root / ".gpufilter").glob("*.records"))


def records_in(journal):
    """Each line's fields, without its hash."""
    return [line.split("\t")[1:] for line in journal.read_text().split("\n") if "\t" in line]


def records(root):
    return [fields for journal in journals(root) for fields in records_in(journal)]


def edit_records(root, edit, version=2):
    for journal in journals(root):
        lines = ["\t".join(edit(fields)) for fields in records_in(journal)]
        text = "".join(f"{stable_hash(line):016x}\t{line}\n" for line in lines)
        journal.write_text(f"gpufilter-records {version}\n{text}")


def to_version_1(root):
    """Leaves a destination as 0.3 would have."""
    edit_records(root, lambda fields: fields[:7] + fields[-2:], 1)
    for name in tree(root):
        if "user.gpufilter" in os.listxattr(root / name):
            os.removexattr(root / name, "user.gpufilter")
