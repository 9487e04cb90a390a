# Each of the casino's eight games loses 0.1 on average, but the best of eight guesses looks good.
env:
  table: casino.csv
agent:
  algorithm: double-q-learning
train:
  steps: 1000000
