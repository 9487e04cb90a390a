"""YAML as people save it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from rlfabric.ground.errors import InputError, quote

MAX_DEPTH = 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_VALUES = 5_000_000  # once aliases are expanded


class Keyed(dict[str, Any]):
    """A mapping that knows where it was written."""

    line = 0


def cleaned(text: str) -> str:
    text = re.sub(r"(?m)^```\w*$", "", text)  # the fence round what was copied from a page
    # YAML forbids tabs, and word processors put in spaces that it does not know.
    text = re.sub(r"(?m)^[ \t\u00a0]+", lambda run: run[0].expandtabs(4), text)
    return text.replace("\t", " ").replace("\u00a0", " ")


@contextmanager
def explaining_yaml(source: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{source}{line}: is not valid YAML ({error.problem}); check indents, colons and quotes"
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{source}: is not YAML text, or is nested too deeply") from None


def read_yaml(text: str, source: str) -> list[Any]:
    """Each document of a large file, with every value as it was typed, and a null as ''."""
    with explaining_yaml(source):
        events = yaml.parse(cleaned(text), _LOADER)
        builder = _Builder(events, source)
        return [builder.value(event, 0) for event in events if isinstance(event, yaml.NodeEvent)]


class _Builder:
    """Works from events, since libyaml's own composer has no limit on depth."""

    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events, self._source, self._size = events, source, 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def value(self, event: Any, depth: int) -> Any:
        if self._size > _MAX_VALUES or depth > MAX_DEPTH:
            raise self._fault(event, f"passes {_MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._fault(event, "put quotes round a value that begins with *")
            value, size = self._anchors[event.anchor]
            self._size += size
            return value
        before, self._size = self._size, self._size + 1
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(each, depth + 1) for each in self._within()]
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _within(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> Keyed:
        own: dict[str, Any] = {}
        for event in self._within():
            if not isinstance(key := self.value(event, depth), str):
                raise self._fault(event, "a key must be a plain name")
            if key in own:
                raise self._fault(event, f"{quote(key)} is given twice; keep one")
            own[key] = self.value(next(self._events), depth)
        mapping = Keyed(own.pop("<<") | own if isinstance(own.get("<<"), Keyed) else own)
        mapping.line = start.start_mark.line + 1
        return mapping

    def _fault(self, event: Any, fault: str) -> InputError:
        return InputError(f"{self._source}, line {event.start_mark.line + 1}: {fault}")
