"""The config of a population: Q learners that take turns in each datapath, each with its MDP."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rlfabric.models.agents.tabular import schedule
from rlfabric.models.agents.tabular.q_config import ACTION_DRAW, QConfig
from rlfabric.models.agents.tabular.target import gamma_field
from rlfabric.models.core.config import Probe, State, Stepping
from rlfabric.models.core.layout import FLAG, Array, random_values
from rlfabric.models.core.registers import Field
from rlfabric.models.entropy import lut_generator
from rlfabric.models.entropy.generator import first_state, generator_field
from rlfabric.models.envs.mdp.compact import CompactMdpConfig
from rlfabric.models.lib.alias import uniform_bits
from rlfabric.models.loops.lockstep import LockstepConfig
from rlfabric.utils.cache import digest

MAX_POPULATION = 64
EPSILON_BITS = 15  # so that a phase's rates fill whole LUT RAMs
COMMON = "common_generator"
_HALF = lut_generator.WORD.width // 2
_FEW_BITS = 4


class Draw(NamedTuple):
    """Some of the bits of one of a learner's generators."""

    word: int
    offset: int
    width: int


@dataclass(frozen=True, kw_only=True, eq=False)
class PopulationConfig(LockstepConfig):
    """The config of `lanes` learners in lockstep, of which `population` share each datapath.

    Those share its gamma and its schedule too. A learner's results depend only on these and on
    its seed. Each has one environment and no lag, so its rule is the textbook's.
    """

    agent: QConfig
    environment: CompactMdpConfig

    @cached_property
    def draws(self) -> dict[str, Draw]:
        """How a step shares out its random bits.

        The first word's upper half decides whether to explore. Its lower half rounds the update,
        and so serves besides only what hardly sways this step's TD error: the draws of the next
        step, and an action that is the very lowest bits.
        """
        agent, formats = self.agent, self.environment.formats
        action = uniform_bits(agent.actions)
        if agent.masked or agent.alpha_bits > schedule.ALPHA_BITS:
            action = ACTION_DRAW[1]
        widths = {"action": action} | {name: uniform_bits(f.draws) for name, f in formats.items()}
        draws, used = {"explore": Draw(0, _HALF, schedule.EPSILON_BITS)}, [0]
        for name, width in widths.items():
            for word in range(name == "action" and width > _FEW_BITS, len(used) + 1):
                used += [0] * (word == len(used))
                if used[word] + width <= (lut_generator.WORD.width if word else _HALF):
                    draws[name] = Draw(word, used[word], width)
                    used[word] += width
                    break
        return draws

    @property
    def generators(self) -> list[str]:
        return [f"generator{n}" for n in range(max(d.word for d in self.draws.values()) + 1)]

    @property
    def stepping(self) -> Stepping:
        return Stepping(shared=frozenset({"progress", "progress_step", COMMON}))

    @property
    def updates_per_step(self) -> float:
        """At least this many, since a step that follows the time limit only begins an episode."""
        limit = self.environment.max_steps
        return limit / (limit + 1) if limit else 1

    def structure(self) -> dict[str, Any]:
        environment = self.environment
        return self.agent.structure() | {
            "population": self.population,
            "max_steps": environment.max_steps,
            "draws": {name: each.draws for name, each in environment.formats.items()},
            "tables": digest(table.tobytes() for table in environment.tables.values()),
        }

    def fields(self) -> list[Field]:
        agent, environment = self.agent, self.environment
        shape = agent.states, agent.actions
        rates, *progress = schedule.fields(agent.alpha_bits, agent.epsilon_bits)
        seeded = "The learner's random bits. Writing it sets the seed"
        left = "Before the time limit. At 0 the next step only begins an episode"
        return [
            Field("q", agent.value.bits, "Values by state and action", shape, shifted=True),
            self._shared(gamma_field(agent.gamma_bits)),
            self._shared(replace(rates, shifted=True)),
            *progress,
            generator_field(COMMON, "Stirs every learner's generator"),
            *(Field(name, lut_generator.WORD, seeded) for name in self.generators),
            Field("episode", environment.episode, "The next step's state, action and draws"),
            Field("steps_left", environment.steps_left, left),
            *[Field("saturations", FLAG, "A target was clipped")] * environment.may_overflow,
        ]

    def _shared(self, field: Field) -> Field:
        doc = f"{field.doc}. Each {self.population} lanes in a row share it"
        return replace(field, doc=doc, shared_by=self.population)

    def settings(self, lane: int) -> State:
        """Every field has one, since a reset clears none of a learner's."""
        seed, fields = self.seed + lane, self.registers.fields
        state: State = {field.name: field.zero for field in self.registers.state}
        state |= {k: v for k, v in self.agent.settings(seed, self.steps).items() if k in fields}
        mask = lut_generator.WORD.highest
        state |= {name: int(first_state(seed, name)) & mask for name in self.generators}
        return state | {COMMON: first_state(0, COMMON)}

    def preloaded(self) -> dict[str, Array]:
        return {}

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        """Begin anywhere, with a time limit close by."""
        environment = self.environment
        episode = random_values(environment.episode, (), rng)
        episode["state"], episode["action"] = rng.choice(np.argwhere(environment.mdp.allowed))
        anywhere = {"episode": episode, "steps_left": min(5, environment.steps_left.highest)}
        return {name: state | anywhere for name, state in self.agent.stresses(rng).items()}

    @property
    def probes(self) -> dict[str, Probe]:
        probes, transition = self.agent.probes, self.agent.transition
        members = "state", "action", "reward", "next_state", "terminated", "learn"
        seen = Probe({name: transition[name] for name in members})
        return {"transition": seen, "choice": probes["choice"], "update": probes["update"]}

    @property
    def fractions(self) -> dict[str, int]:
        return {k: v for k, v in self.agent.fractions.items() if k != "reward_sum"}
