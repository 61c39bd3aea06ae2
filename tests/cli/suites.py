"""Runs of `diff`, pairs of trees, and runs of `regress` over them."""

import json
import os
import re
import subprocess

import numpy as np
from PIL import Image
from support import PROGRAM

TREES = ("base", "new")
AWKWARD_NAMES = [
    "a \"double\" and a 'single' quote.png",
    "<img src=x onerror=document.title='owned'>&amp;.png",
    "</script><!--]]>.png",
    "#hash?query=%41 %.png",
    "tab\tline\nbell\x07\x1b[31m.png",
    "back\\slash.png",
    "café 日本 \U0001f600\u2028\uffff.png",
    os.fsdecode(b"latin-\xe9\xff.png"),
    "@script@ *[x].png",
    "--accept, -a,b.png",
    " $(touch owned) `touch owned` !! .png",
    "a|b \\| c``d _e_ @me #1 :x: www.a.com.png",
]


def shown(name):
    """A name as the terminal, XML and HTML show it."""
    return "".join(
        "".join(f"\\x{byte:02x}" for byte in os.fsencode(c))
        if c < " " or c == "\uffff" or "\udc80" <= c <= "\udcff"
        else c
        for c in name
    )


def canvas(*spots, size=(40, 60), level=0):
    """Grey 200, with a square of 4 by 4 at each (x, y)."""
    image = np.full((*size, 3), 200, np.uint8)
    for x, y in spots:
        image[y : y + 4, x : x + 4] = level
    return image


def put(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        Image.fromarray(content).save(path, **options)
    return path


def pair(gf, name, baseline, actual):
    for tree, content in zip(TREES, (baseline, actual), strict=True):
        if content is not None:
            put(gf.dir / tree / name, content)


def mixed(gf):
    """One image of each kind but an error, named for it."""
    pair(gf, "same.png", canvas(), canvas())
    pair(gf, "deep/er/changed.png", canvas(), canvas((10, 20)))
    pair(gf, "fresh/added.png", None, canvas((1, 1)))
    pair(gf, "old/missing.png", canvas((2, 2)), None)


def report(gf, a, b, *args):
    """Takes arrays or file names, and checks that the status is the verdict."""
    names = [
        gf.save(f"{n}.npy", v) if isinstance(v, np.ndarray) else v for n, v in enumerate([a, b])
    ]
    done = gf.run("diff", *names, "--json", *args)
    assert done.stderr == b""
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["same"] else 1)
    return result


def boxes(result):
    return [(r["x"], r["y"], r["width"], r["height"]) for r in result["regions"]]


def regress(gf, *args, status, trees=TREES):
    """Returns each image's object by its path."""
    done = gf.run("regress", *trees, "--json", *args)
    assert done.returncode == status, done.stderr
    return {image["path"]: image for image in json.loads(done.stdout)["images"]}


def statuses(gf, *args, **options):
    return {path: image["status"] for path, image in regress(gf, *args, **options).items()}


def page_data(page):
    """The images that a report's page holds, by their paths."""
    data = re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.S)
    return {image["path"]: image for image in json.loads(data[1])["images"]}


def html_report(gf, *args, place="report", trees=TREES):
    """Makes a report, and returns its page and the images in the page's data."""
    assert gf.run("regress", "--report", place, *args, "--", *trees).returncode >= 0
    page = gf.dir / place / "index.html"
    return page, page_data(page)


def paste(gf, command, shell="sh"):
    """Runs a command that a report gave."""
    script = gf.dir / "pasted"
    script.write_text(command)
    places = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "HOME": str(gf.dir / "home")}
    options = {"cwd": gf.dir, "env": os.environ | places, "capture_output": True, "timeout": 120}
    return subprocess.run([shell, script], **options)


def contents(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
