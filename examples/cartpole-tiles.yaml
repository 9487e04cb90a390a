# A tile-coded actor-critic with its environment on chip. It fits the iCEBreaker.
env:
  gymnasium: CartPole-v1
agent:
  algorithm: tile-actor-critic
