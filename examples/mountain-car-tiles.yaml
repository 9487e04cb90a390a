# Every step costs the same, so a critic that starts at zero drives the car to explore.
env:
  gymnasium: MountainCar-v0
agent:
  algorithm: tile-actor-critic
