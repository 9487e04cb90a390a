# Q-learning with the environment on chip. Everything but `env` has a default.
env:
  gymnasium: FrozenLake8x8-v1
