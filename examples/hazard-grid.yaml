# The short way from S to G is through hazards, each of which costs 1. A move slips 1 time in 8.
#   . . . . .
#   . . . . .
#   . H H H .
#   S H H H G
#   . H H H .
env:
  table: hazard-grid.csv
  start: r3c0
agent:
  algorithm: constrained-q-learning
  gamma: 31/32
  budget: 1.5
