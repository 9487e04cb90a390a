"""The configs of a tug-of-war agent, alone on a stream or with a Bernoulli bandit on chip."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlfabric.models.config import COUNT, Config, Probe, State
from rlfabric.models.counters import EVENTS
from rlfabric.models.entropy.config import LatticeConfig
from rlfabric.models.entropy.source import EntropyConfig
from rlfabric.models.generator import first_state, generator_field
from rlfabric.models.layout import FLAG, Array, Bits, Record, index_bits, random_values, record
from rlfabric.models.registers import Field

MAX_ARMS = 16_384

NOISE = Bits(4)
BIAS = Bits(7, signed=True)
TALLY = Bits(13)  # of one arm's plays. Once its top bit is set, wins and plays are halved
COUNTS = {"wins": TALLY, "plays": TALLY}

ESTIMATE_BITS = 8  # an estimated rate is in 2**-8
CERTAIN = 1 << ESTIMATE_BITS
ESTIMATE = Bits(ESTIMATE_BITS + 1)
LEADERS = {"first": ESTIMATE, "second": ESTIMATE}
SCANNED = {"estimate": ESTIMATE, "opens_sweep": FLAG}
THRESHOLD = Bits(ESTIMATE_BITS + 2)
BIAS_SHIFT = 7  # so one win more than the threshold asks for is worth 4 units of noise

SWEEPS = Bits(16)
CEILING_DROP = 6  # each time that the number of sweeps doubles

RATE_BITS = 16  # a true rate is in 2**-16
RATE = Bits(RATE_BITS + 1)
REGRET = Bits(32 + RATE_BITS)


def encode_rates(probabilities: Array) -> Array:
    return np.asarray(np.rint(np.ldexp(probabilities, RATE_BITS)), np.int64)


def benchmark_probabilities(arms: int) -> Array:
    """0.7, 0.5, 0.9, 0.1, and then 0.7 and 0.5 in turn."""
    probabilities = np.resize([0.7, 0.5], arms)
    probabilities[2:4] = [0.9, 0.1][: arms - 2]
    return probabilities


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    """A play's reward, and the estimate that it scans, are not seen by the next `delay` plays."""

    arms: int
    arms_per_clock: int
    delay: int
    noise_amplitude: int
    lattice: LatticeConfig | None = None

    @property
    def arm(self) -> Bits:
        return index_bits(self.arms)

    @property
    def rows(self) -> int:
        """The groups of arms that one decision compares in turn."""
        return -(-self.arms // self.arms_per_clock)

    @property
    def entropy(self) -> EntropyConfig:
        width = NOISE.width * self.arms_per_clock
        return EntropyConfig(name="noise_generator", width=width, lattice=self.lattice)

    @property
    def feedback(self) -> Record:
        """The reward of an earlier play. `learn` is 0 to ask for a decision alone."""
        return {"arm": self.arm, "reward": FLAG, "learn": FLAG}

    @property
    def probes(self) -> dict[str, Probe]:
        update = {"threshold": THRESHOLD, "learnt_bias": BIAS, "scanned_bias": BIAS}
        return {
            "feedback": Probe(self.feedback),
            "update": Probe(update),
            "choice": Probe({"arm": self.arm}),
        }

    def structure(self) -> dict[str, Any]:
        shape = {"rule": "tug-of-war", "arms_per_clock": self.arms_per_clock}
        return shape | self.entropy.structure()

    def fields(self) -> list[Field]:
        waiting = (self.delay + 1,)
        return [
            Field("counts", COUNTS, "Each arm's wins and plays", (self.arms,)),
            Field("biases", BIAS, "What each arm's noise is added to", (self.arms,)),
            Field("noise_amplitude", NOISE, "Masks each arm's noise"),
            Field("threshold", THRESHOLD, "The sum of the last sweep's two best estimates"),
            Field("leaders", LEADERS, "This sweep's two best estimates so far"),
            Field("sweeps", SWEEPS, "Sweeps begun. Stops at 2**15"),
            Field("scanner", self.arm, "The arm that the next step scans"),
            Field("estimates", SCANNED, "Scanned estimates that wait, oldest first", waiting),
            *self.entropy.fields(),
        ]

    def settings(self, seed: int) -> State:
        return {
            "noise_amplitude": self.noise_amplitude,
            "threshold": 2 * CERTAIN,
            "leaders": record(LEADERS, first=CERTAIN, second=CERTAIN),
            **self.entropy.settings(seed),
        }

    def extremes(self, rng: np.random.Generator) -> State:
        """Counts about to be halved, wild biases, and a ceiling about to take its last drop."""
        halving = (TALLY.highest + 1) // 2
        plays = halving - rng.integers(8, size=self.arms)
        counts = record(COUNTS, wins=rng.integers(halving // 2, plays), plays=plays)
        wild = rng.random(self.arms) < 0.3
        counts[wild] = random_values(COUNTS, (self.arms,), rng)[wild]
        return {
            "counts": counts,
            "biases": random_values(BIAS, (self.arms,), rng),
            "threshold": THRESHOLD.highest,
            "sweeps": SWEEPS.highest // 2 - 1,
            "noise_amplitude": 3,
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class BanditConfig(Config):
    """What the two sources of rewards have in common."""

    agent: AgentConfig

    def structure(self) -> dict[str, Any]:
        return self.agent.structure()

    def settings(self, lane: int) -> State:
        return self.agent.settings(self.seed + lane)

    @property
    def probes(self) -> dict[str, Probe]:
        return self.agent.probes

    @property
    def lattice(self) -> LatticeConfig | None:
        return self.agent.lattice


@dataclass(frozen=True, kw_only=True, eq=False)
class BernoulliConfig(BanditConfig):
    """Runs of `run_length` plays on a bandit on chip, or one endless run if that is 0."""

    probabilities: Array
    run_length: int
    checkpoints: int

    @property
    def rest_steps(self) -> int:
        """The steps after each run, which forget every arm and flush what waits."""
        return max(self.agent.arms, self.agent.delay + 1)

    @property
    def rest(self) -> Record:
        return {"step": index_bits(self.rest_steps), "resting": FLAG}

    @property
    def stride(self) -> int:
        return -(-(self.run_length or self.steps) // self.checkpoints)

    def fields(self) -> list[Field]:
        agent, curve = self.agent, (self.checkpoints,)
        return [
            *agent.fields(),
            Field("rates", RATE, "Each arm's chance of a reward, in 2**-16", (agent.arms,)),
            Field("best_rate", RATE, "The rate that regret is counted from"),
            generator_field("environment_generator", "For rewards"),
            Field("pending", agent.feedback, "Rewards that wait, oldest first", (agent.delay + 1,)),
            Field("run_length", COUNT, "Plays in each run, or 0 for one endless run"),
            Field("play", COUNT, "The number of the next play in its run, from 1"),
            Field("rest", self.rest, "Progress through the rest that follows a run"),
            Field("runs", EVENTS, "Runs completed. Wraps"),
            Field("stride", COUNT, "Plays from one checkpoint to the next"),
            Field("stride_play", COUNT, "The number of the next play in its stride, from 1"),
            Field("checkpoint", Bits(self.checkpoints.bit_length()), "This run's next checkpoint"),
            Field("correct", COUNT, "This run's plays of a best arm"),
            Field("regret", REGRET, "This run's regret, in 2**-16. Wraps"),
            Field("correct_curve", EVENTS, "Runs that played a best arm at a checkpoint", curve),
            Field("regret_curve", REGRET, "The sum of `regret` at a checkpoint, over runs", curve),
        ]

    def settings(self, lane: int) -> State:
        rates = encode_rates(self.probabilities)
        return super().settings(lane) | {
            "rates": rates,
            "best_rate": rates.max(),
            "environment_generator": first_state(self.seed + lane, "environment"),
            "run_length": self.run_length,
            "play": 1,
            "stride": self.stride,
            "stride_play": 1,
        }

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        rates = random_values(RATE, (self.agent.arms,), rng)
        wrapping = {"regret": REGRET.highest, "regret_curve": REGRET.highest, "stride": 1}
        return {
            "extreme values": self.agent.extremes(rng) | wrapping | {"rates": rates},
            "short runs": {"run_length": 45, "stride": 7},
            "runs of one play": {"run_length": 1, "runs": EVENTS.highest},
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class ExternalConfig(BanditConfig):
    """An agent whose bandit is outside: rewards stream in and decisions stream out."""

    @property
    def input(self) -> Record:
        return self.agent.feedback

    @property
    def output(self) -> Record:
        return {"arm": self.agent.arm}

    def fields(self) -> list[Field]:
        doc = "Rewards for an arm out of range, which teach nothing. Stops at 2**31"
        return [*self.agent.fields(), Field("rejected", EVENTS, doc)]

    def stimulus(self, count: int, rng: np.random.Generator) -> Array:
        """Rewards of random arms, with runs that hit the first two and a few out of range."""
        arms = rng.integers(self.agent.arms, size=count)
        crowded = np.repeat(rng.random(count // 16 + 1) < 0.3, 16)[:count]
        arms[crowded] &= 1
        wild = rng.random(count) < 0.05
        arms[wild] = random_values(self.agent.arm, (count,), rng)[wild]
        rewards = rng.random(count) < (arms + 1) / (self.agent.arms + 1)
        return record(self.input, arm=arms, reward=rewards, learn=rng.random(count) < 0.95)

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        return {"extreme values": self.agent.extremes(rng)}
