# A design that does not learn: the seeded random generator, one word a clock cycle.
generator:
  width: 32
train:
  steps: 1_000_000
