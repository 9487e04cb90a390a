# Each lane holds 8 trajectories of 128 time steps, and goes round them.
credit:
  estimator: gae
hardware:
  stored_beats: 1024
