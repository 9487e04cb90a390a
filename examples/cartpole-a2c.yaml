# Two small networks learn to balance the pole, with the cart and pole on chip too.
env: {gymnasium: CartPole-v1}
agent: {algorithm: a2c}
