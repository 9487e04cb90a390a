import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rlfabric.models.alias import AliasFormat, alias_table, as_integers, sample
from rlfabric.models.layout import Bits


def table_for(probabilities):
    count = len(probabilities)
    form = AliasFormat.holding(outcomes=count, smallest_probability=probabilities.min())
    return form, alias_table(np.zeros(count, int), np.arange(count), probabilities, form, Bits(8))[
        0
    ]


@given(st.lists(st.floats(1e-5, 1), min_size=2, max_size=40))
def test_every_probability_is_held_to_one_part_in_a_hundred(weights):
    probabilities = np.array(weights) / sum(weights)
    form, table = table_for(probabilities)
    capacity = 1 << form.threshold_bits
    held = np.bincount(table["first"], table["threshold"], len(weights))
    held += np.bincount(table["second"], capacity - table["threshold"], len(weights))
    error = np.abs(held / (capacity * form.columns) - probabilities)
    assert table["threshold"].max() < capacity
    assert error.max() < 2**-16
    assert (error < 0.01 * probabilities).all()


def test_all_draws_together_give_the_distribution():
    form, table = table_for(np.array([0.5, 0.125, 0.375]))
    columns = as_integers(table)
    drawn = [sample(columns, form.threshold_bits, draw) for draw in range(1 << 16)]
    assert np.bincount(drawn).tolist() == [32768, 8192, 24576]
