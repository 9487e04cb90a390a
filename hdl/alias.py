"""Drawing from an alias table: the two halves of a draw, on either side of the table's read."""

from amaranth import Mux, Value
from amaranth.lib import data

from rlfabric.models.alias import AliasFormat


def column(form: AliasFormat, draw: Value) -> Value:
    return draw[form.threshold_bits :][: form.column_bits]


def outcome(form: AliasFormat, entry: data.View, draw: Value) -> Value:
    """What `draw` takes from its column's `entry`."""
    if not form.column_bits:
        return entry.second
    return Mux(draw[: form.threshold_bits] < entry.threshold, entry.first, entry.second)
