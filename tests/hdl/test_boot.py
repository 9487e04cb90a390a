import pytest

from rlfabric.hdl.boot import Boot, boot_writes
from tests.problems import external
from tests.simulation import simulate


@pytest.mark.parametrize("lanes", [1, 4])
def test_short_and_long_roms_play_every_write_and_then_hand_over(lanes):
    config = external(2, 2, hardware__lanes=lanes).config
    boot, expected, seen = Boot(config), boot_writes(config), []

    async def testbench(ctx):
        ctx.set(boot.host.address, 5)
        for _ in range(5 * len(expected)):
            ctx.set(boot.bus.done, asked := ctx.get(boot.bus.request))
            if asked:
                seen.append((ctx.get(boot.bus.address), ctx.get(boot.bus.write_data)))
            await ctx.tick()
        assert ctx.get(boot.bus.address) == 5

    simulate(boot, testbench)
    assert seen == expected
