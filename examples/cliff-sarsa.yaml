# SARSA learns the value of the policy that explores, so it keeps away from the cliff.
env:
  gymnasium: CliffWalking-v1
agent:
  algorithm: sarsa
  epsilon: 0.1
train:
  steps: 2_000_000
