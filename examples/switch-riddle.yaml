# Three prisoners find a way to signal with a bulb. With no memory, 115/729 is the best return.
env:
  game: switch-riddle
  agents: 3
  solved_at: 0.142
agent:
  algorithm: hysteretic-q-learning
