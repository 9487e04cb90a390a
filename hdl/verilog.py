"""Verilog for a component."""

import re

from amaranth import Signal, Value
from amaranth.back import rtlil, verilog
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

TOP = "top"
_DIRECTIONS = {wiring.In: PortDirection.Input, wiring.Out: PortDirection.Output}


def to_verilog(component: wiring.Component, platform: object = None) -> str:
    """One module, `top`. A port's name is its path joined by underscores, as `lanes_0_i_valid`.

    The text names no source file, so equal designs give equal text wherever rlfabric is installed.
    """
    ports = _ports(component)
    return str(verilog.convert(component, name=TOP, platform=platform, ports=ports, emit_src=False))


def to_rtlil(component: wiring.Component, platform: object = None) -> str:
    """The same design in Yosys's own format."""
    ports = _ports(component)
    return str(rtlil.convert(component, name=TOP, platform=platform, ports=ports, emit_src=False))


def _ports(component: wiring.Component) -> list[tuple[str, Signal, PortDirection]]:
    return [
        ("_".join(map(str, path)), signal, _DIRECTIONS[member.flow])
        for path, member, value in component.signature.flatten(component)
        if isinstance(signal := Value.cast(value), Signal) and len(signal)
    ]


def without_memory_contents(text: str) -> str:
    """Verilog whose empty RAMs start undefined. It compiles faster, and shows up a missed sweep."""
    return re.sub(
        r"^  initial begin\n(?:    .*\[\d+\] = \d+'[hd]0+;\n)+  end\n", "", text, flags=re.M
    )
