# Nine settings with eight seeds each, as 72 learners in nine lanes. They need --board ulx3s-85f.
env:
  gymnasium: FrozenLake8x8-v1
hardware:
  population: 8
study:
  agent.alpha: [{start: 1/2, end: 1/16}, {start: 1/2, end: 1/256}, {start: 1/8, end: 1/4096}]
  agent.epsilon: [0.03, 0.2, 1]
train:
  steps: 2_000_000
