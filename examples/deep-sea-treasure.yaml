# A submarine trades treasure against time (Vamplew et al. 2011), with MO-Gymnasium's convex values.
env:
  table: deep-sea-treasure.csv
  max_steps: 100
agent:
  algorithm: multi-objective
  reference_point: [0, -25]
hardware:
  lanes: 2
train:
  steps: 1048576
