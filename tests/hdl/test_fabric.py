"""The blocks that have a form for each kind of logic cell, against plain Python in both."""

from types import SimpleNamespace

import numpy as np
import pytest
from amaranth import Cat, Fragment, signed

from rlfabric.hdl.agents.tabular.table import QTable
from rlfabric.hdl.lib.counter import Counter
from rlfabric.models.core.layout import Bits, random_values
from rlfabric.models.core.registers import Field
from tests.simulation import simulate

pytestmark = pytest.mark.parametrize("plain_luts", [False, True])


def shaped(block, plain_luts):
    return Fragment.get(block, SimpleNamespace(plain_luts=plain_luts))


@pytest.mark.parametrize(
    ("width", "amount", "start"),
    [
        (32, Bits(1), 2**32 - 9),
        (40, Bits(1), 2**20 - 9),
        (40, Bits(1), 2**40 - 9),
        (40, Bits(16, signed=True), 5),
        (62, Bits(40, signed=True), 2**61 - 5),
    ],
)
def test_a_counter_loads_adds_and_wraps(plain_luts, width, amount, start):
    shape = signed(amount.width) if amount.signed else amount.width
    counter = Counter(Field("sum", Bits(width), ""), shape)
    rng, seen, expected = np.random.default_rng(0), [], []

    async def bench(ctx):
        for bit in range(width):
            ctx.set(counter.host.shift, 1)
            ctx.set(counter.host.shift_in, start >> bit & 1)
            await ctx.tick()
        ctx.set(counter.host.shift, 0)
        total = start
        for burst in random_values(amount, (20, 4), rng).tolist():
            for added in (*burst, 0):
                ctx.set(counter.amount, added)
                await ctx.tick()
            total = (total + sum(burst)) % 2**width
            seen.append(ctx.get(counter.host.read_data))
            expected.append(total)

    simulate(shaped(counter, plain_luts), bench)
    assert seen == expected


@pytest.mark.parametrize(("width", "shift_bits"), [(4, 4), (16, 4), (23, 4), (23, 5), (36, 5)])
def test_a_q_table_takes_the_hosts_values_and_colliding_updates(plain_luts, width, shift_bits):
    layout, rng = Bits(width, signed=True), np.random.default_rng(0)
    table = QTable(Field("q", layout, "", shape=(2, 2)), shift_bits)
    q, host = random_values(layout, (4,), rng).tolist(), table.host
    rates, seen, expected = [(0, 0)] * table.RATE_DELAY, [], []

    async def bench(ctx):
        ctx.set(host.selected, 1)
        for entry, value in enumerate(q):
            ctx.set(Cat(host.entry, host.write_data), entry | value << len(host.entry))
            await ctx.tick().repeat(table.UPDATE_LATENCY - 1)
            ctx.set(host.write, 1)
            await ctx.tick()
            ctx.set(host.write, 0)
        ctx.set(host.selected, 0)
        await ctx.tick().repeat(table.UPDATE_LATENCY)
        for target in random_values(layout, (200,), rng).tolist():
            entry, shift = rng.integers((4, 2**shift_bits)).tolist()
            rates.append((shift, noise := int(rng.integers(2**shift))))
            q[entry] += (target - q[entry] + noise) >> shift
            expected.append(q[entry])
            state, action = divmod(entry, 2)
            ctx.set(table.update, {"state": state, "action": action, "target": target, "learn": 1})
            for port, value in zip((table.shift, table.noise), rates.pop(0), strict=True):
                ctx.set(port, value)
            seen.append(ctx.get(table.value))
            await ctx.tick()

    simulate(shaped(table, plain_luts), bench)
    assert seen[table.UPDATE_LATENCY :] == expected[: -table.UPDATE_LATENCY]
