"""AVIF grids, gain maps and small JPEGs, with each allocation failing in turn."""

import pytest
from gain_maps import hdr_photograph
from heifs import avifenc, needs_libheif, smooth
from test_memory import STARVED, starve

pytestmark = pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")


@needs_libheif
def test_a_grid(gf, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # libheif leaks its codec when it throws
    name = avifenc(gf, smooth(64, 128), "--grid", "2x1", "--cicp", "12/13/6")
    starve(gf, "convert", name, "out/a.npy")


@pytest.mark.parametrize(
    "options", [[], ["--max-bytes=1M", "--quality=2"], ["--lossless", "--progressive"]]
)
def test_a_gain_map(gf, monkeypatch, options):
    if "--lossless" in options:  # TurboJPEG 2.1 leaks half a handle
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    (gf.dir / "in.jpg").write_bytes(hdr_photograph(smooth(32, 32), smooth(8, 8)))
    starve(gf, "transpose", "in.jpg", "out/a.jpg", *options)
