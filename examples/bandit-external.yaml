# Rewards stream in and decisions stream out.
env:
  bandit: {arms: 5, external: true}
hardware:
  arms_per_clock: 2
