"""The Gymnasium environments that have gateware."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rlfabric.hdl.control.kernels import Environment
from rlfabric.models.control.config import AgentConfig, EnvironmentConfig
from rlfabric.models.control.kernels import EnvironmentModel


@dataclass(frozen=True, kw_only=True)
class Bundled:
    name: str
    shaping: Mapping[str, Any]  # the defaults of a `Shaping`
    # From `interleave`, `max_steps` and `shaping`. A ValueError says what the chip cannot do.
    configure: Callable[..., EnvironmentConfig]
    model: EnvironmentModel
    # The last argument is the agent's interval: the environment gains nothing by being faster.
    gateware: Callable[[Any, AgentConfig, int], Environment]


# By Gymnasium's entry point.
BUNDLED: dict[str, Bundled] = {}
