"""What each of the two networks does in a step."""

from rlfabric.hdl.neural.network import Network
from rlfabric.hdl.neural.placement import Placement
from rlfabric.hdl.neural.program import Passes, Program
from rlfabric.models.neural.config import NetworkConfig


class Job:
    """Forward on the new observation and on the old sample, and training on the one that is due.

    The network's operands are those three observations, and then the errors that are due. With
    no lag these are the old sample's own, so the program is not whole until `train_after`.

    Attributes:
        new_outputs, old_outputs: Clock cycles from the network's start until they are there.
    """

    def __init__(self, config: NetworkConfig, units: int) -> None:
        place, size = Placement(config, units), config.sizes[0]
        new, old, self._due, self._errors = (number * size for number in range(4))
        self._passes = passes = Passes(place, operands=self._errors + config.sizes[-1])
        self.program = program = Program(passes)
        self._layers = first, *later = config.layers
        delay = Network.output_delay_of(program)

        # With a lag, the order is such that no operation has to wait for the one before it.
        program.add(passes.forward(first, new, place.passing))
        if config.lag:
            self._backward()
        program.add(passes.forward(first, old, place.kept))
        for layer in later:
            self.new_outputs = delay + program.add(passes.forward(layer, new, place.passing))
            if config.lag:
                self._update(layer - 1)
            self.old_outputs = delay + program.add(passes.forward(layer, old, place.kept))
        if config.lag:
            self._update(later[-1])

    def train_after(self, cycle: int) -> None:
        """The errors are put in their registers in this cycle."""
        self.program.wait_until(cycle + 1 - Network.OPERAND_DELAY)
        self._backward()
        for layer in reversed(self._layers):
            self._update(layer)

    def _backward(self) -> None:
        for layer in reversed(self._layers[1:]):
            self.program.add(self._passes.backward(layer, self._errors))

    def _update(self, layer: int) -> None:
        self.program.add(self._passes.update(layer, self._due, self._errors))
