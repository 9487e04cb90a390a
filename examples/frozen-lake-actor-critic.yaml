# A softmax actor and a TD(0) critic, with the environment on chip.
env:
  gymnasium: FrozenLake-v1
agent:
  algorithm: actor-critic
