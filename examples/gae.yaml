# Generalised advantage estimation: an element streams in and its advantage out on every clock.
credit:
  estimator: gae
  gamma: 0.99
  trace_decay: 0.95
