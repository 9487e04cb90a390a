# Two selfish learners, and a table of what each pair of actions pays them.
env:
  payoffs: prisoners-dilemma.csv
train:
  steps: 100000
