# The tug-of-war machine on the benchmark's rates, with noise from a lattice. It fits the iCEBreaker.
env:
  bandit: {arms: 16}
hardware:
  entropy: lattice
