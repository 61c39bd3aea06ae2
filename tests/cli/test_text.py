"""Text as Windows, spreadsheets and people who write decimal commas make it."""

import numpy as np
import pytest
from batches import batch, plant
from support import noise

BOM = "\N{ZERO WIDTH NO-BREAK SPACE}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_lists(gf, encoding):
    names = {"a.png", "d/bé𝄞.png", "c d.png"}
    plant(gf.dir / "src", [*names, "unlisted.png"])
    text = f"{BOM}a.png\r\n\r\n\t\r\n\tsrc/d/bé𝄞.png\t\t\r\n{BOM} c d.png \r\n"
    assert batch(gf, "--files", "-", input=text.encode(encoding)) == {"done": names}


def test_blanks_in_a_list_count_where_a_name_has_them(gf):
    plant(gf.dir / "src", ["a.png", " a.png", "b.png"])
    assert batch(gf, "--files", "-", input=b" a.png\n b.png") == {"done": {" a.png", "b.png"}}
    assert batch(gf, "-0", "--files", "-", input=b" b.png", status=2) == {"failed": {" b.png"}}


def test_broken_utf16_is_named(gf):
    plant(gf.dir / "src", ["a.png"])
    (gf.dir / "list").write_bytes("a.png".encode("utf-16")[:-1])
    error = gf.fails("batch", "invert", "src", "dst", "--files", "list")
    assert "list: the UTF-16 text is broken at byte 11" in error


def test_chains_and_formulas_from_windows_files(gf, rng):
    image = noise(rng, (4, 5, 3))
    chain = f"{BOM}flip \\\r\n\t--axis=vert\\\r\nical |\r\n\r\nexpr --formula '{BOM}1\t-\r\nv\r'\r"
    np.testing.assert_array_equal(gf.apply(chain, image), 255 - image[::-1])


def test_settings(gf):
    plant(gf.dir / "old", ["a.png"])
    plant(gf.dir / "new", ["b.png", "a.png"])
    command = "regress", "old", "new", "--exclude=b.png", "--config=settings"
    text = f'{BOM}{{\r\n\r\n\t"version": 1,\r\n\t"defaults": {{"max-diff-ratio": 1.0}}\r\n}}\r\n'
    for encoding in "utf-8", "utf-16-le":
        (gf.dir / "settings").write_bytes(text.encode(encoding))
        assert gf.run(*command).returncode == 0
    (gf.dir / "settings").write_text(text.replace("1.0", "1,0"))
    assert "decimal comma" in gf.fails(*command)


@pytest.mark.parametrize(
    "rows",
    [
        "1 / 2, 0, 0;\r\n\t0, 1/2, 0;\r\n\t0,0, 2/4;\r\n",
        ".5, 0,0, 0; 0,.5,0; 0,0,.5",
        "1/2,0, 0, 0; 0,1/2,0; 0,0,1/2",
    ],
)
def test_ways_to_write_a_matrix(gf, rng, rows):
    image = noise(rng, (4, 5, 3)) & 0xFE
    np.testing.assert_array_equal(gf.apply(f"matrix --rows '{rows}'", image), image // 2)


@pytest.mark.parametrize(
    ("chain", "suspected"),
    [
        ("gaussian --sigma 1,5", True),
        ("mix --with in.npy --weights 0,5,0,5", True),
        ("threshold --level 0,5", True),
        ("resize --size 12,5%", True),
        ("field x --x 0:1,5", True),
        ("field '0,5 * x'", True),
        ("field 'sin(0,5 * x)'", True),
        ("field 'pow(0,5, x)'", True),
        ("expr --formula '(v + 0,5) / 2'", True),
        ("matrix --rows '0,39, 0,77, 0,19; 0,1,0; 0,0,1'", True),
        ("matrix --rows '0.5,0,0; 0,1'", False),
        ("resize --size 640,480", False),
        ("box --radius 1,5", False),
        ("field 'sin(x, y)'", False),
        ("field 'pow(2,3) + z'", False),
    ],
)
def test_decimal_commas_are_named(gf, rng, chain, suspected):
    source = [] if chain.startswith("field") else [gf.save("in.npy", noise(rng, (3, 3, 3)))]
    assert ("decimal commas" in gf.fails("run", chain, *source, "out.npy")) == suspected
