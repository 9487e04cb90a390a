"""Having Yosys synthesise one of many pairs of lanes that are alike.

Amaranth writes every pair out by itself, and Yosys's time grows with the square of a flat design's
size. So all twins become instances of the first, which stays a module until it has been mapped.
"""

import re
from collections import defaultdict
from functools import partial
from typing import Any

from rlfabric.boards.devices import CUT_SUFFIX
from rlfabric.hdl.lib import fabric

_MODULE = re.compile(r"^(?:attribute .*\n)*module (\S+)\n(?s:.*?)^end\n", re.MULTILINE)
_PAIR = re.compile(r".*\.pair\d+(?=\.|$)")
_NUMBERED = re.compile(r"pair\d+|port\$\d+")  # all that differs between twins
_CELL = re.compile(r"^  cell (\S+)( .*\n)((?:    .*\n)*)", re.MULTILINE)
_PORT = re.compile(r"(?<=^    connect )\S+", re.MULTILINE)


def shared(rtlil: str) -> str:
    """The same design, with one module for pairs that are alike. With no twins it is unchanged."""
    trees: dict[str | None, str] = defaultdict(str)
    for module in _MODULE.finditer(rtlil):
        trees[pair[0] if (pair := _PAIR.match(module[1])) else None] += module[0]
    rest = trees.pop(None)
    firsts: dict[str, tuple[str | None, list[str]]] = {}
    twins: dict[str | None, dict[str, str]] = {}
    for pair_name, text in trees.items():
        names = list(dict.fromkeys(_NUMBERED.findall(text)))
        numbers = {name: f"#{number}" for number, name in enumerate(names)}
        first, first_names = firsts.setdefault(_renamed(numbers, text), (pair_name, names))
        if first != pair_name:
            twins[pair_name] = dict(zip(names, first_names, strict=True))
    if not twins:
        return rtlil

    def instance(cell: re.Match[str]) -> str:
        rename = partial(_renamed, twins.get(cell[1], {}))
        ports = _PORT.sub(lambda port: rename(port[0]), cell[3])
        return f"  cell {rename(cell[1])}{cell[2]}{ports}"

    kept = (f"attribute \\keep_hierarchy 1\n{trees[name]}" for name, _ in firsts.values())
    return _CELL.sub(instance, rest) + "".join(kept)


def expose_cuts(module: dict[str, Any]) -> None:
    """Make ports again of the wires that were cut inside a twin, which flattening has hidden."""
    wires = module["netnames"]
    for name, wire in wires.items():
        if fabric.CUT in wire["attributes"] and name + CUT_SUFFIX in wires:
            for end in (name, name + CUT_SUFFIX):
                module["ports"].setdefault(end, {"bits": wires[end]["bits"].copy()})


def _renamed(names: dict[str, str], text: str) -> str:
    return _NUMBERED.sub(lambda found: names.get(found[0], found[0]), text)
