# A deep Q-network balances the pole. Its replay, and the cart and pole, are on chip too.
env: {gymnasium: CartPole-v1}
agent: {algorithm: dqn}
