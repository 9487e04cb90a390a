"""Steps per second of the back ends, beside the usual Gymnasium and NumPy loop."""

import platform
import re
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np

import rlfabric
from benchmarks.page import markdown, publish
from rlfabric.models.schedule import PHASES
from rlfabric.models.tabular.schedule import spread

PROBLEMS = "FrozenLake8x8-v1", "Taxi-v4"
REPEATS = 3
LOOP_STEPS, BACKEND_STEPS = 200_000, 10_000_000
A2C, A2C_STEPS = "cartpole-a2c", 100_000


def gymnasium_loop(name: str, steps: int) -> Callable[[], None]:
    """Q-learning as it is usually written, with rlfabric's schedules and initial values."""
    learner = rlfabric.load(name).config.learner
    env, rng = gymnasium.make(name), np.random.default_rng(1)
    q = np.full((learner.states, learner.actions), learner.initial_q)
    rates = spread(learner.schedule.alphas).tolist(), spread(learner.schedule.epsilons).tolist()

    def run() -> None:
        state, _ = env.reset(seed=1)
        for alpha, epsilon in zip(*rates, strict=True):
            for _ in range(steps // PHASES):
                explore = rng.random() < epsilon
                action = int(rng.integers(learner.actions) if explore else np.argmax(q[state]))
                next_state, reward, terminated, truncated, _ = env.step(action)
                target = reward + (0 if terminated else learner.gamma * np.max(q[next_state]))
                q[state, action] += alpha * (target - q[state, action])
                state = env.reset()[0] if terminated or truncated else next_state

    return run


def reference_loop(name: str, steps: int) -> Callable[[], object]:
    """The compiled floating-point reference, learning in real Gymnasium."""
    design = rlfabric.load(name)
    reference = design.method.reference(design.config.agent, seed=1, steps=steps)
    loop = design.host_loop(0)
    return lambda: loop.run(reference.exchange, steps)


def backend(name: str, kind: str, steps: int) -> Callable[[], None]:
    driver = rlfabric.Driver(rlfabric.load(name), kind)
    driver.run(1)  # compiles the model

    def run() -> None:
        driver.reset()
        driver.run(steps)

    return run


def best_rate(run: Callable[[], object], steps: int) -> float:
    seconds = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - began)
    return steps / min(seconds)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()


def row(name: str, loop: Callable[[], object], loop_steps: int, backend_steps: int) -> list[str]:
    usual = best_rate(loop, loop_steps)
    rates = [
        best_rate(backend(name, kind, backend_steps), backend_steps)
        for kind in ("verilator", "model")
    ]
    return [
        name,
        f"{usual / 1e3:.0f} k",
        *(f"{rate / 1e6:.3g} M ({rate / usual:.3g}x)" for rate in rates),
    ]


def main() -> None:
    rows = [
        row(name, gymnasium_loop(name, LOOP_STEPS), LOOP_STEPS, BACKEND_STEPS) for name in PROBLEMS
    ]
    rows.append(row(A2C, reference_loop(A2C, A2C_STEPS), A2C_STEPS, A2C_STEPS))
    header = "Steps/s", "Gymnasium and NumPy loop", "`verilator` back end", "`model` back end"
    publish("speed", f"{markdown(header, rows)}\n\nOne core of: {processor()}.")


if __name__ == "__main__":
    main()
