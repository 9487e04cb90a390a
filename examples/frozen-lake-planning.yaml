# Plans from the lake's table, and takes no step on the ice.
env:
  gymnasium: FrozenLake8x8-v1
agent:
  algorithm: value-iteration
