"""What a heading such as `Power (mW)`, `clock_ghz` or `M updates/s` means."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from rlfabric.survey.classes import words_of
from rlfabric.survey.columns import COLUMNS, FIGURES, Column

LUTS = "lut_unstated", "lut4", "lut6"
POWERS = "power_mw", "dynamic_power_mw", "static_power_mw", "total_power_mw"
_RATES = "updates_per_second", "inferences_per_second", "operations_per_second"
# Under these headings each cell's unit chooses the column.
_GENERAL = {
    "lut, luts, lut count, look up tables, lookup tables": LUTS,
    "power, power consumption": POWERS,
    "throughput, rate, speed": ("rate_unstated", *_RATES, "samples_per_second"),
    "latency": ("latency_ns", "latency_cycles"),
    "area": ("area_um2", "gate_equivalents", *LUTS),
    "energy": ("energy_per_update_nj", "energy_per_inference_nj"),
    "efficiency, energy efficiency": (
        *("energy_per_update_nj", "energy_per_inference_nj", "updates_per_joule"),
    ),
}
ABOUT = "provenance", "source", "unit"  # `power_unit` is about `power`
_LONGEST = 80


@dataclass(frozen=True)
class Heading:
    columns: tuple[Column, ...]
    unit: str = ""  # of a bare number
    about: str = ""  # one of ABOUT, if it holds no value of its own


def _by_alias() -> dict[str, tuple[Column, ...]]:
    found: dict[str, list[Column]] = defaultdict(list)
    for column in COLUMNS.values():
        for alias in filter(None, map(words_of, column.aliases.split(","))):
            found[alias].append(column)
    for aliases, keys in _GENERAL.items():
        for alias in aliases.split(", "):
            found[alias] = [COLUMNS[key] for key in keys]
    return {alias: tuple(columns) for alias, columns in found.items()}


def _by_own_name() -> dict[str, Heading]:
    """A key names a column in its own unit, and a table's heading in the unit that it shows."""
    found = {}
    for column in COLUMNS.values():
        if column.scale == 1:
            found[words_of(column.heading)] = Heading((column,), _own_unit(column))
    return found | {
        words_of(key): Heading((each,), _own_unit(each)) for key, each in COLUMNS.items()
    }


def _own_unit(column: Column) -> str:
    symbol = column.unit.symbol if column.unit else ""
    return "" if symbol == "fraction" else symbol


_BY_ALIAS, _BY_OWN_NAME = _by_alias(), _by_own_name()
NAMES = [*_BY_OWN_NAME, *_BY_ALIAS]


@lru_cache(maxsize=4096)
def read_heading(text: str) -> Heading | None:
    """None if it names nothing that an entry holds."""
    if len(text) > _LONGEST:
        return None
    text = text.strip().strip('"*:# ')
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)  # camelCase, but not mW
    return _heading(text) or _heading(parted)


def _heading(text: str) -> Heading | None:
    words = words_of(text)
    if words == "provenance":
        return Heading((), about=words)
    if "%" not in text or "95" in text:
        if words in _BY_OWN_NAME:
            return _BY_OWN_NAME[words]
        if words in _BY_ALIAS:
            return Heading(_BY_ALIAS[words])
    subject, _, last = words.rpartition(" ")
    if last in ABOUT and (heading := _heading(subject)) and _holds_figures(heading):
        return Heading(heading.columns, about=last)
    # Every way to part it into a name and a unit, the longest name first.
    for gap in reversed([*re.finditer(r"[\s_,(\[/]+(in\s+)?|(?=%)", text)]):
        name, unit = words_of(text[: gap.start()]), text[gap.end() :].strip(")] ")
        named = _BY_OWN_NAME[name].columns if name in _BY_OWN_NAME else _BY_ALIAS.get(name, ())
        if heading := _with_unit(named, unit):
            return heading
        if _BY_ALIAS.get(name) == _BY_ALIAS["power"] and (kind := _heading(unit)):
            return kind if kind.columns and kind.columns[0].key in POWERS else None
    is_a_unit = "/" in text or words.endswith(("ps", "ge", "hz"))
    return _with_unit(FIGURES, text) if is_a_unit else None


def _holds_figures(heading: Heading) -> bool:
    return any(column.unit for column in heading.columns)


def _with_unit(columns: tuple[Column, ...], unit: str) -> Heading | None:
    unit = re.sub(r"_per_", "/", unit)
    fitting = tuple(c for c in columns if unit and c.unit and c.unit.exponent_of(unit) is not None)
    if fitting and fitting[0].key == "fmax_mhz" and columns is FIGURES:
        fitting = fitting[1:]  # a bare MHz is the clock
    return Heading(fitting, unit) if fitting else None
