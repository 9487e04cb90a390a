"""A learner as a plain Amaranth component, joined to an environment of your own."""

from amaranth import Module, Mux, Signal
from amaranth.sim import Simulator

import rlfabric

CELLS, STEPS = 6, 500  # a corridor, with a reward at its right-hand end
env = {"external": {"states": CELLS, "actions": 2, "reward_range": [0, 1]}}
agent = {"gamma": 0.9, "alpha": 0.5, "epsilon": {"start": 1, "end": 0}}
design = rlfabric.load({"env": env, "agent": agent, "train": {"steps": STEPS}})

m = Module()
m.submodules.learner = learner = rlfabric.component(design)
transition, action = learner.i.payload, learner.o.payload.action
cell, asked = transition.next_state, Signal()
arrived = action & (cell == CELLS - 1)

# The first transition has `learn` at 0, so it only asks for an action. Each action makes the next.
m.d.comb += [learner.i.valid.eq(~asked), learner.o.ready.eq(1)]
with m.If(learner.i.valid & learner.i.ready):
    m.d.sync += asked.eq(1)
with m.If(learner.o.valid):
    m.d.sync += [transition.state.eq(cell), transition.action.eq(action), transition.learn.eq(1)]
    m.d.sync += transition.reward.eq(Mux(arrived, int(design.value_format.encode(1)), 0))
    m.d.sync += cell.eq(Mux(arrived, 0, Mux(action, cell + 1, cell - (cell > 0))))
    m.d.sync += [transition.terminated.eq(arrived), asked.eq(0)]

arrivals = []


async def watch(ctx):
    while len(arrivals) < STEPS + 10 * CELLS:
        arrivals.extend(await ctx.tick().sample(arrived).until(learner.o.valid))


simulator = Simulator(m)
simulator.add_clock(1e-8)
simulator.add_testbench(watch)
simulator.run()
print(f"After learning, it reaches the end {sum(arrivals[STEPS:])} times of a possible 10.")
