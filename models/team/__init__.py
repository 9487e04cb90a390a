"""Independent learners that act in one environment."""
