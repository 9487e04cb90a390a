"""Proofs by induction in Yosys, over the real components, and faults to plant in them."""

import inspect
import sys
import tempfile
import textwrap
from enum import Enum
from pathlib import Path

from amaranth import Const, Fragment, Module, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl import Assert, Assume

from rlfabric.boards import yowasp


class Outcome(Enum):
    """Each value is how Yosys says it."""

    PROVED = "Induction step proven: SUCCESS!"
    REFUTED = "model found for base case: FAIL!"  # by a trace from power-up
    OPEN = "Reached maximum number of time steps"


class Proof:
    """Claims about every clock cycle. A signal that nothing drives, as the reset, is arbitrary."""

    def __init__(self):
        self.m, self._inputs = Module(), []

    def any(self, shape=1):
        """A value that is chosen afresh in each cycle."""
        self._inputs.append(signal := Signal(shape, name=f"any{len(self._inputs)}"))
        return signal

    def loosen(self, *ports):
        self.m.d.comb += [port.eq(self.any(Value.cast(port).shape())) for port in ports]

    def add(self, component):
        self.m.submodules += (fragment := Fragment.get(component, None))
        return Inside(self, fragment)

    def past(self, value):
        """As it was in the last cycle, or zero after a reset."""
        earlier = Signal(Value.cast(value).shape())
        self.m.d.sync += earlier.eq(value)
        return earlier

    def claim(self, holds, *, when=1):
        self.m.d.comb += Assert(holds | (Value.cast(when) == 0))

    def assume(self, holds, *, when=1):
        self.m.d.comb += Assume(holds | (Value.cast(when) == 0))

    def claim_held(self, valid, payload, *, until):
        """The rule of a stream: what is offered stays until it is taken."""
        self.claim(valid & (payload == self.past(payload)), when=self.past(valid & ~until))

    def outcome(self, *, depth):
        """`depth` is the most cycles that the induction may look back."""
        script = (
            "read_rtlil top.il; prep -flatten; memory; async2sync; chformal -lower; opt_clean; "
            f"sat -tempinduct -prove-asserts -set-assumes -maxsteps {depth}"
        )
        yowasp.prepare("yosys")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "top.il").write_text(rtlil.convert(self.m, ports=self._inputs))
            yowasp.run("yosys", ["-q", "-l", "proof.log", "-p", script], folder=folder)
            log = (folder / "proof.log").read_text()
        assert "Import proof for assert" in log
        [outcome] = (outcome for outcome in Outcome if outcome.value in log)
        return outcome


class Inside:
    """A component's own signals, which the invariants of an induction must speak of."""

    def __init__(self, proof, fragment):
        self._proof, self._fragment = proof, fragment

    def __truediv__(self, submodule):
        [found] = (each for each, name, _ in self._fragment.subfragments if name == submodule)
        return Inside(self._proof, found)

    def __getitem__(self, name):
        statements = (each for domain in self._fragment.statements.values() for each in domain)
        driven = (signal for each in statements for signal in each._lhs_signals())
        [found] = {id(signal): signal for signal in driven if signal.name == name}.values()
        return found

    def entry(self, address):
        """Of a memory."""
        data = Signal(self._fragment._data.shape)
        self._fragment.read_port(
            domain="comb", addr=address, data=data, en=Const(1), transparent_for=()
        )
        return data


def outcome_of(claims, *, depth):
    claims(proof := Proof())
    return proof.outcome(depth=depth)


def plant(monkeypatch, function, old, new):
    """Change a phrase in the source of a function or a method."""
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(old) == 1
    module, made = sys.modules[function.__module__], {}
    exec(source.replace(old, new), vars(module), made)
    monkeypatch.setattr(function, "__code__", made[function.__name__].__code__)
