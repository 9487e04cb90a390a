"""The keys of an advantage actor-critic's spec."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from rlfabric.ground.errors import InputError
from rlfabric.models.fixed import Fixed
from rlfabric.models.neural.config import Formats
from rlfabric.spec.actor_critic import AgentKeys
from rlfabric.spec.control import ControlHardware, ControlSpec
from rlfabric.spec.document import Document
from rlfabric.spec.schema import Integer, PowerOfTwo, listed

MAX_HIDDEN_LAYERS = 4
MAX_UNITS = 512
MAX_PARALLELISM = 128
_WHOLE_BITS, _LEAST_WHOLE_BITS = 5, 4  # with the sign. Observations run to ±8
_GUARD_BITS = 6


class A2cAgent(AgentKeys):
    hidden: Annotated[
        list[Annotated[Integer, Field(ge=1, le=MAX_UNITS)]],
        Field(min_length=1, max_length=MAX_HIDDEN_LAYERS),
        BeforeValidator(listed),
    ] = [32]  # noqa: RUF012 (pydantic copies it)
    n_steps: Annotated[Integer, Field(ge=1, le=1024)] = 16


class A2cHardware(ControlHardware):
    parallelism: Annotated[PowerOfTwo, Field(le=MAX_PARALLELISM)] = 16
    lag: Annotated[Integer, Field(ge=0, le=15)] = 3
    value_bits: Annotated[Integer, Field(ge=8, le=24)] = 18
    fraction_bits: Annotated[Integer, Field(ge=1)] | None = None
    weight_bits: Integer | None = None


class A2cSpec(ControlSpec):
    agent: A2cAgent
    hardware: A2cHardware = A2cHardware()


def read_formats(hardware: A2cHardware, document: Document) -> Formats:
    bits = hardware.value_bits
    fraction = hardware.fraction_bits or bits - _WHOLE_BITS
    weight_bits = bits + _GUARD_BITS if hardware.weight_bits is None else hardware.weight_bits
    for key, given, low, high in (
        ("fraction_bits", fraction, 1, bits - _LEAST_WHOLE_BITS),
        ("weight_bits", weight_bits, bits, 2 * bits),
    ):
        if not low <= given <= high:
            raise InputError(
                f"{document.where('hardware', key)}: {given} does not go with {bits} value_bits; "
                f"choose from {low} to {high}"
            )
    return Formats(Fixed(bits, fraction), weight_bits)
