# A softmax actor and a TD(0) critic, with the environment on chip.
# It is too large for the iCEBreaker: build it with --board ulx3s-85f.
env:
  gymnasium: FrozenLake-v1
agent:
  algorithm: actor-critic
