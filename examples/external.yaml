# The learner alone: transitions stream in, and actions stream out.
env:
  external: {states: 50, actions: 3, reward_range: [-1, 1]}
agent:
  gamma: 0.9
  alpha: {start: 1/2, end: 1/64}
  epsilon: {start: 1, end: 0.05}
train:
  steps: 1_000_000
