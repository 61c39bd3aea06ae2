#!/usr/bin/env python3
"""Makes docs/operations.md from the program's help, and a picture from each example in it."""

import argparse
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INPUTS = {"in.png": "sample_images/color.png", "other.png": "sample_images/alpha.png"}

# Chains that make an input from in.png, for the operations that would leave it as it is.
OWN_INPUTS = {
    "trim": "resize --size 60% | pad --margin 20,70,50,30 --background gray",
    "deskew": "expr --formula 'mod(y, 16) < 9 || noise(x/9, floor(y/16)*7) > 0.25 ? 0.9 : 0.1' "
    "| rotate --angle 4 --keep-size",
}

HEADER = """\
<!-- Made by scripts/reference.py from the operations' descriptors. -->

# Operations

[Usage](usage.md) says what "exact" and "within 1" mean, and lists the options that all operations
share. In the examples, `in.png` and `other.png` are these, unless another is shown:

![in.png](../{}) ![other.png](../{})

| Operation | Does |
| --- | --- |
"""


def read_help(program: Path, *topic: str) -> str:
    return subprocess.check_output([program, "help", *topic], text=True)


def draw(program: Path, name: str, text: str) -> None:
    def run(*words: str) -> None:
        subprocess.run([program, *words, "--compression", "9"], cwd=ROOT, check=True)

    example = text.split("Example:\n")[1].splitlines()[0]
    files = {**INPUTS, "out.png": f"docs/pictures/{name}.png"}
    if name in OWN_INPUTS:
        files["in.png"] = f"docs/pictures/{name}-input.png"
        run("run", OWN_INPUTS[name], INPUTS["in.png"], files["in.png"])
    run(*(files.get(word, word) for word in shlex.split(example)[1:]))


def pictures(name: str) -> str:
    before = f"![in.png](pictures/{name}-input.png) becomes " if name in OWN_INPUTS else ""
    return f"{before}![{name}](pictures/{name}.png)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/gpufilter")
    parser.add_argument("--print", action="store_true", help="print the page and change nothing")
    args = parser.parse_args()
    program = args.program.resolve()

    listing = read_help(program).split("Operations:\n")[1].split("\n\n")[0]
    table, sections = HEADER.format(*INPUTS.values()), ""
    for name, summary in re.findall(r"^  (\w+) +(.*)", listing, re.MULTILINE):
        text = read_help(program, name).rsplit("\n\n", 1)[0]
        table += f"| [`{name}`](#{name}) | {summary} |\n"
        sections += f"\n## {name}\n\n```text\n{text}\n```\n\n{pictures(name)}\n"
        if not args.print:
            draw(program, name, text)
    if args.print:
        print(table + sections, end="")
    else:
        (ROOT / "docs/operations.md").write_text(table + sections)


if __name__ == "__main__":
    main()
