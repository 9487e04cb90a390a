"""The errors that a user is meant to read. Anything else is a bug."""

from collections.abc import Iterable
from difflib import get_close_matches


class RlfabricError(Exception):
    """A failure with a message that names its cause."""

    exit_status = 1


class InputError(RlfabricError, ValueError):
    """A spec, table or argument is wrong."""

    exit_status = 2


class CheckError(RlfabricError):
    """A design differs from its model, misses timing or does not fit."""


class ToolError(RlfabricError):
    """An outside program is missing or failed."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest choice, or all of them if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(wrong.casefold(), by_folded, n=1)
    if near:
        return f"did you mean '{by_folded[near[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}"


def quote(value: object, limit: int = 60) -> str:
    """A user's value for a message: on one line, short, and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."
