"""A lattice as a design of its own: each step samples it, tests it and may capture a word."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlfabric.models.config import Config, Probe, State
from rlfabric.models.entropy.config import WINDOW, Correction, LatticeConfig
from rlfabric.models.entropy.health import Health, folded, inspect
from rlfabric.models.entropy.stand_in import Sampler, sample
from rlfabric.models.generator import WORD
from rlfabric.models.jit import compiled
from rlfabric.models.layout import FLAG, Array, Bits, record
from rlfabric.models.model import Model, Trace
from rlfabric.models.registers import Field


@dataclass(frozen=True, kw_only=True, eq=False)
class RecorderConfig(Config):
    source: LatticeConfig
    capture_depth: int = 512
    autostart: bool = False

    @property
    def lattice(self) -> LatticeConfig:
        return self.source

    @property
    def word(self) -> Bits:
        return Bits(WORD.width // 2) if self.source.correction is Correction.XOR else WORD

    def structure(self) -> dict[str, Any]:
        return {"lattice": self.source.structure()}

    def fields(self) -> list[Field]:
        count = Bits(self.capture_depth.bit_length())
        return [
            *self.source.fields(),
            Field("entropy", self.word, "The word under test, corrected. Zero unless healthy"),
            Field("capture", WORD, "Raw samples of the word under test", (self.capture_depth,)),
            Field("captured", count, "Entries of `capture` that are filled. Write 0 to refill it"),
        ]

    def settings(self, lane: int) -> State:
        return self.source.settings(self.seed + lane)

    def power_up(self, lane: int) -> State:
        # Unless asked to, a board does not start thousands of oscillators by itself.
        return {"lattice_enable": int(self.autostart), "endless": 1}

    @property
    def probes(self) -> dict[str, Probe]:
        return {"sample": Probe({"raw": WORD, "entropy": self.word, "healthy": FLAG})}

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        source = self.source
        last = {"health_position": source.positions - 1, "health_sample": WINDOW - 100}
        # A window that is half over with a count just short of the cutoff must soon fail.
        doomed = {"matches": source.proportion_cutoff - 9}
        monitor = f"monitor{rng.integers(source.monitors)}"
        return {
            "the end of a pass": last,
            "pinned to the last word": last | {"health_pinned": 1, "health_passed": 1},
            "a failing channel": {
                "health_position": int(rng.integers(source.positions - 1)),
                "health_sample": WINDOW // 2,
                "health_passed": 1,
                monitor: record(source.monitor, **doomed),
            },
        }


class RecorderModel(Model):
    config: RecorderConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        source = self.config.source
        parts = Sampler.of(source, self), Health.of(source, self)
        corrected = source.correction is Correction.XOR
        _record(*parts, corrected, steps, self.state["capture"], trace["sample"])


@compiled
def _record(
    sampler: Sampler, health: Health, corrected: bool, steps: int, capture: Array, shown: Array
) -> None:
    registers = health.scalars[0]
    for step in range(steps):
        passed = registers["health_passed"]
        sample(sampler)
        raw = inspect(health, sampler.words)
        healthy = passed and not registers["health_failed"]
        registers["entropy"] = (folded(raw) if corrected else raw) if healthy else np.uint64(0)
        if registers["captured"] < len(capture):
            capture[registers["captured"]] = raw
            registers["captured"] += 1
        if len(shown):
            probe = shown[step]
            probe["raw"], probe["entropy"], probe["healthy"] = raw, registers["entropy"], healthy
