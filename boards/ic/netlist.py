"""A design as standard cells and RAM macros, from Yosys's JSON."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Any

from rlfabric.boards.ic.liberty import Cell, Library
from rlfabric.ground.errors import ToolError
from rlfabric.hdl.verilog import TOP

Bit = int | str  # a net's number, or a constant

_MACRO = "$mem_v2"
_MACRO_PORTS = {
    "RD_EN": "read",
    "RD_ADDR": "read_address",
    "RD_DATA": "read_data",
    "WR_EN": "write",
    "WR_ADDR": "write_address",
    "WR_DATA": "write_data",
}


@dataclass(frozen=True)
class Instance:
    name: str
    cell: Cell
    pins: dict[str, Bit]


@dataclass(frozen=True)
class Macro:
    """A RAM with a clocked read port and a write port, whose enable has a bit for each of data."""

    name: str
    holds: str
    depth: int
    width: int
    ports: dict[str, list[Bit]]


class CellNetlist:
    def __init__(self, module: Mapping[str, Any], library: Library) -> None:
        self.library = library
        self.instances: list[Instance] = []
        self.macros: list[Macro] = []
        self.ports = {name: port["bits"] for name, port in module["ports"].items()}
        self.inputs = [
            name for name, port in module["ports"].items() if port["direction"] == "input"
        ]
        signals = _signal_names(module)
        for name, cell in module["cells"].items():
            wires = cell["connections"]
            if cell["type"] == _MACRO:
                depth, width = (int(cell["parameters"][key], 2) for key in ("SIZE", "WIDTH"))
                ports = {ours: wires[theirs] for theirs, ours in _MACRO_PORTS.items()}
                self.macros.append(Macro(f"ram{len(self.macros)}", name, depth, width, ports))
            elif kind := library.cells.get(cell["type"]):
                pins = {pin: bits[0] for pin, bits in wires.items() if bits}
                # A flip-flop bears its register's name, so that a timing report can be read.
                held = (signals.get(pins.get(pin, ""), "") for pin in kind.tables if kind.clock)
                self.instances.append(
                    Instance(f"u{len(self.instances)}{max(held, default='')}", kind, pins)
                )
            else:
                raise ToolError(f"Yosys found nothing in {library.name} for a {cell['type']} cell")

    @property
    def area(self) -> float:
        return fsum(instance.cell.area for instance in self.instances)

    @property
    def flip_flops(self) -> list[Instance]:
        return [instance for instance in self.instances if instance.cell.clock]

    @property
    def cell_counts(self) -> dict[str, int]:
        return dict(sorted(Counter(instance.cell.name for instance in self.instances).items()))

    @cached_property
    def verilog(self) -> str:
        """Nothing but cells. Each macro lies outside, and has ports such as `ram0_read_data`."""
        ports = list(self._outer_ports())
        used = [bit for _, _, bits in ports for bit in bits]
        used += [bit for instance in self.instances for bit in instance.pins.values()]
        lines = [f"module {TOP} (", ",\n".join(f"  {name}" for name, _, _ in ports), ");"]
        for name, is_input, bits in ports:
            span = f" [{len(bits) - 1}:0]" if len(bits) > 1 else ""
            lines.append(f"  {'input' if is_input else 'output'}{span} {name};")
        lines += (f"  wire {_net(bit)};" for bit in dict.fromkeys(used) if isinstance(bit, int))
        for name, is_input, bits in ports:
            for index, bit in enumerate(bits):
                ends = _net(bit), f"{name}[{index}]" if len(bits) > 1 else name
                lines.append("  assign {} = {};".format(*(ends if is_input else ends[::-1])))
        for instance in self.instances:
            wires = ", ".join(f".{pin}({_net(bit)})" for pin, bit in instance.pins.items())
            lines.append(f"  {instance.cell.name} {instance.name} ({wires});")
        return "\n".join([*lines, "endmodule\n"])

    def _outer_ports(self) -> Iterator[tuple[str, bool, list[Bit]]]:
        for name, bits in self.ports.items():
            yield name, name in self.inputs, bits
        for macro in self.macros:
            for name, bits in macro.ports.items():
                if bits:
                    yield f"{macro.name}_{name}", name == "read_data", bits


def _signal_names(module: Mapping[str, Any]) -> dict[Bit, str]:
    return {
        bit: re.sub(r"\W+", "_", f"_{name}_{index}", flags=re.A)
        for name, net in module["netnames"].items()
        if not net["hide_name"]
        for index, bit in enumerate(net["bits"])
    }


def _net(bit: Bit) -> str:
    return f"n{bit}" if isinstance(bit, int) else f"1'b{int(bit == '1')}"
