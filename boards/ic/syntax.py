"""The syntax of a Liberty file: nested groups of attributes, and Boolean functions of pins."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_GAP = r"(?:\s|\\|/\*.*?\*/|//[^\n]*)*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STATEMENT = re.compile(
    rf"""{_GAP}(?:
        (?P<close>\}}) | (?P<end>\Z) | ;
        | (?P<name>[\w.]++){_GAP}(?:
            :{_GAP}(?P<value>{_STRING}|(?:[^;\n"{{}}/]|/(?![*/]))++)
            | \((?P<arguments>(?:[^"()]++|{_STRING}|\([^"()]*+\))*+)\)(?:{_GAP}(?P<open>\{{))?
        )
    )""",
    re.S | re.X,
)
_TOKEN = re.compile(r"\w+|[^\s\\]")
_DEEPEST = 32


@dataclass
class Group:
    """`kind (name) { ... }`, which lies from `start` to `end` in the text."""

    kind: str
    name: str
    start: int
    body: int  # just past the opening brace
    end: int = 0
    attributes: dict[str, str] = field(default_factory=dict)
    groups: list["Group"] = field(default_factory=list)

    def each(self, kind: str) -> list["Group"]:
        return [group for group in self.groups if group.kind == kind]

    @property
    def names(self) -> list[str]:
        return [name.strip('" \t\n\\') for name in self.name.split(",")]


def parse(text: str, *, depth: int) -> Group:
    """A group that holds the file's own, to `depth` levels. Bad syntax raises `ValueError`."""
    stack, position = [Group("file", "", 0, 0)], 0
    while found := _STATEMENT.match(text, position):
        position, parent = found.end(), stack[-1]
        if found["end"] is not None:
            if len(stack) == 1:
                return parent
            raise ValueError("ends before its last group is closed, so it may be cut short")
        if found["close"]:
            if len(stack) == 1:
                position = found.start("close")
                break
            stack.pop().end = position
        elif found["open"]:
            stack.append(Group(found["name"], _bare(found["arguments"]), found.start(), position))
            if len(stack) <= depth + 1:
                parent.groups.append(stack[-1])
        elif found["name"] == "include_file":
            raise ValueError("includes another file; paste that in its place")
        elif found["name"] and len(stack) <= depth + 1:
            parent.attributes[found["name"]] = _bare(found["value"] or found["arguments"])
    line = text.count("\n", 0, len(text) - len(text[position:].lstrip())) + 1
    raise ValueError(f"is not in Liberty's syntax at line {line}, or is cut short there")


def _bare(text: str) -> str:
    return text.strip().strip('"').strip()


def evaluate(function: str, values: Mapping[str, int]) -> int:
    """A function of names, on every bit of their values at once. -1 is true in every bit.

    Inversion binds tightest, then XOR, then AND, which a space also means, and then OR.
    """
    tokens = ["", *reversed(_TOKEN.findall(function))]

    def taken(*choices: str) -> bool:
        return tokens[-1] in choices and bool(tokens.pop())

    def either(depth: int) -> int:
        value = both(depth)
        while taken("+", "|"):
            value |= both(depth)
        return value

    def both(depth: int) -> int:
        value = differing(depth)
        while taken("*", "&") or tokens[-1] not in ("", "+", "|", ")"):
            value &= differing(depth)
        return value

    def differing(depth: int) -> int:
        value = operand(depth)
        while taken("^"):
            value ^= operand(depth)
        return value

    def operand(depth: int) -> int:
        if depth > _DEEPEST:
            raise ValueError("it is nested too deeply")
        if taken("!"):
            return ~operand(depth + 1)
        if taken("("):
            value = either(depth + 1)
            if not taken(")"):
                raise ValueError("a bracket is not closed")
        elif tokens[-1] in known:
            value = known[tokens.pop()]
        else:
            raise ValueError(f"{tokens[-1]!r} is not a pin")
        while taken("'"):
            value = ~value
        return value

    known = {"0": 0, "1": -1, **values}
    result = either(0)
    if tokens[-1]:
        raise ValueError("a bracket is not opened")
    return result
