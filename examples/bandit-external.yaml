# Rewards stream in and decisions stream out.
env:
  bandit: {arms: 5, external: true}
