"""The operations that look at their input first, with each allocation failing in turn."""

import pytest
from test_memory import STARVED, starve, tagged

pytestmark = pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")


@pytest.mark.parametrize(
    "chain",
    [
        "mask --with in.png | adjust --contrast 2 | blend --with in.png --width 30% | quantize",
        "bilateral --sigma 1 --range 0.1 | clahe | quantize --colors 4 --dither diffusion",
        "threshold --level local | canny --low 0.1 --high 0.3 | label | colormap",
        "convert --depth 32 | adjust --brightness 9 | clahe --tiles 1 | colormap --range 0:1",
    ],
)
def test_chains(gf, chain):
    starve(gf, "run", chain, tagged(gf, "in.png", icc_profile=None), "out/a.png")
