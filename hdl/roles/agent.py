"""The gateware of a policy gradient that acts while it learns."""

from amaranth import Module
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.agents.neural import ProgramAgent
from rlfabric.hdl.core.kernel import Background, Paced
from rlfabric.hdl.roles.cluster import Cluster
from rlfabric.hdl.roles.costs import HANDING, chosen_model
from rlfabric.models.roles.config import RolesConfig


class RolesAgent(ProgramAgent):
    """An agent on a `Cluster` of tiles. It has the ports of an `Agent` with a `background`.

    Args:
        config: The program, and what is asked of its tiles.
    """

    def __init__(self, config: RolesConfig) -> None:
        self._model = model = chosen_model(config)
        cluster = Cluster(model, {field.name: field for field in config.fields()})
        tiling = model.tiling
        super().__init__(
            config,
            cluster,
            interval=min(map(tiling.interval, tiling.splits)),
            stepping=tiling.acting.interval,
            action_latency=tiling.answered + 2,
            admitted=In(1),
            paused=In(1),
            waits=Out(1),
            updating=Out(1),
        )

    def background(self, lead: int, interval: int) -> Background:
        tiling, costs = self._model.tiling, self._model.costs
        steps, rollout = tiling.config.stepping.period, tiling.config.n_steps * self._program.envs
        handing = lead + tiling.answered + HANDING
        usual = max(handing, *map(tiling.interval, tiling.splits))
        updating = lead + max(cost.updating for cost in costs)
        slowest = max(cost.cycles(0) for cost in costs) + lead
        pause, prompt = max(updating, slowest - (steps - 1) * interval), ("frozen", "plan")
        if any(split.takes_turns for split in tiling.splits):
            return Background(prompt, pause, longest_wait=updating, paced=None)
        # One plant waits for each action, so its steps are at least this far apart.
        spacing = max(lead + self.action_latency, interval)
        return Background(
            prompt,
            pause,
            longest_wait=max(usual, updating - (steps - 1) * spacing),
            paced=Paced(
                longest_wait=usual,
                least_period=max(usual, -(-(updating + usual) // steps)),
                learn_every=-(-(updating + spacing - usual) // (rollout * spacing)),
            ),
        )

    def _attach(self, m: Module) -> None:
        cluster = self._engine
        m.d.comb += [
            cluster.admitted.eq(self.admitted),
            cluster.paused.eq(self.paused),
            cluster.learning.eq(self._registers["learning"].value),
            self.waits.eq(cluster.waits),
            self.updating.eq(cluster.updating),
        ]
