"""Entropy from clockless Boolean lattices."""
