"""What any tabular learner's gateware provides. The kernels know nothing else of it."""

from collections.abc import Callable, Sequence

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.entropy.source import Entropy
from rlfabric.hdl.kernel import Stored, probe_ports
from rlfabric.hdl.layout import flow
from rlfabric.hdl.storage import HOST_READ_LATENCY
from rlfabric.models.tabular.seam import LearnerConfig


class Learner(wiring.Component):
    """Gives the same results however its steps are spaced.

    Ports:
        step: Comes exactly `lead` cycles before each transition, so that the waiting update can
            be applied while the transition is still being made.
        transitions, actions: One action for each transition.
        acting_state: Where that action will be taken. It comes with the transition, for a learner
            that `NEEDS_ACTING_STATE`.

    Attributes:
        action_latency: Clock cycles from `step` to its action.
        latency, interval, stored, read_latency: As in `Kernel`.
    """

    NEEDS_ACTING_STATE = False

    entropy: Entropy
    action_latency: int
    latency: int
    interval: int
    stored: Sequence[Stored]
    read_latency = HOST_READ_LATENCY

    def __init__(self, config: LearnerConfig) -> None:
        super().__init__(
            {
                "step": In(1),
                "transitions": In(flow(config.transition)),
                "acting_state": In(config.state.width),
                "actions": Out(flow({"action": config.action})),
                "probes": Out(probe_ports(config.probes)),
            }
        )


LearnerGateware = Callable[..., Learner]  # from its config and `lead`
