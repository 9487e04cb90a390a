"""Simulates a board's netlist of vendor cells at its pins, from Yosys's or nextpnr's JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from rlfabric.hdl.core.verilog import TOP
from rlfabric.sim import compiled, pins
from rlfabric.sim.cells import Library
from rlfabric.sim.compiler import compile_design
from rlfabric.utils.errors import CheckError

_RECIPE = replace(
    pins.RECIPE,
    purpose="a simulation of its netlist",
    optimise="-O1",
    verilator_flags=(
        *("-Werror-USERERROR", "-Werror-PINNOTFOUND"),  # for what a cell's model leaves out
        *("--inline-mult", "-1", "--output-split-cfuncs", "500"),
    ),
)
# For the netlist of a `Fixture`. It runs for few cycles, so the time goes into compiling it.
CORE_RECIPE = replace(_RECIPE, harness=compiled.RECIPE.harness, optimise="-O0")
_RX, _TX = "uart_0__rx__io", "uart_0__tx__io"
_NUMBERED_PORT = re.compile(r"^(\D+?)_?(\d*)$")
_NUMBERED_CONTENTS = re.compile(r"(INIT\w*)_[0-9A-F]{2}")

Bit = int | str  # a net's number, or a constant


class Netlist:
    """A netlist that is turned into Verilog directly, so that no tool can hide or add a fault."""

    def __init__(self, document: Mapping[str, Any], library: Library) -> None:
        module, self._library = document["modules"][TOP], library
        self._ports = module["ports"]
        cells = module["cells"].items()
        self.cells = {name: cell for name, cell in cells if cell["type"] != "$scopeinfo"}

    @property
    def clock_ratio(self) -> float:
        """The PLL's output frequency divided by that of the board's oscillator."""
        [pll] = (cell for cell in self.cells.values() if "PLL" in cell["type"])
        return self._library.pll_ratio(lambda name: int(pll["parameters"][name], 2))

    @property
    def verilog(self) -> str:
        """The cells' models, and a top with the ports that `SimulatedPins` drives."""
        inputs = (name for name, port in self._ports.items() if port["direction"] == "input")
        # The others are pins that are only pulled up.
        [clock] = (name for name in inputs if name != _RX and not name.startswith("user_"))
        pad = {name: signal_of(port["bits"][0]) for name, port in self._ports.items()}
        joins = f"{pad[clock]} = clk, {pad[_RX]} = rx, tx = {pad[_TX]}, active = 0"
        return self._top("input clk, rst, rx, output tx, active", joins)

    @property
    def verilog_with_own_ports(self) -> str:
        """The cells' models, and a top with the netlist's ports, such as those of a `Fixture`."""
        ports, joins = [], []
        for name, port in self._ports.items():
            ports.append(f"{port['direction']} [{len(port['bits']) - 1}:0] {name}")
            for index, bit in enumerate(port["bits"]):
                ends = signal_of(bit), f"{name}[{index}]"
                joins.append(" = ".join(ends if port["direction"] == "input" else ends[::-1]))
        return self._top(", ".join(ports), ",\n".join(joins))

    def _top(self, ports: str, joins: str) -> str:
        cells = self.cells.values()
        bits = (bit for cell in cells for port in cell["connections"].values() for bit in port)
        lines = [
            self._library.verilog,
            f"module {TOP}({ports});",
            *(f"wire {signal_of(bit)};" for bit in dict.fromkeys(bits) if isinstance(bit, int)),
            f"assign {joins};",
            *(self._instance(f"cell{number}", cell) for number, cell in enumerate(cells)),
            "endmodule",
        ]
        return "\n".join(lines)

    def _instance(self, name: str, cell: Mapping[str, Any]) -> str:
        model, parameters, ports = cell["type"], cell["parameters"], dict(self._connections(cell))
        if model in self._library.gathered:
            model = self._library.gathered[model]
            parameters, ports = _gathered_contents(parameters), _gathered_ports(ports)
        settings = ", ".join(f".{key}({_constant(value)})" for key, value in parameters.items())
        wires = ", ".join(f".{port}({{{', '.join(nets[::-1])}}})" for port, nets in ports.items())
        return f"{model} #({settings}) {name} ({wires});"

    def _connections(self, cell: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
        for port, bits in cell["connections"].items():
            if bits and bits != ["x"]:
                yield port, [signal_of(bit) for bit in bits]
            elif cell["port_directions"][port] == "input":
                yield port, [self._library.open_inputs.get(port, "1'b0")]


class NetlistPins(pins.SimulatedPins):
    """The pins of a netlist just after configuration. Any silence is the netlist's fault.

    `patience` is more clock cycles than any request keeps the design busy.
    """

    name = "the simulated netlist"

    def __init__(self, netlist: Netlist, *, cycles_per_bit: float, patience: int) -> None:
        super().__init__(compile_design(netlist.verilog, _RECIPE), cycles_per_bit)
        self.cycles = self._asked = 0
        self._patience = patience

    def write(self, data: bytes) -> None:
        self._asked = self.cycles
        super().write(data)

    def run(self, cycles: int) -> bytes:
        self.cycles += cycles
        return super().run(cycles)

    def read(self) -> bytes:
        if not (received := super().read()):
            raise CheckError("it does not answer on its serial line")
        if self.cycles > self._asked + self._patience:
            raise CheckError(f"it has not finished a request in {self._patience:,} clock cycles")
        return received


def signal_of(bit: Bit) -> str:
    """Return the Verilog for one bit of the JSON: a net's name, or a constant."""
    return f"net{bit}" if isinstance(bit, int) else _constant(bit)


def _constant(value: str) -> str:
    """Write a value in Verilog. An undefined bit is zero, as it is in a bitstream.

    Yosys adds a space to text that looks like bits, and that space is removed.
    """
    if re.fullmatch("[01x]+", value):
        return f"{len(value)}'b{value.replace('x', '0')}"
    return f'"{value.rstrip()}"'


def _gathered_ports(ports: Mapping[str, list[str]]) -> dict[str, list[str]]:
    vectors: dict[str, dict[int, str]] = defaultdict(dict)
    for port, nets in ports.items():
        [(name, index)] = _NUMBERED_PORT.findall(port)
        vectors[name].update(enumerate(nets, int(index or 0)))
    return {name: [nets[index] for index in range(len(nets))] for name, nets in vectors.items()}


def _gathered_contents(parameters: Mapping[str, str]) -> dict[str, str]:
    gathered: dict[str, str] = defaultdict(str)
    for name in sorted(parameters, reverse=True):
        gathered[_NUMBERED_CONTENTS.sub(r"\1", name)] += parameters[name]
    return gathered
