"""Small problems for tests, as table files."""

import numpy as np

import rlfabric

HEADER = "state,action,next_state,probability,reward,terminated"
SIX_PROBLEMS = {
    "FrozenLake-v1": ({"gymnasium": "FrozenLake-v1"}, 0.542),
    "FrozenLake8x8-v1": ({"gymnasium": "FrozenLake8x8-v1"}, 0.415),
    "CliffWalking-v1": ({"gymnasium": "CliffWalking-v1"}, -12.248),
    "CliffWalkingSlippery-v1": ({"gymnasium": "CliffWalkingSlippery-v1"}, -46.353),
    "Taxi-v4": ({"gymnasium": "Taxi-v4"}, 6.327),
    "Taxi-v4, rainy": ({"gymnasium": "Taxi-v4", "options": {"is_rainy": True}}, 2.248),
}


def write_table(folder, rows):
    path = folder / "table.csv"
    path.write_text("\n".join([HEADER, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def load_table(folder, rows, **settings):
    """Each keyword is a spec key with `__` for its dots."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return rlfabric.load(write_table(folder, rows), settings=settings)


def external(states, actions, **settings):
    spec = {"env": {"external": {"states": states, "actions": actions, "reward_range": [-1, 1]}}}
    return rlfabric.load(spec, settings={k.replace("__", "."): v for k, v in settings.items()})


def random_rows(states, actions, outcomes, *, reward, ending=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return [
        (state, action, onward, chance, reward(rng, onward), rng.random() < ending)
        for state in range(states)
        for action in range(actions)
        for onward, chance in zip(
            rng.choice(states, outcomes, replace=False),
            rng.dirichlet(np.ones(outcomes)),
            strict=True,
        )
    ]


def lock_rows(length):
    """One action in each state leads on and the other goes back to the start."""
    return [
        (state, action, state + 1, 1, int(state == length - 1), state == length - 1)
        if action == state * state // 3 % 2
        else (state, action, 0, 1, 0, False)
        for state in range(length)
        for action in range(2)
    ]
