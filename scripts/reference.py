#!/usr/bin/env python3
"""Makes docs/operations.md from the program's help, and a picture from each example in it."""

import argparse
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INPUTS = {"in.png": "sample_images/color.png", "other.png": "sample_images/alpha.png"}

HEADER = """\
<!-- Made by scripts/reference.py from the operations' descriptors. -->

# Operations

[Usage](usage.md) says what "exact" and "within 1" mean, and lists the options that all operations
share. In the examples, `in.png` and `other.png` are these:

![in.png](../{}) ![other.png](../{})

| Operation | Does |
| --- | --- |
"""


def read_help(program: Path, *topic: str) -> str:
    return subprocess.check_output([program, "help", *topic], text=True)


def draw(program: Path, name: str, text: str) -> None:
    example = text.split("Example:\n")[1].splitlines()[0]
    files = {**INPUTS, "out.png": f"docs/pictures/{name}.png"}
    words = [files.get(word, word) for word in shlex.split(example)[1:]]
    subprocess.run([program, *words, "--compression", "9"], cwd=ROOT, check=True)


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
        sections += f"\n## {name}\n\n```text\n{text}\n```\n\n![{name}](pictures/{name}.png)\n"
        if not args.print:
            draw(program, name, text)
    if args.print:
        print(table + sections, end="")
    else:
        (ROOT / "docs/operations.md").write_text(table + sections)


if __name__ == "__main__":
    main()
