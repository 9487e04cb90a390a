"""`hardware.population`: which specs may have one, and the config that they get."""

from dataclasses import replace

from rlfabric.agents.tabular.keys import QSpec
from rlfabric.design import check_tables
from rlfabric.envs.environment import Environment, Kind
from rlfabric.models.agents.tabular.q_config import QConfig
from rlfabric.models.envs.mdp.compact import CompactMdpConfig
from rlfabric.models.loops.lockstep import LockstepConfig
from rlfabric.models.loops.population_config import EPSILON_BITS, PopulationConfig
from rlfabric.spec.document import Document
from rlfabric.spec.schema import with_defaults
from rlfabric.utils.errors import InputError

ALGORITHMS = "q-learning", "sarsa"


def checked_population(spec: QSpec, env: Environment, document: Document) -> QSpec:
    """Refuse what a population cannot do, and give its learners one environment each."""
    agent, hardware = spec.agent, spec.hardware
    if (hardware.population or 1) == 1:
        return spec
    where = document.where("hardware", "population")
    if agent.algorithm not in ALGORITHMS:
        raise InputError(f"{where}: is only for {' and '.join(ALGORITHMS)}; remove it")
    if env.kind is not Kind.MDP or env.own:
        raise InputError(
            f"{where}: is only for an MDP that is on chip as a table, and {env.name} is not; "
            "remove it, and set hardware.lanes"
        )
    for key, clashes in (
        ("hardware.interleave", (hardware.interleave or 1) > 1),
        ("hardware.lag", hardware.lag),
        ("hardware.entropy", hardware.entropy),
        ("hardware.memory", hardware.memory == "single-port"),
        ("hardware.merge_every", hardware.merge_every),
        ("hardware.inference_only", hardware.inference_only),
        ("agent.learning", agent.learning is not None),
        ("agent.exploring", agent.exploring is not None),
    ):
        if clashes:
            raise InputError(f"{where}: does not go with {key}; remove one of them")
    return with_defaults(spec, {"hardware": {"interleave": 1}})


def population_of(config: LockstepConfig, size: int, document: Document) -> PopulationConfig:
    """Put `size` learners in each lane of `config`."""
    assert isinstance(config.agent, QConfig)
    population = PopulationConfig(
        agent=replace(config.agent, restarts=False, epsilon_bits=EPSILON_BITS),
        environment=CompactMdpConfig.of(config.environment),
        lanes=config.lanes * size,
        population=size,
        seed=config.seed,
        steps=config.steps,
    )
    check_tables(population.fields(), population.lanes, document.source)
    return population
