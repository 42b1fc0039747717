"""Text for people to read."""

import re
from collections.abc import Iterator, Sequence

# Control characters, the stand-ins for undecodable bytes, and two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """``text`` with control characters and undecodable bytes spelt out, safe for a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(lines: Sequence[str], limit: int, indent: int = 4) -> Iterator[str]:
    """About the first ``limit`` lines, indented, and then how many more there are."""
    shown = lines if len(lines) <= limit + 1 else lines[:limit]
    yield from (" " * indent + line for line in shown)
    if len(shown) < len(lines):
        yield " " * indent + f"... and {len(lines) - len(shown):,} more"


def first_few(names: Sequence[str], limit: int) -> str:
    """The first ``limit`` names, on one line."""
    return ", ".join(names[:limit]) + ", ..." * (len(names) > limit)
