import numpy as np
import pytest

import rlfabric
from tests.models.credit.arrays import trajectories

pytestmark = [pytest.mark.verilator, pytest.mark.xdist_group("credit")]


def engine(name, **hardware):
    return rlfabric.load({"credit": {"estimator": name}, "hardware": hardware})


# The discounted return has the gateware of TD(lambda), and the prefix sum that of the traces.
@pytest.mark.parametrize(
    ("name", "hardware"),
    [
        ("v-trace", {"scan_width": 4, "interleave": 3, "value_bits": 12}),
        *(
            pytest.param(*case, marks=pytest.mark.thorough)
            for case in [
                ("retrace", {"interleave": 6, "value_bits": 32}),
                ("td-lambda", {"scan_width": 2, "stored_beats": 32, "lanes": 2}),
                ("eligibility", {"interleave": 1, "value_bits": 8}),
            ]
        ),
    ],
)
def test_awkward_shapes(name, hardware):
    result = rlfabric.verify(engine(name, **hardware), steps=300)
    assert (result["mismatches"], result["transactions"] >= 1200) == (0, True)


@pytest.mark.thorough
@pytest.mark.parametrize("spec", ["gae", "gae-on-chip"])
def test_the_call_gives_the_same_bits_in_verilator(spec):
    arrays = trajectories("gae", (11, 150))
    simulated = rlfabric.credit(spec, **arrays, backend="verilator")
    assert np.array_equal(simulated, rlfabric.credit("gae", **arrays))


def test_six_trajectories_fill_every_clock_cycle():
    assert [engine("gae", interleave=n).core().interval for n in (1, 3, 6)] == [6, 2, 1]
