# The tug-of-war machine on the benchmark's rates. With this few arms it fits the iCEBreaker.
env:
  bandit: {arms: 16}
