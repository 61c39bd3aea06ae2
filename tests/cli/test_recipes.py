"""Runs docs/recipes.md as it is written, and checks what each job makes."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from batches import picture, pixels, plant, tree
from PIL import Image, ImageDraw
from support import PROGRAM, ROOT

PAGE = (ROOT / "docs/recipes.md").read_text()
SECTIONS = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])
OURS = [cell.replace("\\|", "|") for cell in re.findall(r"\| `([^`]*)` \|$", PAGE, re.M)]


def shell(gf, script):
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=gf.dir, env=environment, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def follow(gf, heading):
    shell(gf, "".join(re.findall(r"```sh\n(.*?)```", SECTIONS[heading], re.S)))


def save(gf, name, image):
    (gf.dir / name).parent.mkdir(parents=True, exist_ok=True)
    image.save(gf.dir / name, quality=95)


def test_every_job_has_a_test():
    assert len(SECTIONS) - 1 == len(re.findall(r"follow\(gf, \"", Path(__file__).read_text())) == 6
    assert len(OURS) > 35


@pytest.mark.parametrize("mode, around", [("RGB", "white"), ("RGBA", (0, 0, 0, 0))])
def test_product_pictures(gf, mode, around):
    photo = Image.new(mode, (300, 300), around)
    photo.paste("red", (16, 32, 176, 112))
    save(gf, "products/shoes/red.png", photo)
    save(gf, "logo.png", Image.new("RGB", (30, 10), "blue"))
    follow(gf, "Product pictures for a web shop")
    assert len(tree(gf.dir / "web")) == 3
    for name, side in ("red-1600", 1600), ("red-800", 800), ("red", 400):
        image = pixels(gf.dir / f"web/shoes/{name}.webp").astype(int)
        assert image.shape == (side, side, 3)
        for colour, box in (
            ([255, 0, 0], [80, 440, 1520, 1160]),
            ([102, 102, 255], [1336, 1496, 1576, 1576]),
        ):
            ys, xs = np.nonzero(np.abs(image - colour).max(axis=2) < 40)
            found = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
            np.testing.assert_allclose(found, np.multiply(box, side / 1600), atol=3)


def test_scans(gf, rng):
    page = Image.new("L", (600, 500), 255)
    for y in range(60, 440, 30):
        for x in range(60, 540, 12):
            ImageDraw.Draw(page).rectangle((x, y, x + rng.integers(3, 8), y + 10), 40)
    tilted = np.asarray(page.rotate(4, Image.BICUBIC, fillcolor=255))
    shaded = tilted * np.linspace(0.4, 1, 600)
    save(gf, "scans/page.jpg", Image.fromarray(shaded.astype(np.uint8)).convert("RGB"))
    follow(gf, "Scans for OCR")
    result = np.asarray(Image.open(gf.dir / "ocr/page.png").convert("L"))
    assert set(np.unique(result)) == {0, 255}
    agrees = (result == 0) == (np.asarray(page) < 128)
    assert agrees[50:450, 50:550].mean() > 0.97


def test_dataset(gf):
    for name, (width, height) in {"wide": (80, 40), "tall": (32, 64)}.items():
        classes = np.full((height, width), 3, np.uint8)
        classes[: height // 2] = 7
        save(gf, f"images/{name}.jpg", Image.fromarray(classes * 30).convert("RGB"))
        mask = Image.fromarray(classes, "P")
        mask.putpalette(picture(1, (1, 256)).tobytes())
        save(gf, f"masks/{name}.png", mask)
    follow(gf, "A dataset with masks")
    images = np.array([pixels(gf.dir / f"train/images/{n}.png") for n in ("wide", "tall")])
    masks = np.array([pixels(gf.dir / f"train/masks/{n}.png") for n in ("wide", "tall")])
    assert masks.shape == (2, 640, 640) and set(np.unique(masks)) == {0, 3, 7}
    assert (np.round(images[..., 0] / 30) == masks).mean() > 0.97
    assert (gf.dir / "checked.txt").read_text().count("\n") == 4
    red = json.loads((gf.dir / "stats.json").read_text())["channels"][0]
    np.testing.assert_allclose(
        [red["mean"], red["deviation"]], [images[..., 0].mean(), images[..., 0].std()]
    )


def test_contact_sheet(gf):
    for i in range(5):
        save(gf, f"photos/{i}.jpg", Image.new("RGB", (600, 400), (50 * i, 90, 20)))
    follow(gf, "A contact sheet")
    sheet = pixels(gf.dir / "sheet.jpg")
    assert sheet.shape == (2 * (200 + 18) + 10, 4 * 300 + 30, 3)
    np.testing.assert_allclose(sheet[328, 150], [200, 90, 20], atol=4)
    assert sheet[203:216, 100:200].min() < 128 and sheet[260:, 330:].min() > 250


def test_elevation_map(gf):
    cv2 = pytest.importorskip("cv2")
    heights = np.tile(np.linspace(0, 3000, 400), (300, 1)).astype(np.int16)
    tifffile.imwrite(gf.dir / "alps.tif", heights)
    follow(gf, "An elevation map in false colour")
    result = pixels(gf.dir / "alps.png")
    turbo = cv2.applyColorMap((heights / 3000 * 255).round().astype(np.uint8), cv2.COLORMAP_TURBO)
    np.testing.assert_allclose(result[:250], turbo[:250, :, ::-1], atol=10)
    assert result[270:, :200].min(axis=2).max() > 240


def test_counting_blobs(gf, rng):
    cells = Image.fromarray(rng.integers(10, 60, (120, 200), np.uint8))
    for i in range(11):
        x, y = 10 + i % 6 * 30, 20 + i // 6 * 50
        ImageDraw.Draw(cells).ellipse((x, y, x + 18, y + 14), 200)
        cells.putpixel((x, y + 30), 255)
    save(gf, "cells.png", cells)
    follow(gf, "Counting blobs")
    assert (gf.dir / "count.txt").read_text() == "11\n"
    assert len(Image.open(gf.dir / "seen.png").getcolors()) == 12


@pytest.mark.parametrize("ours", OURS)
def test_the_table_s_commands_run(gf, ours):
    for name in "a.png", "b.png", "logo.png":
        plant(gf.dir, [name], (90, 120))
    shell(gf, ours if ours.startswith("gpufilter ") else f"gpufilter {ours} a.png out.png")
