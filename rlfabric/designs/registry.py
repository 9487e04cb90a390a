"""Every design, one line each, and the way from a spec to one of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rlfabric.designs.design import Design
from rlfabric.designs.generator import read_generator
from rlfabric.designs.lattice import read_lattice_design
from rlfabric.designs.tabular import read_tabular
from rlfabric.ground.errors import InputError, quote, suggest
from rlfabric.hdl.tabular.rules import BestValue, ChosenValue
from rlfabric.models.tabular.rules import Q_LEARNING, SARSA
from rlfabric.spec.document import Document, to_word
from rlfabric.spec.locate import Spec, find_spec

DesignReader = Callable[[str | None, Document], Design]

# By `agent.algorithm`. The first is the default.
LEARNERS: dict[str, DesignReader] = {
    "q-learning": partial(read_tabular, Q_LEARNING, BestValue()),
    "sarsa": partial(read_tabular, SARSA, ChosenValue()),
}

# By their own top-level key.
OTHERS: dict[str, DesignReader] = {
    "generator": read_generator,
    "lattice": read_lattice_design,
}


def load(spec: Spec, *, settings: Mapping[str, Any] | None = None) -> Design:
    """The design that a spec describes. `settings` overrides keys, as {"agent.gamma": 0.9}.

    A spec is a YAML file, a transition table, a bundled example, a Gymnasium id or a mapping.
    """
    name, document = find_spec(spec)
    for key, value in (settings or {}).items():
        document.set(key, value, origin="command line")
    return _reader(document)(name, document)


def _reader(document: Document) -> DesignReader:
    for key, reader in OTHERS.items():
        if key in document.data:
            return reader
    agent = document.data.get("agent")
    chosen = agent.get("algorithm") if isinstance(agent, dict) else None
    algorithm = to_word(chosen or next(iter(LEARNERS)))
    if algorithm not in LEARNERS:
        where = document.where("agent", "algorithm")
        raise InputError(f"{where}: {quote(chosen)} is unknown; {suggest(algorithm, LEARNERS)}")
    return LEARNERS[algorithm]
