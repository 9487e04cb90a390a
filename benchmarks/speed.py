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


def backend(name: str, kind: str, steps: int) -> Callable[[], None]:
    driver = rlfabric.Driver(rlfabric.load(name), kind)
    driver.run(1)  # compiles the model

    def run() -> None:
        driver.reset()
        driver.run(steps)

    return run


def best_rate(run: Callable[[], None], steps: int) -> float:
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


def main() -> None:
    rows = []
    for name in PROBLEMS:
        loop = best_rate(gymnasium_loop(name, LOOP_STEPS), LOOP_STEPS)
        rates = [
            best_rate(backend(name, kind, BACKEND_STEPS), BACKEND_STEPS)
            for kind in ("verilator", "model")
        ]
        cells = [f"{rate / 1e6:.1f} M ({rate / loop:.0f}x)" for rate in rates]
        rows.append([name, f"{loop / 1e3:.0f} k", *cells])
    header = "Steps/s", "Gymnasium and NumPy loop", "`verilator` back end", "`model` back end"
    publish("speed", f"{markdown(header, rows)}\n\nOne core of: {processor()}.")


if __name__ == "__main__":
    main()
