"""The keys of a spec for a task with continuous observations."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from rlfabric.spec.actor_critic import AgentKeys, HardwareKeys
from rlfabric.spec.document import resolve
from rlfabric.spec.schema import Integer, Number, Section, Text, Train, Truth, listed

MAX_OBSERVATIONS = 256
MAX_ACTIONS = 256
MAX_INTERLEAVE = 256
MAX_EPISODE_STEPS = 65_535

Numbers = Annotated[list[Number], BeforeValidator(listed)]


class External(Section):
    observations: Annotated[Integer, Field(ge=1, le=MAX_OBSERVATIONS)]
    actions: Annotated[Integer, Field(ge=1, le=MAX_ACTIONS)]


class ControlEnv(Section):
    gymnasium: Text | None = None
    options: Annotated[dict[str, Any], BeforeValidator(resolve)] = Field(default_factory=dict)
    external: External | None = None
    on_chip: Truth | None = None
    max_steps: Annotated[Integer, Field(ge=0, le=MAX_EPISODE_STEPS)] | None = None
    solved_at: Number | None = None
    observation_offset: Numbers | None = None
    observation_scale: Numbers | None = None
    reward_scale: Number | None = None
    reward_offset: Number | None = None
    terminal_reward: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_finite(cls, given: Any) -> Any:
        if isinstance(given, dict) and "table" in given:
            raise ValueError("a table has finite states; use agent.algorithm actor-critic for it")
        return given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.gymnasium) == bool(self.external):
            raise ValueError("must have exactly one of `gymnasium` and `external`")
        for key in ("options", "on_chip", "max_steps", "solved_at") if self.external else ():
            if key in self.model_fields_set:
                raise ValueError(f"`{key}` does not go with `external`; remove it")
        return self


class ControlHardware(HardwareKeys):
    interleave: Annotated[Integer, Field(ge=1, le=MAX_INTERLEAVE)] = 16


class ControlSpec(Section):
    env: ControlEnv
    agent: AgentKeys
    hardware: ControlHardware = ControlHardware()
    train: Train = Train()
