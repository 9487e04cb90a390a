"""What to say of each row, so that no two look the same."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from rlfabric.survey.columns import FIGURES
from rlfabric.survey.entry import Row
from rlfabric.survey.supply import supply_of

Facts = dict[str, str]  # each in words, by what it is about
_PLAIN = "config", "device", "board", "algorithm", "problem", "number_format"
_NAMED = "placer_seed", "seed", "coefficients", "year", "basis", "origin"
_LONGEST_VALUE = 24


def distinctions(
    rows: Sequence[Row], shown: Collection[str], *, lanes: bool = True
) -> list[list[str]]:
    """Few phrases for each row. `shown` are the labels that the reader sees already.

    With `lanes`, several are told of even in a row that is like no other: they multiply its rate.
    """
    alike: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        alike[repr([row[key] for key in shown])].append(index)
    said: list[Facts] = [
        {"lanes": _lanes(row)} if (row["lanes"] or 1) > 1 and lanes else {} for row in rows
    ]
    for row, facts in zip(rows, said, strict=True):
        if supply := supply_of(row):
            facts["config"] = supply
    for indices in alike.values():
        if len(indices) > 1:
            _tell_apart([(dict(_facts(rows[index])), said[index]) for index in indices])
    return [list(each.values()) for each in said]


def _tell_apart(group: Sequence[tuple[Facts, Facts]]) -> None:
    """By the first fact in which they differ, and those that share it by the next."""
    if len(group) == 1:
        return
    for subject in dict.fromkeys(subject for facts, _ in group for subject in facts):
        parts: dict[str | None, list[tuple[Facts, Facts]]] = defaultdict(list)
        for facts, said in group:
            parts[facts.get(subject)].append((facts, said))
        if len(parts) > 1:
            for facts, said in group:
                if subject in facts:
                    said[subject] = facts[subject]
            for part in parts.values():
                _tell_apart(part)
            return
    for number, (_, said) in enumerate(group, 1):
        said["number"] = f"no. {number}"


def _lanes(row: Row) -> str:
    size = ((row["spec"] or {}).get("hardware") or {}).get("population") or 1
    if size > 1:
        return f"{row['lanes'] * size} learners"
    return f"{row['lanes']} lane{'s' * (row['lanes'] != 1)}"


def _facts(row: Row) -> Iterator[tuple[str, str]]:
    """The most telling first."""
    if row["lanes"]:
        yield "lanes", _lanes(row)
    yield from ((key, row[key]) for key in _PLAIN if row[key])
    yield from _settings(row["spec"] or {}, "")
    # An import keeps the columns that it does not know in its notes, as `bits: 8`.
    for note in (row["notes"] or "").split("; ") if row["origin"] == "imported" else ():
        subject, _, value = note.partition(": ")
        if value:
            yield f"notes.{subject}", f"{subject} {_shortened(value)}"
    if row["spec"] and row["clock_mhz"]:
        yield "clock", f"{row['clock_mhz']:.4g} MHz"
    yield from ((key, f"{key.replace('_', ' ')} {row[key]}") for key in _NAMED if row[key])
    yield from ((tool, f"{tool} {version}") for tool, version in (row["tools"] or {}).items())
    for column in FIGURES:
        if row[column.key] is not None:
            yield column.key, f"{column.heading} {row[column.key] * column.scale:.6g}"


def _settings(section: Mapping[str, Any], path: str) -> Iterator[tuple[str, str]]:
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{path}.{key}")
            continue
        text = PurePath(value).name if isinstance(value, str) else str(value).replace(" ", "")
        yield f"{path}.{key}", f"{key} {_shortened(text)}"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
