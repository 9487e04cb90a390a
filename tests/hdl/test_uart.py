import pytest

from rlfabric.hdl.uart import Receiver, Transmitter
from tests.simulation import simulate

BYTES = [0x00, 0xFF, 0x55, 0x80, 0x01, 0xA7]


def frame(byte, stop=1):
    return [0, *(byte >> bit & 1 for bit in range(8)), stop]


def received(levels, divisor):
    receiver, seen = Receiver(divisor=divisor), []

    async def testbench(ctx):
        for level in [1] * 5 + levels + [1] * 2 * divisor:
            ctx.set(receiver.line, level)
            await ctx.tick()
            if ctx.get(receiver.bytes.valid):
                seen.append(ctx.get(receiver.bytes.payload))

    simulate(receiver, testbench)
    return seen


@pytest.mark.parametrize("error", [-0.03, 0, 0.03])
def test_bytes_with_no_gap_are_received_at_a_slightly_wrong_rate(error):
    bits, period = [bit for byte in BYTES for bit in frame(byte)], 50 * (1 + error)
    assert received([bits[int(n / period)] for n in range(int(len(bits) * period))], 50) == BYTES


def test_a_glitch_and_a_byte_with_no_stop_bit_are_dropped():
    bits = [1, *frame(0x12, stop=0), 0, 1, *frame(0x34)]
    assert received([0, 0] + [bit for bit in bits for _ in range(16)], 16) == [0x34]


@pytest.mark.parametrize("divisor", [8, 13])
def test_bytes_are_sent_with_no_gap(divisor):
    transmitter, levels = Transmitter(divisor=divisor), []

    async def testbench(ctx):
        waiting = list(BYTES)
        for _ in range(10 * divisor * len(BYTES)):
            ctx.set(transmitter.bytes.valid, bool(waiting))
            ctx.set(transmitter.bytes.payload, waiting[0] if waiting else 0)
            if waiting and ctx.get(transmitter.bytes.ready):
                waiting.pop(0)
            await ctx.tick()
            levels.append(ctx.get(transmitter.line))

    simulate(transmitter, testbench)
    assert levels == [bit for byte in BYTES for bit in frame(byte) for _ in range(divisor)]
