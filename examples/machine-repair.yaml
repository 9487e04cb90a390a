# Your own MDP, as a table with named states and actions, on two lanes with seeds 1 and 2.
# One lane fits the iCEBreaker; two need --board ulx3s-85f.
env:
  table: machine-repair.csv
  start: {new: 3/4, worn: 1/4}
  max_steps: 100
agent:
  gamma: 0.95
hardware:
  lanes: 2
train:
  steps: 1_000_000
