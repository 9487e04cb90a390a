# Two selfish learners chase coins, their own or not.
env:
  game: coin-game
agent:
  gamma: 0.9
