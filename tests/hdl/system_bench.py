"""A cocotb bench for all that a bitstream holds, reached through its pins alone."""

import json
import os

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer

import rlfabric
from rlfabric.hdl.bridge import READ, TIMEOUT_BITS, WRITE
from rlfabric.models.layout import record

DIVISOR, PERIOD_NS = 8, 10
BIT_NS = DIVISOR * PERIOD_NS


class Host:
    def __init__(self, dut):
        self.dut, self.design = dut, rlfabric.load(json.loads(os.environ["SPEC"]))
        self.registers = self.design.config.registers
        Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start()

    async def power_up(self):
        self.dut.rx.value = self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0

    async def send(self, data):
        for byte in data:
            for level in (0, *(byte >> bit & 1 for bit in range(8)), 1):
                self.dut.rx.value = level
                await Timer(BIT_NS, "ns")

    async def receive(self, count):
        value = 0
        for byte in range(count):
            await FallingEdge(self.dut.tx)
            await Timer(BIT_NS // 2, "ns")
            for bit in range(8):
                await Timer(BIT_NS, "ns")
                value |= int(self.dut.tx.value) << 8 * byte + bit
        return value

    async def ask(self, command, words, count):
        answer = cocotb.start_soon(self.receive(count))
        await self.send(bytes([command]) + np.array(words, "<u4").tobytes())
        return await answer

    async def read(self, name):
        words = [await self.ask(READ, [at], 4) for at in self.registers.addresses(name)]
        return self.registers.decode(name, np.array(words, np.uint32))

    async def write(self, name, value):
        for address, word in zip(*self.registers.encode(name, value), strict=True):
            assert await self.ask(WRITE, [address, word], 1) == WRITE

    async def expect_state_of(self, model):
        for name, expected in model.state.items():
            assert np.array_equal(await self.read(name), expected), name

    async def train_unattended(self):
        await self.power_up()
        model, steps = self.design.model(0), self.design.config.steps
        model.run(steps)
        await FallingEdge(self.dut.led)
        await RisingEdge(self.dut.led)
        assert await self.read("busy") == 1
        await ClockCycles(self.dut.clk, steps * self.design.core().interval)
        assert (await self.read("busy"), int(self.dut.led.value)) == (0, 1)
        await self.expect_state_of(model)

        await self.write("gamma", 1000)
        await self.write("run", 77)
        model.write("gamma", 1000)
        model.run(77)
        await self.expect_state_of(model)

    async def learn_from_the_host(self):
        await self.power_up()
        config, model = self.design.config, self.design.model(0)
        inputs = config.stimulus(30, np.random.default_rng(0))
        assert (await self.read("output"))["valid"] == 0
        for each, expected in zip(inputs, model.run(len(inputs), inputs)["output"], strict=True):
            members = {name: each[name] for name in config.input}
            await self.write("input", record(self.registers["input"].layout, full=1, **members))
            assert (await self.read("output")).tolist() == (expected["action"], 1)
        assert (await self.read("output"))["valid"] == 0
        await self.expect_state_of(model)


@cocotb.test(timeout_time=50, timeout_unit="ms")
@cocotb.parametrize(attempt=[1, 2])
async def it_learns_after_each_reset(dut, attempt):
    host = Host(dut)
    await (host.learn_from_the_host if host.design.config.input else host.train_unattended)()


@cocotb.test(timeout_time=50, timeout_unit="ms")
async def the_bridge_recovers_from_junk_and_half_a_request(dut):
    host = Host(dut)
    await host.power_up()
    await host.send([0, 0xFF, WRITE, 1, 2])
    await Timer((TIMEOUT_BITS + 1) * BIT_NS, "ns")
    assert f"{int(await host.read('design_id')):016x}" == host.design.design_id
    assert await host.ask(READ, [0xFFFFFFFF], 4) == 0
