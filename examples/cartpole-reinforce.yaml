# A policy gradient with no critic balances the pole, with the cart and pole on chip too.
env: {gymnasium: CartPole-v1}
agent: {algorithm: reinforce}
