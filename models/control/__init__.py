"""Tasks with continuous observations: what joins an agent to its environment, and two of those."""
