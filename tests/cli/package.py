"""The Python package that was built beside the program, or else one that is installed."""

import contextlib
import os
import re
import subprocess
import sys

import pytest
from support import PROGRAM

BUILT = PROGRAM.with_name("python")
if not os.environ.get("GPUFILTER_TEST_INSTALLED"):
    if not (BUILT / "gpufilter/_native.abi3.so").exists():
        pytest.skip("the Python package was not built", allow_module_level=True)
    sys.path.insert(0, str(BUILT))

import gpufilter as gf  # noqa: E402


def python(script, *args, package=None, **options):
    """Starts a process of its own that has imported the package and NumPy."""
    path = package or os.path.dirname(gf.__path__[0])
    program = f"import numpy as np, gpufilter as gf\n{script}"
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, args)],
        env={**os.environ, "PYTHONPATH": str(path), **options.pop("env", {})},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


def output_of(script, *args, **options):
    with python(script, *args, **options) as process:
        try:
            output = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    return output


@contextlib.contextmanager
def refusal(words, code=gf.Code.ARGUMENT):
    with pytest.raises(gf.Error, match=re.escape(words)) as raised:
        yield
    assert raised.value.code == code
