"""The one kind of exception that the package raises, and checks of plain arguments."""

import enum
import operator
from typing import Any, NoReturn

LARGEST_SIDE = 100_000_000


class Code(enum.IntEnum):
    """Why something failed."""

    ARGUMENT = 1
    IMAGE = 2  # damaged, unsupported or too large, or it does not suit the chain
    FILE = 3  # the system would not open, read or write it
    MEMORY = 4
    DEVICE = 5
    INTERRUPTED = 6
    FORKED = 7


class Error(Exception):
    """Any failure. Its text is one line that names the file and the cause."""

    def __init__(self, message: str, code: Code = Code.ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


def fail(message: str, code: int) -> NoReturn:
    """Raises a failure of the C library."""
    raise Error(message, Code(code))


def whole(name: str, value: Any, least: int, most: int = LARGEST_SIDE) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if not least <= number <= most:
        raise Error(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return number


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise Error(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value
