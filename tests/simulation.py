"""Amaranth's simulator, for wide sweeps of small blocks."""

from amaranth import ClockDomain, Module
from amaranth.sim import Simulator


def simulate(component, *testbenches):
    top = Module()
    top.domains.sync = ClockDomain()
    top.submodules.component = component
    simulator = Simulator(top)
    simulator.add_clock(1e-8)
    for testbench in testbenches:
        simulator.add_testbench(testbench)
    simulator.run()


def stream_through(component, inputs, outputs, latency):
    """Set `inputs`, a list of {port: value}, one a cycle. Returns `outputs` for each of them."""
    seen = []

    async def testbench(ctx):
        for values in [*inputs, *[{}] * latency]:
            for name, value in values.items():
                ctx.set(getattr(component, name), value)
            seen.append(tuple(ctx.get(getattr(component, name)) for name in outputs))
            await ctx.tick()

    simulate(component, testbench)
    return seen[latency:]
