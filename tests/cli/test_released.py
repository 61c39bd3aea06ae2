"""What must not drift between releases: the pixels of every operation, and the reference page."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import DTYPES, PROGRAM, ROOT, full

# A chain's hash covers every depth and channel count. One that changes needs an upgrade note.
PINNED = json.loads(Path(__file__).with_name("pinned.json").read_text())


def pattern(label, channels, dtype):
    """Noise that no library's version can change."""
    shape = (23, 37, channels)
    levels = np.frombuffer(hashlib.shake_128(label).digest(2 * np.prod(shape)), "<u2")
    return (levels.reshape(shape) * (full(dtype) / 65535)).astype(dtype)


def digest(gf, chain):
    result = hashlib.sha256()
    for dtype in DTYPES:
        for channels in (1, 4):
            gf.save("b.npy", pattern(b"second", channels, dtype))
            image = pattern(b"first", channels, dtype)
            if chain.startswith("field"):
                gf.ok("run", chain, "out.pam" if channels == 1 else "out.npy")
                result.update((gf.dir / ("out.pam" if channels == 1 else "out.npy")).read_bytes())
            else:
                result.update(gf.apply(chain, image, device="cpu").tobytes())
    return result.hexdigest()[:16]


@pytest.mark.parametrize("chain", PINNED)
def test_results_are_those_released(gf, chain):
    assert digest(gf, chain) == PINNED[chain]


def test_every_operation_is_pinned(gf):
    listing = gf.ok("help").decode().split("Operations:")[1].split("Commands:")[0]
    names = set(re.findall(r"^  (\w+)", listing, re.MULTILINE))
    names.remove("text")  # its pixels are those of the system's fonts
    assert names == {chain.split()[0] for chain in PINNED}


def test_the_reference_page_is_up_to_date():
    script = ROOT / "scripts/reference.py"
    if not script.exists():
        pytest.skip("this is not a checkout")
    page = subprocess.check_output([sys.executable, script, "--print", "--program", PROGRAM])
    assert page == (ROOT / "docs/operations.md").read_bytes(), "run scripts/reference.py"
    for picture in re.findall(r"\]\((\S+\.png)\)", page.decode()):
        assert (ROOT / "docs" / picture).is_file()
