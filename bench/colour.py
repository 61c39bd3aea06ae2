#!/usr/bin/python3
"""Times conversion to sRGB from float RGB, 16-bit CMYK and Lab, against the `vips` program.

Inputs and outputs are uncompressed TIFF. libvips makes the inputs from a photograph, with its own
profiles. Figures are the CPU time of the whole process, as the least of several runs.
"""

import tempfile
from pathlib import Path

from files import Entry, common_parser, describe_machine, measure, output_of

TO_SRGB = "icc_transform {} {} srgb --embedded --intent perceptual --depth 16"

# What libvips does to the photograph, and then to convert the result.
JOBS = {
    "float RGB": (
        ["icc_transform {} {} p3 --input-profile srgb", "linear {} {} 0.0039215686 0"],
        TO_SRGB,
    ),
    "16-bit CMYK": (["icc_transform {} {} cmyk --input-profile srgb --depth 16"], TO_SRGB),
    "8-bit Lab": (["colourspace {} {} labq"], "colourspace {} {} srgb"),
    "16-bit Lab": (["colourspace {} {} labs"], "colourspace {} {} rgb16"),
}


def vips(program: str, template: str, source: Path, output: Path) -> list[str]:
    files = iter([str(source), str(output)])
    return [program, *(next(files) if word == "{}" else word for word in template.split())]


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--vips", default="vips")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(f"CPU time on {describe_machine()}; {output_of(args.vips, '--version')}.\n")
    print("| From | gpufilter ms | libvips ms | Speed-up |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "out.tif")
        for name, (steps, theirs) in JOBS.items():
            source = args.photos / "table-10mp.jpg"
            for number, step in enumerate(steps):
                made = Path(directory, f"{number}.tif")
                output_of(*vips(args.vips, step, source, made))
                source = made
            ours = [str(args.gpufilter), "convert", str(source), str(output), "--srgb"]
            entries = [
                Entry("gpufilter", [*ours, "--compression", "0", "--device", "cpu"], output),
                Entry("libvips", vips(args.vips, theirs, source, output), output),
            ]
            a, b = (min(entry.cpu_seconds) * 1e3 for entry in measure(entries, args.runs))
            print(f"| {name} | {a:.0f} | {b:.0f} | {b / a:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
